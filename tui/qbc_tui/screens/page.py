"""A screen that covers the labeling screen, and whose keys never reach it."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from qbc_tui.widgets.footer import KeyFooter
from qbc_tui.widgets.panel import Paragraph


def back(*keys: str) -> Binding:
    return Binding(",".join(("escape", "q", *keys)), "close", "back", key_display="esc")


class Page(ModalScreen[None]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-usual"), (120, "-wide")]  # noqa: RUF012

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading, self.message, self.footer = Paragraph(title), Paragraph(), KeyFooter()
        self.heading.add_class("heading")

    def compose(self) -> ComposeResult:
        yield self.heading
        yield from self.parts()
        yield from (self.message, self.footer)

    def parts(self) -> ComposeResult:
        raise NotImplementedError

    def action_close(self) -> None:
        if self.app.screen is self:
            self.dismiss()
