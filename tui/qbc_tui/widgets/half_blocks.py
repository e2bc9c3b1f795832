"""An image as cells of two pixels each: "▀" in the upper one's colour, on the lower one's."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from rich.color import Color, ColorSystem
from textual.color import Color as ContentColor
from textual.content import Content, Span
from textual.style import Style

from qbc_tui.widgets.picture import shaded

if TYPE_CHECKING:
    from PIL.Image import Image

_FEWER_COLOURS = {"256": ColorSystem.EIGHT_BIT, "standard": ColorSystem.STANDARD}
_FIVE_BITS = bytes(level & 0xF8 | 4 for level in range(256))


def as_content(image: Image) -> list[Content]:
    def style(upper: bytes, lower: bytes) -> Style:
        below, above = (ContentColor(rgb[0], rgb[1], rgb[2]) for rgb in (lower, upper))
        return Style(below, above)

    return [
        Content("▀" * len(row), [Span(x, x + 1, style(*pair)) for x, pair in enumerate(row)])
        for row in _cells(image.tobytes(), image.width)
    ]


def as_escapes(image: Image, colour_system: str | None) -> list[str]:
    """Lines as the terminal takes them. A style for each cell would take ten times as long."""
    data = image.tobytes()
    codes: Callable[[bytes, bool], str] = _exact_codes
    if colour_system in _FEWER_COLOURS:
        data, codes = data.translate(_FIVE_BITS), partial(_nearest_codes, colour_system)
    return [
        "".join([f"\x1b[{codes(upper, True)};{codes(lower, False)}m▀" for upper, lower in row])
        + "\x1b[0m"
        for row in _cells(data, image.width)
    ]


def as_shades(image: Image) -> list[str]:
    """For a screen without colours."""
    grey = image.convert("L").reduce((1, 2))
    levels = grey.tobytes()
    return shaded(
        [levels[at : at + grey.width] for at in range(0, len(levels), grey.width)], 0, 255
    )


def _cells(data: bytes, width: int) -> list[list[tuple[bytes, bytes]]]:
    pixels = [data[at : at + 3] for at in range(0, len(data), 3)]
    rows = [pixels[at : at + width] for at in range(0, len(pixels), width)]
    return [[*zip(*pair, strict=True)] for pair in zip(rows[::2], rows[1::2], strict=True)]


def _exact_codes(rgb: bytes, foreground: bool) -> str:
    return f"{38 if foreground else 48};2;{rgb[0]};{rgb[1]};{rgb[2]}"


@cache
def _nearest_codes(colour_system: str, rgb: bytes, foreground: bool) -> str:
    nearest = Color.from_rgb(*rgb).downgrade(_FEWER_COLOURS[colour_system])
    return ";".join(nearest.get_ansi_codes(foreground))
