"""A list with a cursor, which draws only the lines in view."""

from collections.abc import Callable, Sequence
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
    """A click on a row runs the screen's action ``choose`` with its place."""

    def __init__(
        self,
        line: Callable[[T, int], Content],
        rows: Sequence[T] = (),
        *,
        heading: Callable[[int], Content] | None = None,
        if_empty: str = "",
    ) -> None:
        super().__init__()
        self.rows, self.cursor, self.if_empty = rows, 0, if_empty
        self.marked = True  # whether the cursor shows
        self._line, self._heading, self._top = line, heading, 0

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
        room = max(1, height - bool(self._heading))
        self._top = min(self._top, self.cursor, max(0, len(self.rows) - room))
        self._top = max(self._top, self.cursor - room + 1)
        places = range(self._top, min(self._top + room, len(self.rows)))
        lines = [clickable(self._row(place, width), "choose", place) for place in places]
        lines = lines or [plain(f"  {self.if_empty}", QUIET)]
        if self._heading is None:
            return lines
        head = plain(f"  {self._heading(width - 2).plain.rstrip()}", QUIET)
        below = len(self.rows) - places.stop
        return [spread(head, plain(f"↓ {below:,} more" * bool(below), QUIET), width), *lines]

    def _row(self, place: int, width: int) -> Content:
        line = clip(self._line(self.rows[place], width - 2), width - 2, pad=True)
        if place == self.cursor and self.marked:
            return Content.styled(f"▸ {line.plain}", "bold reverse $primary")
        return Content("  ") + line


def cells(width: int, *columns: tuple[Content, int]) -> Content:
    """Each content in a column of that width. A width of 0 takes what the others leave."""
    rest = max(width - sum(own + 2 for _, own in columns) + 2, 4)
    return Content("  ").join(clip(content, own or rest, pad=True) for content, own in columns)
