"""An image as cells of two pixels each: "▀" in the upper one's colour, on the lower one's."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from rich.color import Color
from textual.color import Color as ContentColor
from textual.content import Content, Span
from textual.style import Style

from qbc_tui.widgets.picture import shaded

if TYPE_CHECKING:
    from PIL.Image import Image

# The numbers of the colours to choose from. Of 256, the first 16 differ between terminals.
_PALETTES = {"256": range(16, 256), "standard": range(16)}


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
    data, size = image.tobytes(), 3
    codes: Callable[[bytes, bool], str] = _exact_codes
    if numbers := _PALETTES.get(colour_system or ""):
        data, size, codes = _nearest(image, numbers), 1, partial(_numbered_codes, numbers)
    return [
        "".join([f"\x1b[{codes(upper, True)};{codes(lower, False)}m▀" for upper, lower in row])
        + "\x1b[0m"
        for row in _cells(data, image.width, size)
    ]


def as_shades(image: Image) -> list[str]:
    """For a screen without colours."""
    grey = image.convert("L").reduce((1, 2))
    levels = grey.tobytes()
    return shaded(
        [levels[at : at + grey.width] for at in range(0, len(levels), grey.width)], 0, 255
    )


def _cells(data: bytes, width: int, size: int = 3) -> list[list[tuple[bytes, bytes]]]:
    pixels = [data[at : at + size] for at in range(0, len(data), size)]
    rows = [pixels[at : at + width] for at in range(0, len(pixels), width)]
    return [[*zip(*pair, strict=True)] for pair in zip(rows[::2], rows[1::2], strict=True)]


def _exact_codes(rgb: bytes, foreground: bool) -> str:
    return f"{38 if foreground else 48};2;{rgb[0]};{rgb[1]};{rgb[2]}"


def _nearest(image: Image, numbers: range) -> bytes:
    """Each pixel's place among the colours. Rich's own rounding makes dark ones black or garish."""
    from PIL import Image

    palette = Image.new("P", (1, 1))
    palette.putpalette([part for n in numbers for part in Color.from_ansi(n).get_truecolor()])
    return image.quantize(palette=palette, dither=Image.Dither.NONE).tobytes()


@cache
def _numbered_codes(numbers: range, place: bytes, foreground: bool) -> str:
    return ";".join(Color.from_ansi(numbers[place[0]]).get_ansi_codes(foreground))
