"""What the classes' keys and Enter do to the item on show, and what is said of it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from textual.content import Content

from qbc_labeling.ledger.items import Item
from qbc_storage.records import StoredClass
from qbc_tui.lines import KEY, QUIET, clickable, plain


class Asked(NamedTuple):
    """The item on show."""

    item: Item
    classes: Sequence[StoredClass]
    suggested: Any  # the committee's answer, if it is to be shown
    in_list: bool  # or else it is from the queue


class AnswerInput(Protocol):
    first_hint: ClassVar[str]
    noun: ClassVar[str]
    picker_key: ClassVar[str]
    picks_several: ClassVar[bool]  # the picker stays open until the answer is confirmed
    key_help: ClassVar[Mapping[str, str]] = {}  # by action, where the usual help would mislead

    def press(self, asked: Asked, name: str) -> Any:
        """A class's key. Returns the answer, if that completes one."""

    def on_enter(self, asked: Asked) -> Any:
        """The answer that Enter gives; None if there is none to give."""

    def chosen(self, asked: Asked) -> Sequence[str]:
        """The classes that are part of the answer so far."""
        return ()

    def clear(self) -> bool:
        """Forget the keys pressed for the item. Returns whether there were any."""
        return False

    def changed(self, label: Any, name: str) -> Any:
        """What a class's key makes of a label in the history."""

    def captions(self, asked: Asked) -> list[Content]: ...

    def split_over(self, item: Item) -> str:
        """The end of "the committee was split on it"."""
        return ""


def offer(what: str, label: object, effect: str) -> Content:
    line = Content.assemble(
        (f"{what} ", QUIET), plain(label, "bold $accent"), "   ", ("enter", KEY), f" {effect}"
    )
    return clickable(line, "accept")


def committee_says(suggested: object) -> Content:
    return plain("the committee says ", QUIET) + plain(suggested, "bold $warning")
