"""A list with a cursor, which draws only the lines in view."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.content import Content

from qbc_tui.lines import QUIET, clickable, clip, plain, spread
from qbc_tui.widgets.panel import Panel

T = TypeVar("T")

# For the screen that holds the list. They go before a text field's own keys.
MOVES = [
    Binding("down", "move(1)", "move", key_display="↑↓", priority=True),
    Binding("up", "move(-1)", show=False, priority=True),
    Binding("pagedown", "move(10)", show=False, priority=True),
    Binding("pageup", "move(-10)", show=False, priority=True),
]


class Rows(Panel, Generic[T]):
    """A click on a row runs the screen's action ``choose`` with its place.

    ``columns`` gives the headings and their widths, where 0 takes what the others leave. New rows
    take 9 times the CPU time in Textual's DataTable (200 rows), and twice in its OptionList (77).
    """

    def __init__(
        self,
        cells: Callable[[T], Sequence[Content]],
        rows: Sequence[T] = (),
        *,
        columns: Callable[[int], dict[str, int]] | None = None,
        if_empty: str = "",
    ) -> None:
        super().__init__()
        self.rows, self.cursor, self.if_empty = rows, 0, if_empty
        self.marked = True  # whether the cursor shows
        self._cells, self._columns, self._top = cells, columns, 0

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[T], cursor: int | None = None) -> None:
        self.rows = rows
        self.go_to(self.cursor if cursor is None else cursor)

    def go_to(self, place: int) -> None:
        self.cursor = max(0, min(place, len(self.rows) - 1))
        self.redraw()

    def move(self, steps: int) -> None:
        self.go_to(self.cursor + steps)

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move(1)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move(-1)

    def draw(self, width: int, height: int) -> Sequence[Content]:
        columns = self._columns(width - 2) if self._columns else {}
        widths, room = columns.values() or [0], max(1, height - bool(columns))
        self._top = min(self._top, self.cursor, max(0, len(self.rows) - room))
        self._top = max(self._top, self.cursor - room + 1)
        places = range(self._top, min(self._top + room, len(self.rows)))
        lines = [clickable(self._row(place, width, widths), "choose", place) for place in places]
        lines = lines or [plain(f"  {self.if_empty}", QUIET)]
        if not columns:
            return lines
        head = plain(
            f"  {_in_columns(map(plain, columns), widths, width - 2).plain.rstrip()}", QUIET
        )
        below = len(self.rows) - places.stop
        return [spread(head, plain(f"↓ {below:,} more" * bool(below), QUIET), width), *lines]

    def _row(self, place: int, width: int, widths: Collection[int]) -> Content:
        line = _in_columns(self._cells(self.rows[place]), widths, width - 2)
        if place == self.cursor and self.marked:
            return Content.styled(f"▸ {line.plain}", "bold reverse $primary")
        return Content("  ") + line


def _in_columns(cells: Iterable[Content], widths: Collection[int], width: int) -> Content:
    rest = max(width - sum(own + 2 for own in widths) + 2, 4)
    fitted = (clip(cell, own or rest, pad=True) for cell, own in zip(cells, widths, strict=False))
    return clip(Content("  ").join(fitted), width, pad=True)
