"""Line charts as plain text, legible without colour."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from threading import Lock
from typing import NamedTuple

from qbc_labeling.display import visible

_MARKERS = "●x+o◆*▲#"
_BAND = "·"
_ONE_FIGURE = Lock()  # plotext draws on a global figure

Values = Sequence[float | None]


class Series(NamedTuple):
    """A line, with an interval around it if ``low`` and ``high`` are given. None is a gap."""

    name: str
    x: Sequence[float]
    y: Values
    low: Values = ()
    high: Values = ()


def line_chart(
    series: Sequence[Series], width: int, height: int, *, x_label: str = "", percent: bool = True
) -> str:
    """At most ``height`` lines of ``width`` cells, the legend included; "" with nothing to draw.

    Lines differ by their markers. ``percent`` shows 0.5 as 50%. A lone line shows its interval.
    """
    drawn = [line for line in series if known_points(line.x, line.y)]
    if not drawn:
        return ""
    markers = ["braille"] if len(drawn) == 1 else _MARKERS
    layers = [(marker, known_points(s.x, s.y)) for marker, s in zip(cycle(markers), drawn)]
    keys = [f"{m} {s.name}" for (m, _), s in zip(layers, drawn, strict=True)] if drawn[1:] else []
    if not keys and known_points(drawn[0].x, drawn[0].low):
        line = drawn[0]
        layers = [(_BAND, known_points(line.x, end)) for end in (line.low, line.high)] + layers
        keys = [f"⠒⠒ {line.name}", f"{_BAND * 2} 95% interval"]
    legend = _legend([*keys, *([f"→ {x_label}"] if x_label else [])], width)[: max(0, height - 6)]
    return "\n".join([*_draw(layers, width, height - len(legend), percent), *legend])


def known_points(xs: Sequence[float], ys: Values) -> list[tuple[float, float]]:
    pairs = zip(xs, ys, strict=False)
    return [(float(x), float(y)) for x, y in pairs if y is not None and math.isfinite(y)]


def _legend(keys: Sequence[str], width: int) -> list[str]:
    # No-break spaces keep a marker beside its name.
    whole = (visible(key, one_line=True).replace(" ", "\xa0") for key in keys)
    return [line.replace("\xa0", " ") for line in textwrap.wrap("   ".join(whole), max(width, 1))]


def _draw(
    layers: Sequence[tuple[str, list[tuple[float, float]]]], width: int, height: int, percent: bool
) -> list[str]:
    import plotext

    xs, ys = zip(*(point for _, points in layers for point in points), strict=True)
    x_ticks = [x for x in round_ticks(min(xs), max(xs), width // 10, 1) if min(xs) <= x <= max(xs)]
    least_step = 0.01 if percent else 1 if all(y.is_integer() for y in ys) else 1e-9
    y_ticks = round_ticks(min(ys), max(ys), (height - 2) // 2, least_step)
    with _ONE_FIGURE:
        plotext.clear_figure()
        plotext.limit_size(False, False)
        plotext.plot_size(max(width, 12), max(height, 5))
        for marker, points in layers:
            plotext.plot(*zip(*points, strict=True), marker=marker)
        plotext.xticks(x_ticks, [f"{x:,.0f}" for x in x_ticks])
        plotext.yticks(y_ticks, [f"{y:.0%}" if percent else f"{y:g}" for y in y_ticks])
        plotext.ylim(y_ticks[0], y_ticks[-1])
        if min(xs) == max(xs):
            plotext.xlim(xs[0] - 1, xs[0] + 1)
        text: str = plotext.uncolorize(plotext.build())
    return [line.rstrip() for line in text.splitlines()]


def round_ticks(low: float, high: float, most: int, least_step: float) -> list[float]:
    """At least two round values, evenly spaced, that enclose the range."""
    rough = max((high - low) / max(most, 1), least_step) if high > low else max(least_step, 0.01)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [place * step for place in range(first - (first == last), last + 1)]
