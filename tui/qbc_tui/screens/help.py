"""Every key, and the classes with their descriptions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import ItemGrid, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from qbc_storage.records import StoredClass
from qbc_tui.lines import KEY, QUIET, plain
from qbc_tui.screens import keys
from qbc_tui.screens.page import Page, back
from qbc_tui.widgets.footer import key_name

_COLUMN = 36
_ABOUT = (
    "Every answer is saved before the next item appears. Between answers a committee is trained in "
    "the background, and you are asked where it disagrees. Some items are drawn at random instead: "
    "these audit items are the evidence for the figures, so they never show a suggestion."
)
_QUITTING = "ctrl+c quits from anywhere, at once."


def _other_keys() -> str:
    others = ((key_name(b), b.key.split(",")[1:]) for b in keys.LISTED)
    return "Also: " + "; ".join(f"{' or '.join(o)} for {key}" for key, o in others if o) + "."


def _list(title: str, entries: Iterable[tuple[str, Content]]) -> Static:
    lines = (plain(f"{key:<6}", KEY) + text for key, text in entries)
    return Static(Content("\n").join([plain(title, "bold"), *lines]))


class HelpScreen(Page):
    BINDINGS: ClassVar = [back("question_mark", "f1")]

    def __init__(self, classes: Sequence[StoredClass], own_help: Mapping[str, str]) -> None:
        super().__init__("Help")
        self._class_list, self._own_help = classes, own_help

    def parts(self) -> ComposeResult:
        with VerticalScroll(id="help"):
            with ItemGrid(min_column_width=_COLUMN, regular=True):
                for title, bindings in keys.GROUPS.items():
                    yield _list(title, ((key_name(b), plain(self._says(b))) for b in bindings))
            yield Static(f"{_other_keys()} {_QUITTING}")
            yield Static(_ABOUT, classes="quiet")
            yield _list("Classes", map(_class_entry, self._class_list))

    def on_mount(self) -> None:
        self.set_focus(self.query_one("#help"))

    def _says(self, binding: Binding) -> str:
        return self._own_help.get(binding.action.partition("(")[0], binding.tooltip)


def _class_entry(stored: StoredClass) -> tuple[str, Content]:
    return stored.key or "", plain(f"{stored.name}  ") + plain(stored.description, QUIET)
