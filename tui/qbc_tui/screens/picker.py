"""A list that narrows as one types: for classes, for tags, and for commands."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qbc_labeling.spelling import folded
from qbc_tui.lines import KEY, QUIET, clip, plain
from qbc_tui.screens.dialogs import CANCEL, Dialog, text_field
from qbc_tui.widgets.panel import Lines
from qbc_tui.widgets.rows import MOVES, Rows

_WORD_BREAK = re.compile(r"[\W_]+")


class Choice(NamedTuple):
    name: str
    detail: str = ""
    key: str = ""


def matching(choices: Sequence[Choice], typed: str) -> list[Choice]:
    """The choices that hold every typed word, the closer matches first and otherwise in order."""
    wanted = folded(typed).strip()
    grades = {choice: _grade(choice, wanted) if wanted else 0 for choice in choices}
    found = {choice: grade for choice, grade in grades.items() if grade is not None}
    return sorted(found, key=found.__getitem__)


def _grade(choice: Choice, wanted: str) -> int | None:
    name, parts = folded(choice.name), wanted.split()
    words = [word for word in _WORD_BREAK.split(name) if word]
    tests = (
        wanted in (name, " ".join(words)),
        wanted == choice.key,
        all(any(word.startswith(part) for word in [name, *words]) for part in parts),
        all(part in name for part in parts),
        "".join(word[0] for word in words).startswith(wanted),
        all(part in f"{name} {folded(choice.detail)}" for part in parts),
    )
    return tests.index(True) if any(tests) else None


class Picker(Dialog):
    BINDINGS: ClassVar = [
        Binding("enter", "choose", "choose", priority=True),
        *MOVES,
        Binding("tab", "move(1)", show=False, priority=True),
        Binding("shift+tab", "move(-1)", show=False, priority=True),
        CANCEL,
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice],
        chosen: Callable[[Choice], Awaitable[object]],
        *,
        offer_first: bool = True,
    ) -> None:
        """Without ``offer_first``, Enter does nothing until something is typed or pointed at."""
        super().__init__(title)
        self._all, self._chosen, self._typed = choices, chosen, ""
        self._key_width = max((len(c.key) + 2 for c in choices if c.key), default=0)
        self.field = text_field(placeholder="type to narrow")
        self.list = Rows(self._cells, choices, if_empty="no match")
        self.list.marked = offer_first
        self.box.styles.height = len(choices) + 3

    def parts(self) -> ComposeResult:
        yield from (self.field, self.list)

    def on_mount(self) -> None:
        self.set_focus(self.field)

    async def read_field(self) -> None:
        if self.field.value != self._typed:
            self._typed, self.list.marked = self.field.value, True
            self.list.show(matching(self._all, self._typed), cursor=0)

    def action_move(self, steps: int) -> None:
        steps, self.list.marked = steps * self.list.marked, True
        self.list.move(steps)

    async def action_choose(self, place: int | None = None) -> None:
        self.list.go_to(self.list.cursor if place is None else place)
        if (choice := self.list.current) and (self.list.marked or place is not None):
            self.action_close()
            await self._chosen(choice)

    def _cells(self, choice: Choice) -> list[Content]:
        key = plain(choice.key.ljust(self._key_width), KEY)
        return [key + plain(f"{choice.name}  ") + plain(choice.detail, QUIET)]


class TagPicker(Picker):
    """It stays open. Enter toggles the tag pointed at, or with none confirms them all."""

    BINDINGS: ClassVar = [
        Binding("enter", "choose", "toggle or confirm", priority=True),
        *Picker.BINDINGS[1:-1],
        replace(CANCEL, description="close"),
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice],
        toggle: Callable[[Choice], Awaitable[object]],
        chosen: Callable[[], Sequence[str]],
        confirm: Callable[[], Awaitable[object]],
    ) -> None:
        super().__init__(title, choices, toggle, offer_first=False)
        self._on, self._confirm = chosen, confirm
        self._summary = Lines(self._summary_line)
        self.field.placeholder = "type a tag, then enter; enter alone confirms"
        self.box.styles.height = len(choices) + 4

    def parts(self) -> ComposeResult:
        yield from (self._summary, *super().parts())

    async def read_field(self) -> None:
        if self.field.value != self._typed:
            await super().read_field()
            self.list.marked = bool(self._typed)
            self.list.redraw()

    async def action_choose(self, place: int | None = None) -> None:
        self.list.go_to(self.list.cursor if place is None else place)
        if not self.list.marked and place is None:
            self.action_close()
            await self._confirm()
        elif choice := self.list.current:
            await self._chosen(choice)
            self.field.value, self._typed, self.list.marked = "", "", False
            self.list.show(self._all, cursor=self._all.index(choice) * (place is not None))
            self._summary.redraw()

    def _summary_line(self, width: int) -> list[Content]:
        return [clip(plain("tags: ", QUIET) + plain(self._on(), "bold $accent"), width)]

    def _cells(self, choice: Choice) -> list[Content]:
        mark = plain("✓ " if choice.name in self._on() else "  ", "bold $success")
        return [mark + super()._cells(choice)[0]]
