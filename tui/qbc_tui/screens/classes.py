"""Adding, renaming, describing, merging and removing classes. Each can be undone."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qbc_storage.phrases import counted
from qbc_storage.records import StoredClass
from qbc_tui.lines import KEY, QUIET, plain
from qbc_tui.screens.page import Page, back
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.state import Step
from qbc_tui.widgets.rows import MOVES, Rows


class ClassesScreen(Page):
    BINDINGS: ClassVar = [
        Binding("n", "add", "new"),
        Binding("r", "rename", "rename"),
        Binding("d", "describe", "describe"),
        Binding("m", "merge", "merge"),
        Binding("x,delete", "remove", "remove"),
        Binding("o", "nearest", "nearest"),
        *MOVES,
        Binding("u", "undo", "undo"),
        back("c"),
    ]

    def __init__(self, main: StateScreen) -> None:
        super().__init__("Classes")
        self._main, self._state, self._session = main, main.state, main.session
        self.list = Rows(
            self._cells, main.state.classes, columns=self._columns, if_empty="n adds one."
        )
        self._state.notice = None

    def parts(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self._main.shown.subscribe(self, lambda _: self._show(), immediate=True)

    def action_move(self, steps: int) -> None:
        self.list.move(steps)

    def action_choose(self, place: int) -> None:
        self.list.go_to(place)

    def action_add(self) -> None:
        self._main.ask("New class", self._state.add_class)

    def action_rename(self) -> None:
        if stored := self.list.current:
            old = stored.name
            self._main.ask(f"Rename {old}", lambda new: self._session.rename_class(old, new), old)

    def action_describe(self) -> None:
        if stored := self.list.current:
            self._main.ask(
                f"Describe {stored.name}",
                lambda text: self._session.describe_class(stored.name, text),
                stored.description,
            )

    def action_merge(self) -> None:
        async def merge(into: str) -> None:
            said = f"Merged {name} into {into}, with its {self._labels(name)}."
            await self._change(lambda: self._session.merge_class(name, into), said)

        if stored := self.list.current:
            name = stored.name
            self._main.pick_class(f"Merge {name} into", merge, without=name)

    async def action_remove(self) -> None:
        if stored := self.list.current:
            said = f"Removed {stored.name} and its {self._labels(stored.name)}."
            await self._change(lambda: self._session.remove_class(stored.name), said)

    async def action_nearest(self) -> None:
        if stored := self.list.current:
            self.action_close()
            await self._main.review_nearest(stored.name)

    async def action_undo(self) -> None:
        await self._main.perform(self._state.undo)

    async def _change(self, step: Step, said: str) -> None:
        if not await self._main.perform(step):
            self._main.say(f"{said} u undoes it.")

    def _labels(self, name: str) -> str:
        return counted(self._state.status.classes.get(name, 0), "label")

    def _show(self) -> None:
        known = {stored.id for stored in self.list.rows}
        new = [place for place, stored in enumerate(self._state.classes) if stored.id not in known]
        self.list.show(self._state.classes, new[0] if new else None)
        self.message.say(self._state.notice.text if self._state.notice else "")

    def _columns(self, width: int) -> dict[str, int]:
        longest = max((plain(stored.name).cell_length for stored in self.list.rows), default=0)
        return {"key": 3, "class": min(max(longest, 5), width // 2), " labels": 7, "description": 0}

    def _cells(self, stored: StoredClass) -> list[Content]:
        count = plain(f"{self._state.status.classes.get(stored.name, 0):>7,}")
        key, about = plain(stored.key or "", KEY), plain(stored.description, QUIET)
        return [key, plain(stored.name, "bold"), count, about]
