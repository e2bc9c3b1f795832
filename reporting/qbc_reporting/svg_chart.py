"""Where the parts of a line chart go on a page, in percent of the plot from its top left.

The template draws them. A picture from a plotting library has one size, so its text is too small
to read on a phone, whereas this one stretches to any width while its text stays as it is.
"""

from itertools import cycle
from typing import NamedTuple

from qbc_reporting.content.blocks import Lines
from qbc_reporting.text_chart import Series, Values, known_points, round_ticks

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes serve a grey print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("none", "7 4", "2 3", "9 3 2 3")
_MOST_BANDS = 3

Points = list[tuple[float, float]]


class Stroke(NamedTuple):
    name: str
    colour: str
    dashes: str
    points: Points
    band: Points  # the outline of its interval


class Plot(NamedTuple):
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    strokes: list[Stroke]


def lay_out(chart: Lines) -> Plot | None:
    """None with nothing to draw."""
    if not (series := [line for line in chart.series if known_points(line.x, line.y)]):
        return None
    if len(series) > _MOST_BANDS:
        series = [line._replace(low=(), high=()) for line in series]
    every = (known_points(s.x, values) for s in series for values in (s.y, s.low, s.high))
    xs, ys = zip(*(point for points in every for point in points), strict=True)
    left, right = (min(xs), max(xs)) if min(xs) < max(xs) else (xs[0] - 1, xs[0] + 1)
    levels = round_ticks(min(ys), max(ys), 6, 0.01 if chart.percent else 1)

    def across(x: float) -> float:
        return round(float(100 * (x - left) / (right - left)), 2)

    def down(y: float) -> float:
        return round(100 * (levels[-1] - y) / (levels[-1] - levels[0]), 2)

    def placed(line: Series, values: Values) -> Points:
        return [(across(x), down(y)) for x, y in known_points(line.x, values)]

    return Plot(
        {f"{x:,.0f}": across(x) for x in round_ticks(left, right, 6, 1) if left <= x <= right},
        {f"{y:.0%}" if chart.percent else f"{y:,.0f}": down(y) for y in levels},
        [
            Stroke(
                s.name, colour, dashes, placed(s, s.y), placed(s, s.low) + placed(s, s.high)[::-1]
            )
            for s, colour, dashes in zip(series, cycle(_COLOURS), cycle(_DASHES))
        ],
    )
