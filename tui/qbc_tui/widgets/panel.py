"""A widget of ready-made lines."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from qbc_labeling.display import visible
from qbc_tui.lines import BLANK


class Panel(Widget):
    """Draws its own lines. Only those that change are painted again, and mostly with no layout.

    Textual's Static takes 2.6 times the CPU time to change one line of twenty.
    """

    DEFAULT_CSS = "Panel { height: auto; }"

    _drawn: tuple[Size, Sequence[Content]] | None = None

    def draw(self, width: int, height: int) -> Sequence[Content]:
        raise NotImplementedError

    def redraw(self) -> None:
        drawn, self._drawn = self._drawn, None
        size = self.size
        if drawn is None or drawn[0] != size:
            self.refresh(layout=self._grows)
            return
        before, now = drawn[1], self.lines()
        if self._grows and len(now) != len(before):
            self.refresh(layout=True)
            return
        pairs = enumerate(zip_longest(before, now, fillvalue=BLANK))
        if changed := [Region(0, y, size.width, 1) for y, (a, b) in pairs if not a.is_same(b)]:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        lines, base = self.lines(), self.visual_style
        line = lines[y] if y < len(lines) else BLANK
        parts = line.render(base, end="", parse_style=self.app.stylesheet.parse_style)
        strip = Strip(Segment(text, style.rich_style) for text, style in parts)
        return strip.adjust_cell_length(self.size.width, base.rich_style)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, viewport.height))

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            # The app's queue is the one that keys wait in.
            step = (self.screen, action, tuple(event.style.meta["arguments"]))
            self.app.call_later(partial(self._run_if_on_top, *step))

    async def _run_if_on_top(self, screen: Widget, action: str, given: tuple[object, ...]) -> None:
        if self.app.screen is screen:
            arguments = f"({', '.join(map(repr, given))})" if given else ""
            await self.app.run_action(action + arguments, screen)

    @property
    def _grows(self) -> bool:
        return self.styles.height is not None and self.styles.height.is_auto

    def lines(self) -> Sequence[Content]:
        size = self.size
        if self._drawn is None or self._drawn[0] != size:
            self._drawn = size, self.draw(*size) if size.width else []
        return self._drawn[1]


class Paragraph(Static):
    """Anybody's text, which takes no room while it is empty."""

    def __init__(self, text: str = "", *, classes: str | None = None) -> None:
        super().__init__(classes=classes, markup=False)
        self.say(text)

    def say(self, text: str) -> None:
        self.text, self.display = text, bool(text)
        self.update(visible(text))


class Lines(Panel):
    """Whatever a function draws for a width."""

    def __init__(self, lines: Callable[[int], Sequence[Content]]) -> None:
        super().__init__()
        self._lines_for = lines

    def draw(self, width: int, height: int) -> Sequence[Content]:
        return self._lines_for(width)
