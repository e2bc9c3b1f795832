"""Charts as inline SVG. Markers and dashes tell lines apart on a grey print too."""

import io
import re
import warnings
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.style import context as styled
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from qbc_labeling.display import visible
from qbc_reporting.content.blocks import Dots, Lines

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dvx"
_DASHES = ("-", "--", "-.", ":")
_WIDTH = 7.6
_MOST_BANDS = 3
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in any script that the browser knows
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
# What a page with several charts must not repeat, and what only a file of its own needs.
_NEEDLESS = re.compile(r'(?<=<g) id="[^"]*"| xmlns(:xlink)?="[^"]*"')


def svg_chart(chart: Lines | Dots, number: int) -> str:
    """``number`` keeps the ids of one page's charts apart."""
    style: list[Any] = ["default", {**_STYLE, "svg.hashsalt": str(number)}]
    with styled(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = 2.7 if isinstance(chart, Lines) else 0.8 + 0.3 * len(chart.names)
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        axes = figure.add_subplot()
        _lines(axes, chart) if isinstance(chart, Lines) else _dots(axes, chart)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    svg = text.getvalue()
    return re.sub(r"<[^<>]*>", lambda tag: _NEEDLESS.sub("", tag[0]), svg[svg.index("<svg") :])


def _lines(axes: Axes, chart: Lines) -> None:
    drawn = []
    for line, colour, marker, dash in zip(
        chart.series, cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES)
    ):
        y, every = np.array(line.y, float), max(1, len(line.x) // 15)
        drawn += axes.plot(line.x, y, dash, color=colour, marker=marker, ms=3.5, markevery=every)
        if len(line.low) and len(chart.series) <= _MOST_BANDS:
            low, high = np.array([line.low, line.high], float)
            axes.fill_between(line.x, low, high, color=colour, alpha=0.13, linewidth=0)
    axes.set_xlabel(chart.x_label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(_percent(axes.get_ylim()))
    axes.grid(axis="y")
    if len(drawn) > 1:
        _legend(axes, drawn, [line.name for line in chart.series])


def _dots(axes: Axes, chart: Dots) -> None:
    drawn = []
    offsets = (np.arange(len(chart.groups)) - (len(chart.groups) - 1) / 2) * 0.6 / len(chart.groups)
    for figures, offset, colour, marker in zip(
        chart.groups.values(), offsets, cycle(_COLOURS), cycle(_MARKERS)
    ):
        value, low, high = np.array([figure or [np.nan] * 3 for figure in figures]).T
        places = np.arange(len(figures)) + offset
        axes.hlines(places, low, high, color=colour, linewidth=1.2)
        drawn += axes.plot(value, places, marker, color=colour, ms=4.5)
    axes.set_yticks(range(len(chart.names)), [_label(name) for name in chart.names])
    axes.set_ylim(len(chart.names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for place in range(0, len(chart.names), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f6f8", linewidth=0, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(_percent(axes.get_xlim()))
    axes.grid(axis="x")
    if len(drawn) > 1:
        _legend(axes, drawn, [*chart.groups])


def _percent(limits: tuple[float, float]) -> PercentFormatter:
    return PercentFormatter(1, decimals=0 if limits[1] - limits[0] > 0.045 else 1)


def _legend(axes: Axes, handles: list[Line2D], names: list[str]) -> None:
    labels = [_label(name) for name in names]
    widths = [8 + len(label) for label in labels]
    columns = len(labels) if sum(widths) < 115 else max(1, 100 // max(widths))
    axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns)


def _label(text: str) -> str:
    text = visible(text, one_line=True)
    return text if len(text) <= 40 else f"{text[:18]}…{text[-21:]}"
