"""Screens that cover the labeling screen."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.getters import app
from textual.screen import ModalScreen

from qbc_tui.keyboard import OrderedApp
from qbc_tui.widgets.footer import KeyFooter
from qbc_tui.widgets.panel import Paragraph


def back(*keys: str) -> Binding:
    return Binding(",".join(("escape", "q", *keys)), "close", "back", key_display="esc")


class Overlay(ModalScreen[None]):
    """A page or a dialog. The keys of the screen below do nothing meanwhile."""

    host = app(OrderedApp)

    def parts(self) -> ComposeResult:
        raise NotImplementedError

    def action_close(self) -> None:
        if self.app.screen is self:
            self.dismiss()


class Page(Overlay):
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
