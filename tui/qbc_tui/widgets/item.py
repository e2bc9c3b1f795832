"""The item, which is the centre of the screen."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from textual import events
from textual.content import Content

from qbc_tui.lines import BLANK, QUIET, clickable, clip, plain, wrap
from qbc_tui.presenter import ItemContent
from qbc_tui.widgets.fields import draw_fields
from qbc_tui.widgets.panel import Panel
from qbc_tui.widgets.picture import draw_picture

# Until somebody scrolls, only this much is laid out, so that a huge item appears at once.
_FIRST_CHARACTERS, _FIRST_CELLS = 8_000, 400
_WHEEL_LINES = 3
_FRAMES = {
    "queue": ("╭╮╰╯─│", "$line", QUIET),
    "list": ("╔╗╚╝═║", "$accent", "bold $accent"),
    "trouble": ("┏┓┗┛━┃", "$error", "bold $error"),
}


class Frame(NamedTuple):
    title: str = ""
    state: Literal["queue", "list", "trouble"] = "queue"
    captions: Sequence[Content] = ()  # they follow the item, and stay in view while it scrolls


class ItemView(Panel):
    """It draws its own frame, since a new title in a border would have every line painted.

    A Static in a VerticalScroll with a border takes 2.3 times the CPU time for each item.
    """

    def __init__(self) -> None:
        super().__init__()
        self._shown, self._frame = ItemContent({}), Frame()
        self._words: Sequence[str] = ()
        self._top, self._room = 0, 1
        self._whole = False
        self.is_cut = False  # the item that was last drawn did not fit
        self._laid_out: tuple[object, list[Content]] = (None, [])

    def show(self, shown: ItemContent, frame: Frame, words: Sequence[str] = ()) -> None:
        if (shown, words) != (self._shown, self._words):
            self._shown, self._words, self._laid_out = shown, words, (None, [])
            self._top, self._whole = 0, False
        self._frame = frame
        self.redraw()

    @property
    def may_overflow(self) -> bool:
        """Terminals differ on the width of joined emoji, so a line may have passed the frame."""
        return not all(cell.isascii() for cell in self._shown.cells.values())

    def scroll_lines(self, lines: int) -> None:
        self._top, self._whole = max(0, self._top + lines), True
        self.redraw()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(1, self._room - 1))

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def draw(self, width: int, height: int) -> Sequence[Content]:
        margin, gap = 3 if width >= 80 else 1, self._gap(height)
        inner = max(2, width - 2 - 2 * margin)
        body, more = self._body(inner, max(1, height - 2 - 2 * gap))
        signs, style, title_style = _FRAMES[self._frame.state]
        left, right, empty = _sides(signs[5], style, margin, inner)
        rows = [empty] * gap + [left + clip(line, inner, pad=True) + right for line in body]
        rows += [empty] * (height - 2 - len(rows))

        def edge(corners: str, text: Content) -> Content:
            start = plain(corners[0] + signs[4], style) + clip(text, width - 4)
            return start + plain(signs[4] * (width - start.cell_length - 1) + corners[1], style)

        title = plain(f" {self._frame.title} ", title_style)
        return [edge(signs[:2], title), *rows, edge(signs[2:4], more)]

    @staticmethod
    def _gap(height: int) -> int:
        return int(height >= 24)

    def _body(self, width: int, height: int) -> tuple[list[Content], Content]:
        """The lines in view, and a word on those that are not."""
        captions = self._caption_lines(width, height)
        cells, more = self._cell_lines(width, height - len(captions))
        return cells + captions, more

    def _caption_lines(self, width: int, height: int) -> list[Content]:
        captions = [line for caption in self._frame.captions for line in wrap(caption, width)[:3]]
        return [BLANK, *captions][: height // 2] if captions else []

    def _cell_lines(self, width: int, room: int) -> tuple[list[Content], Content]:
        self._room = room
        key = (width, room, self._whole)
        if self._laid_out[0] != key:
            self._laid_out = key, self._lay_out(width, room)
        lines = self._laid_out[1]
        self._top = min(self._top, max(0, len(lines) - room))
        above, below = self._top > 0, len(lines) > self._top + room
        self.is_cut = above or below
        more = plain(f" {'↑' * above}{'↓' * below} more " * (above or below), "bold $warning")
        in_view = lines[self._top : self._top + room]
        return in_view, clickable(more, "page", 1 if below else -1)

    def _lay_out(self, width: int, height: int) -> list[Content]:
        cells, texts, pixels, _ = self._shown
        if pixels:
            return [Content(line) for line in draw_picture(pixels, width, height)]
        if not self._whole:
            first = islice(cells.items(), _FIRST_CELLS)
            cells = {name: cell[:_FIRST_CHARACTERS] for name, cell in first}
        return draw_fields(cells, texts, width, height, self._words)


@lru_cache(maxsize=1)
def _sides(sign: str, style: str, margin: int, inner: int) -> tuple[Content, Content, Content]:
    """A line's two ends, and an empty line. Kept, since the same object is compared at once."""
    left, right = plain(sign + " " * margin, style), plain(" " * margin + sign, style)
    return left, right, left + " " * inner + right
