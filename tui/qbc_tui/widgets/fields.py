"""An item's cells as lines: texts as paragraphs, and the rest as a table that fits the width."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from rich.cells import cell_len
from textual.content import Content

from qbc_labeling.display import visible
from qbc_tui.lines import BLANK, QUIET, clip, plain, wrap, wrapped
from qbc_tui.wording import TITLES

_LONGEST_LINE = 100  # longer lines are hard to read
_LONG_TEXT = 500  # but scrolling is worse, so such a text gets the whole width
_LONGEST_TITLE = 300
_SHORT = 44  # a longer value is a paragraph
_GAP = 4


def draw_fields(
    cells: Mapping[str, str],
    texts: Collection[str],
    width: int,
    height: int,
    words: Sequence[str] = (),
) -> list[Content]:
    """``texts`` names the cells that are paragraphs however short. ``words`` are highlighted."""
    paragraphs = {
        name: cell
        for name, cell in cells.items()
        if name in texts or len(cell) > _SHORT or "\n" in cell or len(cells) == 1
    }
    pairs = [(name, cell) for name, cell in cells.items() if name not in paragraphs]
    lines: list[Content] = []
    is_long = any(len(cell) > _LONG_TEXT for cell in paragraphs.values())
    length = width if is_long else min(width, _LONGEST_LINE)
    for name, cell in sorted(paragraphs.items(), key=lambda pair: pair[0].lower() not in TITLES):
        title, body = _title_and_body(name, visible(cell).strip("\n"))
        if title:
            lines += [*wrap(_marked(title, words).stylize_before("bold"), length), BLANK]
        elif len(paragraphs) > 1 or (pairs and name not in texts):
            lines += wrapped(name, width, QUIET)
        if body or not title:
            text = _marked(body, words) if body.strip() else plain("empty", QUIET)
            lines += [*wrap(text, length), BLANK]
    if not pairs:
        return lines[:-1]
    return lines + _table(pairs, width, max(height - len(lines), 3), words)


def _title_and_body(name: str, text: str) -> tuple[str, str]:
    """A title has a column of its own, or is the one line above a long paragraph."""
    if name.lower() in TITLES:
        return text.strip(), ""
    first, _, rest = text.partition("\n")
    stands_apart = len(first) < _LONGEST_TITLE < len(rest) and "\n" not in rest.strip()
    return (first.strip(), rest.strip()) if stands_apart and first.strip() else ("", text)


def _marked(text: str, words: Sequence[str]) -> Content:
    if not words:
        return Content(text)
    pattern = re.compile(
        "|".join(map(re.escape, sorted(words, key=len, reverse=True))), re.IGNORECASE
    )
    return Content(text).highlight_regex(pattern, style="bold underline $warning")


def _table(
    pairs: Sequence[tuple[str, str]], width: int, height: int, words: Sequence[str]
) -> list[Content]:
    """The fewest columns that show every cell without scrolling, or else the most that fit."""
    cells = [
        (plain(name, QUIET), _marked(visible(cell, one_line=True), words) or plain("–", QUIET))
        for name, cell in pairs
    ]
    for count in range(min(math.ceil(len(cells) / height), width // 10), 0, -1):
        rows = math.ceil(len(cells) / count)
        columns = [_column(cells[at : at + rows]) for at in range(0, len(cells), rows)]
        if sum(column[0].cell_length + _GAP for column in columns) - _GAP <= width:
            gap = Content(" " * _GAP)
            return [gap.join(c[row] for c in columns if row < len(c)) for row in range(rows)]
    return [line for name, value in cells for line in _folded(name, value, pairs, width)]


def _column(cells: Sequence[tuple[Content, Content]]) -> list[Content]:
    left = max(name.cell_length for name, _ in cells) + 2
    right = max(value.cell_length for _, value in cells)
    return [clip(name, left, pad=True) + clip(value, right, pad=True) for name, value in cells]


def _folded(
    name: Content, value: Content, pairs: Sequence[tuple[str, str]], width: int
) -> list[Content]:
    """A name and its value, each wrapped in its own part of a narrow window."""
    left = min(max(cell_len(other) for other, _ in pairs), width // 2)
    names, values = wrap(name, left), wrap(value, width - left - 2)
    count = max(len(names), len(values))
    names, values = (part + [BLANK] * (count - len(part)) for part in (names, values))
    return [clip(a, left, pad=True) + "  " + b for a, b in zip(names, values, strict=True)]
