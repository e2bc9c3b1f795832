"""Why a labelled item gets its class. The page opens at once, and is filled when that is known."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.worker import Worker, get_current_worker

from qbc_labeling.encoders.progress import watching
from qbc_labeling.ledger.items import Item
from qbc_labeling.results.explanation import Explanation, Feature
from qbc_tui.lines import BLANK, QUIET, clip, plain, wrapped
from qbc_tui.screens import keys
from qbc_tui.screens.dialogs import Cancelled
from qbc_tui.screens.page import Page, back
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.widgets.image import thumbnails
from qbc_tui.widgets.panel import Lines
from qbc_tui.widgets.picture import draw_picture
from qbc_tui.wording import describe_error, example_line, row_name

_BAR = 10
_ITEM_LINES = 2
_TILE, _GAP, _MARGINS = 28, "  ", 6  # in cells
_WAITING = "Training on all the labels so far… Esc goes back to labeling."


class ExplanationScreen(Page):
    BINDINGS: ClassVar = [back(keys.EXPLAIN.key)]

    def __init__(self, main: StateScreen, item: Item) -> None:
        super().__init__(f"{row_name(item.row).capitalize()}, explained")
        self._main, self._item = main, item
        self._found: Explanation | str = _WAITING
        self._nearest: list[Item] = []
        self._pictures: list[Content] = []
        self._lines = Lines(lambda width: [*self._draw(width)])

    def parts(self) -> ComposeResult:
        with VerticalScroll(id="explanation"):
            yield self._lines

    def on_mount(self) -> None:
        self.set_focus(self.query_one("#explanation"))
        self.run_worker(self._explain, thread=True)

    def _explain(self) -> None:
        worker: Worker[None] = get_current_worker()

        def stop_if_closed(_done: int, _total: int) -> None:
            if worker.is_cancelled:
                raise Cancelled

        session = self._main.session
        try:
            with watching(stop_if_closed):
                found = session.explain(self._item)
            self._nearest = [session.browse.item(near.row) for near in found.nearest]
            answered = session.browse.item(self._item.row)  # as asked, it had no label yet
            self._pictures = self._side_by_side([answered, *self._nearest])
            self._found = found
        except Exception as error:  # noqa: BLE001 (whatever fails here, labeling can go on)
            self._found = describe_error(error)
        self.call_later(self._lines.redraw)

    def _draw(self, width: int) -> Iterator[Content]:
        found = self._found
        yield from wrapped(self._in_short(self._item), width, QUIET)[:_ITEM_LINES]
        yield from wrapped(found if isinstance(found, str) else found.verdict, width)
        if isinstance(found, str):
            return
        groups = found.features_by_class()
        # A heading for each of many tags would push the rest off the screen.
        if len(groups) > 1:
            by_tag = ([tag, ", ".join(map(str, features))] for tag, features in groups.items())
            yield from _section("What counts most for each tag", [*by_tag], width)
        for name, features in groups.items() if len(groups) == 1 else ():
            yield from _section(f"What counts most for {name}", _bars(features), width)
        nearest = [[row_name(i.row), str(i.label), self._in_short(i)] for i in self._nearest]
        yield from _section("The nearest labelled rows", nearest, width)
        if self._pictures:
            yield from (BLANK, *(clip(line, width) for line in self._pictures))
        tally = [[f"{share:4.0%}", vote, names] for vote, share, names in found.tally()]
        yield from _section(found.members_heading, tally, width)
        for note in found.notes:
            yield from (BLANK, *wrapped(note, width, QUIET))

    def _side_by_side(self, items: Sequence[Item]) -> list[Content]:
        """Their pictures or images, each above its row and its label."""
        width = min((self.app.size.width - _MARGINS) // len(items) - len(_GAP), _TILE)
        tiles = [self._tile(item, max(width, 2)) for item in items]
        if not any(tiles):
            return []
        names = [plain(f"{row_name(i.row)}: {i.label}", QUIET) for i in items]
        return [
            Content("").join(_centred(part, width) + _GAP for part in line)
            for line in (*zip_longest(*tiles, fillvalue=BLANK), names)
        ]

    def _tile(self, item: Item, width: int) -> list[Content]:
        shown = self._main.presenter(item)
        if shown.pixels:
            return [*map(Content, draw_picture(shown.pixels, width, width // 2))]
        coloured = shown.images and not self.app.no_color
        return thumbnails(shown.images, width, width // 2) if coloured else []

    def _in_short(self, item: Item) -> str:
        """The columns that count come first, so that rows can be compared in them."""
        features = () if isinstance(self._found, str) else self._found.features
        first = {feature.name: "counts" for feature in features if feature.kind == "column"}
        return example_line(self._main.presenter(item).cells or item.values, first)


def _centred(line: Content, width: int) -> Content:
    return clip(line.pad_left(max(width - line.cell_length, 0) // 2), width, pad=True)


def _bars(features: Sequence[Feature]) -> list[list[str]]:
    lengths = (max(1, round(_BAR * each.weight / features[0].weight)) for each in features)
    return [["■" * length, str(each)] for length, each in zip(lengths, features, strict=True)]


def _section(heading: str, rows: Sequence[Sequence[str]], width: int) -> Iterator[Content]:
    """A table whose last column takes the room that is left."""
    if not rows:
        return
    yield from (BLANK, clip(plain(heading, "bold"), width))
    cells = [[*map(plain, row)] for row in rows]
    *leading, _ = zip(*cells, strict=True)
    sizes = [min(max(cell.cell_length for cell in column), width // 2) for column in leading]
    for *first, last in cells:
        padded = (clip(cell, size, pad=True) for cell, size in zip(first, sizes, strict=True))
        yield clip(Content("  ").join([BLANK, *padded, last]), width)
