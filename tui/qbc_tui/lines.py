"""The pieces that the screen's lines are made of."""

from collections.abc import Iterable

from textual.content import Content
from textual.style import Style

from qbc_labeling.display import visible

QUIET = "$quiet"
KEY = "bold $primary"
BLANK = Content("")


def plain(value: object, style: str = "") -> Content:
    """Anybody's text as one line: never markup, and nothing that a terminal would obey."""
    text = visible(value, one_line=True)
    return Content.styled(text, style) if style else Content(text)


def wrapped(value: object, width: int, style: str = "") -> list[Content]:
    text = visible(value)
    return wrap(Content.styled(text, style) if style else Content(text), width)


def wrap(content: Content, width: int) -> list[Content]:
    return content.wrap(max(width, 2))


def clip(content: Content, width: int, *, pad: bool = False) -> Content:
    return content.truncate(max(width, 0), ellipsis=width > 0, pad=pad)


def spread(left: Content, right: Content, width: int) -> Content:
    """One at each end of a line. The left one gives way."""
    return clip(left, width - right.cell_length - 1, pad=True) + " " + right


def flow(parts: Iterable[Content], width: int, gap: str = "   ") -> list[Content]:
    """Parts side by side on as many lines as they need, none of them broken."""
    lines: list[Content] = []
    for part in parts:
        if lines and lines[-1].cell_length + len(gap) + part.cell_length <= width:
            lines[-1] += Content(gap) + part
        else:
            lines.append(clip(part, width))
    return lines


def clickable(content: Content, action: str, *arguments: object) -> Content:
    """A click runs one of the screen's actions."""
    return content.stylize(Style.from_meta({"action": action, "arguments": arguments}))
