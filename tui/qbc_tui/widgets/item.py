"""The item, which is the centre of the screen."""

from collections.abc import Sequence
from itertools import islice

from textual import events
from textual.content import Content

from qbc_tui.showing import Shown
from qbc_tui.widgets.fields import draw_fields
from qbc_tui.widgets.panel import BLANK, Panel, wrap
from qbc_tui.widgets.picture import draw_picture

# Until somebody scrolls, only this much is laid out, so that a huge item appears at once.
_FIRST_CHARACTERS, _FIRST_CELLS = 8_000, 400
_WHEEL_LINES = 3


class ItemView(Panel):
    def __init__(self) -> None:
        super().__init__()
        self._shown = Shown({})
        self._words: Sequence[str] = ()
        self._remarks: Sequence[Content] = ()
        self._top = 0
        self._whole = False
        self._room = 1
        self._laid_out: tuple[object, list[Content]] = (None, [])

    def show(self, shown: Shown, remarks: Sequence[Content], words: Sequence[str] = ()) -> None:
        """``remarks`` follow the item, and stay in view while it scrolls."""
        if (shown, words) != (self._shown, self._words):
            self._shown, self._words, self._laid_out = shown, words, (None, [])
            self._top, self._whole = 0, False
        self._remarks = remarks
        self.redraw()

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
        remarks = [line for remark in self._remarks for line in wrap(remark, width)[:3]]
        remarks = [BLANK, *remarks][: height // 2] if remarks else []
        self._room = room = max(1, height - len(remarks))
        lines = self._lines_for(width, room)
        self._top = min(self._top, max(0, len(lines) - room))
        above, below = self._top > 0, len(lines) > self._top + room
        hint = f"{'↑' * above}{'↓' * below} more" if above or below else None
        if hint != self.border_subtitle:
            self.border_subtitle = hint
        return [*lines[self._top : self._top + room], *remarks]

    def _lines_for(self, width: int, height: int) -> list[Content]:
        key = (width, height, self._whole)
        if self._laid_out[0] != key:
            self._laid_out = key, self._lay_out(width, height)
        return self._laid_out[1]

    def _lay_out(self, width: int, height: int) -> list[Content]:
        cells, texts, pixels = self._shown
        if pixels:
            return [Content(line) for line in draw_picture(pixels, width, height)]
        if not self._whole:
            first = islice(cells.items(), _FIRST_CELLS)
            cells = {name: cell[:_FIRST_CHARACTERS] for name, cell in first}
        return draw_fields(cells, texts, width, height, self._words)
