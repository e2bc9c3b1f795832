"""A report for a terminal."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table as RichTable
from rich.text import Text

from qbc_labeling.display import visible
from qbc_reporting.content.blocks import Block, Cell, Chapter, Lines, Matrix, Paragraph, Table
from qbc_reporting.text_chart import line_chart

WIDEST = 100
_CHART_HEIGHT = 14
_SHORT_ROWS = 12
_BEFORE_COMMAND = re.compile(r" (?=`qbc label )")
_STYLES = {"lead": "bold", "plain": "", "note": "dim"}


def render_terminal(chapters: Sequence[Chapter], width: int) -> Group:
    return Group(*(part for chapter in chapters for part in _chapter(chapter, width)))


def _chapter(chapter: Chapter, width: int) -> Iterator[RenderableType]:
    yield Rule(_text(chapter.title, "bold"), characters="═", align="left", style="")
    yield _text(chapter.subtitle, "dim")
    yield ""
    yield from _blocks(chapter.opening, width)
    for title, blocks in chapter.sections.items():
        yield Rule(_text(title, "bold"), align="left", style="dim")
        yield from _blocks(blocks, width)


def _blocks(blocks: Sequence[Block], width: int) -> Iterator[RenderableType]:
    for block in blocks:
        if shown := _block(block, width):
            yield shown
            yield ""


def _block(block: Block, width: int) -> RenderableType | None:
    match block:
        case Paragraph(text, style):
            # A command starts a line, so that it can be copied in one piece.
            return Group(*(_text(part, _STYLES[style]) for part in _BEFORE_COMMAND.split(text)))
        case Table():
            return _table(block)
        case Lines(title, x_label, series, crowded=False):
            chart = line_chart(series, width, _CHART_HEIGHT, x_label=x_label)
            return Group(_text(title), Text(chart, no_wrap=True)) if chart else None
        case Matrix():
            return _matrix(block, width)
    return None


def _table(table: Table) -> RenderableType:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for place, title in enumerate(table.header):
        if place in table.text_columns:
            shown.add_column(_text(title))
        else:  # a figure is never cut short
            shown.add_column(_text(title), justify="right", overflow="fold")
    rows = table.rows[:_SHORT_ROWS] if table.short else table.rows
    cells = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in rows]
    # Intervals of one width keep the figures under one another.
    widths = [max(len(cell.interval) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        shown.add_row(*(_cell(cell, width) for cell, width in zip(row, widths, strict=True)))
    if len(rows) == len(table.rows):
        return shown
    rest = f"… and {len(table.rows) - len(rows):,} more, in the HTML and the JSON."
    return Group(shown, _text(rest, "dim"))


def _cell(cell: Cell, width: int) -> Text:
    return _text(cell.text).append(f" {cell.interval:>{width}}" if width else "", "dim")


def _matrix(matrix: Matrix, width: int) -> RenderableType | None:
    """Columns take their classes' numbers where the names don't fit. Too many are left out."""
    counts = [[f"{count:,}" if count else "·" for count in row] for row in matrix.counts]
    digits = max(len(count) for row in counts for count in row)
    names, longest = matrix.names, max(map(cell_len, matrix.names))
    header, corner = names, "label ↓ predicted →"
    room = width - max(longest + 3, len(corner))
    if sum(max(cell_len(name), digits) + 2 for name in names) > room:
        header = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number} {name}" for number, name in zip(header, names, strict=True)]
        if len(names) * (max(digits, 2) + 2) > room:
            return None
    rows = [[name, *row] for name, row in zip(names, counts, strict=True)]
    return _table(Table([corner, *header], rows))


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text, one_line=True), style)
