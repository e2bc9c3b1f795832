"""A report for a terminal."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.rule import Rule
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from qbc_labeling.display import visible
from qbc_reporting.content.blocks import (
    Bars,
    Block,
    Cell,
    Chapter,
    Folded,
    Lines,
    Paragraph,
    Table,
    rows_shown,
)
from qbc_reporting.text_chart import line_chart

WIDEST = 100
_CHART_HEIGHT = 12
_LONGEST_BAR, _LONGEST_NAME = 30, 36
_AROUND_COMMAND = re.compile(r" (?=`qbc (?:label|export) )|(?<=`\.) ")
_STYLES = {"lead": "bold", "plain": "", "note": "dim"}


def render_terminal(chapters: Sequence[Chapter], width: int) -> Group:
    return Group(*(part for chapter in chapters for part in _chapter(chapter, width)))


def _chapter(chapter: Chapter, width: int) -> Iterator[RenderableType]:
    yield Rule(_text(chapter.title, "bold"), characters="═", align="left", style="")
    yield _text(chapter.subtitle, "dim")
    for title, (first, *rest) in chapter.opening.items():
        assert isinstance(first, Paragraph)
        yield ""
        yield _paragraph(first, heading=f"{title}: ")
        yield from filter(None, (_block(block, width) for block in rest))
    yield ""
    for title, blocks in chapter.sections.items():
        yield Rule(_text(title, "bold"), align="left", style="dim")
        flat = [each for b in blocks for each in (b.blocks if isinstance(b, Folded) else [b])]
        for block, following in zip(flat, [*flat[1:], None], strict=True):
            if shown := _block(block, width):
                yield shown
                if not (isinstance(following, Paragraph) and following.style == "note"):
                    yield ""
    if chapter.details:
        titles = ", ".join(title[0].lower() + title[1:] for title in chapter.details)
        yield _text(f"The page (-o report.html) also has: {titles}.", "dim")
        yield ""


def _block(block: Block, width: int) -> RenderableType | None:
    match block:
        case Paragraph():
            return _paragraph(block)
        case Table():
            return _table(block)
        case Bars():
            return _bars(block, width)
        case Lines(title, x_label, series, crowded=False, percent=percent):
            chart = line_chart(series, width, _CHART_HEIGHT, x_label=x_label, percent=percent)
            return Group(_text(title), Text(chart, no_wrap=True)) if chart else None
    return None


def _paragraph(paragraph: Paragraph, heading: str = "") -> Group:
    """A command has a line of its own, so that it can be copied in one piece."""
    first, *rest = (
        _text(t, _STYLES[paragraph.style]) for t in _AROUND_COMMAND.split(paragraph.text)
    )
    return Group(Text.assemble((heading, "bold"), first), *rest)


def _table(table: Table) -> RenderableType:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for place, title in enumerate(table.header):  # a name or figure is never cut short
        side: JustifyMethod = "left" if place in table.text_columns else "right"
        shown.add_column(_text(title), justify=side, overflow="fold")
    rows = table.rows[: rows_shown(table.first, len(table.rows))]
    cells = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in rows]
    # Intervals of one width keep the figures under one another.
    widths = [max(len(cell.interval) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        shown.add_row(*(_cell(cell, width) for cell, width in zip(row, widths, strict=True)))
    return _with_rest(shown, len(table.rows) - len(rows))


def _bars(chart: Bars, width: int) -> RenderableType:
    bars = chart.bars[: rows_shown(chart.first, len(chart.bars))]
    names = [_text(f"  {bar.name}") for bar in bars]
    for name in names:
        name.truncate(min(_LONGEST_NAME, width // 2), overflow="ellipsis")
    interval = max(len(bar.cell.interval) for bar in bars)
    cells = [_cell(bar.cell, interval) for bar in bars]
    room = width - 4 - sum(max(text.cell_len for text in column) for column in (names, cells))
    scale = max(min(room, _LONGEST_BAR), 0) / chart.longest
    shown = RichTable.grid(Column(), Column(justify="right"), Column(), padding=(0, 2))
    for name, cell, (_, figure, _) in zip(names, cells, bars, strict=True):
        solid, light = (round(scale * end) for end in (figure.estimate, figure.high))
        shown.add_row(name, cell, Text("█" * solid).append("░" * (light - solid), "dim"))
    return _with_rest(shown, len(chart.bars) - len(bars))


def _with_rest(shown: RenderableType, rest: int) -> RenderableType:
    more = _text(f"… and {rest:,} more, in the HTML and the JSON.", "dim")
    return Group(shown, more) if rest else shown


def _cell(cell: Cell, width: int) -> Text:
    return _text(cell.text).append(f" {cell.interval:>{width}}" if width else "", "dim")


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text, one_line=True), style)
