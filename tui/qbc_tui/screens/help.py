"""Every key, and the classes with their descriptions."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content

from qbc_storage.records import StoredClass
from qbc_tui.lines import BLANK, KEY, QUIET, clip, plain, wrap, wrapped
from qbc_tui.screens import keys
from qbc_tui.screens.page import Page, back
from qbc_tui.widgets.footer import key_name
from qbc_tui.widgets.panel import Panel

_COLUMN = 37
_ABOUT = (
    "Every answer is saved before the next item appears. Between answers a committee is trained in "
    "the background, and you are asked where it disagrees. Some items are drawn at random instead: "
    "these audit items give the accuracy figure, so they never show a suggestion."
)
_QUITTING = "ctrl+c quits from anywhere, at once."


class _HelpText(Panel):
    def __init__(self, classes: Sequence[StoredClass]) -> None:
        super().__init__()
        self._class_list = classes

    def draw(self, width: int, height: int) -> Sequence[Content]:
        answer, review, session, screen = (_group(*group) for group in keys.GROUPS.items())
        if width >= 4 * _COLUMN:
            columns = [answer, review, session, screen]
        elif width >= 2 * _COLUMN:
            columns = [answer + session, review + screen]
        else:
            columns = [answer + review + session + screen]
        lines = [
            Content("").join(clip(cell, _COLUMN, pad=True) for cell in row)
            for row in zip_longest(*columns, fillvalue=BLANK)
        ]
        width = min(width, 100)
        lines += [*wrapped(f"{_other_keys()} {_QUITTING}", width), BLANK]
        lines += [*wrapped(_ABOUT, width, QUIET), BLANK, plain("Classes", "bold")]
        for stored in self._class_list:
            named = plain(f"{stored.key or ' ':<6}", KEY) + plain(f"{stored.name}  ")
            lines += wrap(named + plain(stored.description, QUIET), width)
        return lines


def _other_keys() -> str:
    others = ((key_name(b), b.key.split(",")[1:]) for b in keys.LISTED)
    return "Also: " + "; ".join(f"{' or '.join(o)} for {key}" for key, o in others if o) + "."


def _group(title: str, bindings: Sequence[Binding]) -> list[Content]:
    lines = [plain(f"{key_name(b):<6}", KEY) + plain(b.tooltip) for b in bindings]
    return [plain(title, "bold"), *lines, BLANK]


class HelpScreen(Page):
    BINDINGS: ClassVar = [back("question_mark", "f1")]

    def __init__(self, classes: Sequence[StoredClass]) -> None:
        super().__init__("Help")
        self._sheet = VerticalScroll(_HelpText(classes), classes="sheet")

    def parts(self) -> ComposeResult:
        yield self._sheet

    def on_mount(self) -> None:
        self.set_focus(self._sheet)
