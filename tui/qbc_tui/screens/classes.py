"""Adding, renaming, describing, merging and removing classes. Each can be undone."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qbc_storage.phrases import counted
from qbc_storage.records import StoredClass
from qbc_tui.desk import Step
from qbc_tui.screens.page import Page, back
from qbc_tui.widgets.panel import KEY, QUIET, plain
from qbc_tui.widgets.rows import MOVES, Rows, cells

if TYPE_CHECKING:
    from qbc_tui.screens.labeling import LabelScreen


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

    def __init__(self, home: LabelScreen) -> None:
        super().__init__("Classes")
        self._home, self._desk, self._session = home, home.desk, home.session
        self.list = Rows(self._line, home.desk.classes, heading=self._head, if_empty="n adds one.")
        self._desk.notice = None

    def parts(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self._home.shown.subscribe(self, lambda _: self._show(), immediate=True)

    def action_move(self, steps: int) -> None:
        self.list.move(steps)

    def action_choose(self, place: int) -> None:
        self.list.go_to(place)

    def action_add(self) -> None:
        self._home.action_new_class()

    def action_rename(self) -> None:
        if stored := self.list.current:
            old = stored.name
            self._home.ask(f"Rename {old}", lambda new: self._session.rename_class(old, new), old)

    def action_describe(self) -> None:
        if stored := self.list.current:
            self._home.ask(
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
            self._home.pick_class(f"Merge {name} into", merge, without=name)

    async def action_remove(self) -> None:
        if stored := self.list.current:
            said = f"Removed {stored.name} and its {self._labels(stored.name)}."
            await self._change(lambda: self._session.remove_class(stored.name), said)

    async def action_nearest(self) -> None:
        if stored := self.list.current:
            self.action_close()
            await self._home.review_nearest(stored.name)

    async def action_undo(self) -> None:
        await self._home.action_undo()

    async def _change(self, step: Step, said: str) -> None:
        if not await self._home.perform(step):
            self._home.say(f"{said} u undoes it.")

    def _labels(self, name: str) -> str:
        return counted(self._desk.status.classes.get(name, 0), "label")

    def _show(self) -> None:
        known = {stored.id for stored in self.list.rows}
        new = [place for place, stored in enumerate(self._desk.classes) if stored.id not in known]
        self.list.show(self._desk.classes, new[0] if new else None)
        self.message.say(self._desk.notice.text if self._desk.notice else "")

    def _head(self, width: int) -> Content:
        return self._cells(width, *map(plain, ("key", "class", " labels", "description")))

    def _line(self, stored: StoredClass, width: int) -> Content:
        count = plain(f"{self._desk.status.classes.get(stored.name, 0):>7,}")
        key, about = plain(stored.key or "", KEY), plain(stored.description, QUIET)
        return self._cells(width, key, plain(stored.name, "bold"), count, about)

    def _cells(self, width: int, *contents: Content) -> Content:
        longest = max((plain(stored.name).cell_length for stored in self.list.rows), default=0)
        widths = 3, min(max(longest, 5), width // 2), 7, 0
        return cells(width, *zip(contents, widths, strict=True))
