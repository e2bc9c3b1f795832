"""Pixels, drawn large in shaded blocks, which need no colour."""

from collections.abc import Sequence

from qbc_tui.presenter import Pixels

_SHADES = "   ░▒▒▓▓██"
_TALLEST = 20


def draw_picture(pixels: Pixels, width: int, height: int) -> list[str]:
    """As large as fits, smoothed, and centred. A terminal's cell is twice as tall as wide."""
    rows, columns = len(pixels), len(pixels[0])
    scale = min(min(height, max(_TALLEST, rows)) / rows, width / (2 * columns))
    low, high = min(map(min, pixels)), max(map(max, pixels))
    wide = [_resample(row, max(1, int(2 * columns * scale))) for row in pixels]
    tall = [_resample(column, max(1, int(rows * scale))) for column in zip(*wide, strict=True)]
    return [line.center(width) for line in shaded([*zip(*tall, strict=True)], low, high)]


def shaded(pixels: Pixels, low: float, high: float) -> list[str]:
    """A cell for each pixel."""
    step = (high - low) / len(_SHADES) * 1.0001 or 1.0
    return ["".join(_SHADES[int((value - low) / step)] for value in row) for row in pixels]


def _resample(values: Sequence[float], count: int) -> list[float]:
    last = len(values) - 1
    places = (min(max((n + 0.5) * len(values) / count - 0.5, 0), last) for n in range(count))
    return [
        values[int(x)] + (values[min(int(x) + 1, last)] - values[int(x)]) * (x % 1) for x in places
    ]
