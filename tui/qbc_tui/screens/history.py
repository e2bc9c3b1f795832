"""What has been labelled, skipped, flagged or noted. Any label can be changed here."""

import asyncio
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qbc_labeling.browsing.lists import Entry
from qbc_labeling.ledger.classes import KEYS
from qbc_plugin.errors import QbcError
from qbc_tui.lines import QUIET, plain
from qbc_tui.review_lists import ReviewList
from qbc_tui.screens import keys
from qbc_tui.screens.dialogs import text_field
from qbc_tui.screens.page import Page, back
from qbc_tui.screens.picker import Choice, Picker
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.state import Step
from qbc_tui.widgets.bars import ClassKeys
from qbc_tui.widgets.rows import MOVES, Rows
from qbc_tui.wording import ago, row_name

_PAGE = 200
_ALL = Choice("all classes", "no filter")


class HistoryScreen(Page):
    BINDINGS: ClassVar = [
        *(replace(binding, show=False) for binding in MOVES),
        *(Binding(key, f"digit('{key}')", show=False) for key in KEYS),
        Binding("enter", "open", "open", priority=True),
        Binding("slash", "filter", "filter", key_display="/"),
        Binding("c", "only_class", "by class"),
        Binding("space", "pick", "relabel"),
        Binding("F", "only_flagged", "flagged"),
        Binding("f", "flag", "flag"),
        replace(keys.EXPLAIN, description="explain", show=True),
        Binding("r", "redo", "redo"),
        Binding("u", "undo", "undo"),
        back("h"),
    ]

    def __init__(self, main: StateScreen, flagged: bool = False) -> None:
        super().__init__("History")
        self._main, self._state = main, main.state
        self._flagged, self._words, self._limit = flagged, "", _PAGE
        self._class: str | None = None
        self.field = text_field(placeholder="/ filters by words in the item, its label or its note")
        self.list = Rows(self._cells, columns=self._columns)

    def parts(self) -> ComposeResult:
        yield from (self.field, self.list, ClassKeys(self._state, self._main.presenter))

    async def on_mount(self) -> None:
        await self._load()

    async def read_field(self) -> None:
        if self.field.value != self._words:
            self._words = self.field.value
            await self._load(cursor=0)

    def hint(self, text: str) -> None:
        self.message.say(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.focused or action in ("open", "close", "move", "choose", "digit")

    def on_descendant_focus(self) -> None:
        self.footer.redraw()

    on_descendant_blur = on_descendant_focus

    def action_filter(self) -> None:
        self.set_focus(self.field)

    def action_close(self) -> None:
        if self.focused:
            self.field.value = ""
            self.set_focus(None)
        else:
            super().action_close()

    async def action_move(self, steps: int) -> None:
        self.set_focus(None)
        if self.list.cursor + steps >= self._limit == len(self.list.rows):
            self._limit *= 2
            await self._load()
        self.list.move(steps)

    async def action_choose(self, place: int) -> None:
        again = place == self.list.cursor
        self.set_focus(None)
        self.list.go_to(place)
        if again:
            await self.action_open()

    async def action_open(self) -> None:
        if self.focused:
            self.set_focus(None)
        elif self.list.rows:
            items = [entry.item for entry in self.list.rows]
            review = ReviewList(
                "history", items, position=self.list.cursor, words=self._words.split()
            )
            self.action_close()
            await self._main.perform(lambda: self._state.enter(review))

    async def action_digit(self, key: str) -> None:
        if name := self._state.class_with_key(key):
            await self._relabel(name)
        else:
            self.hint(f"No class has the key {key}.")

    def action_pick(self) -> None:
        if entry := self.list.current:
            title = f"Label {row_name(entry.item.row)}"
            self._main.pick_class(title, self._relabel, offer_first=False)

    async def action_flag(self) -> None:
        if entry := self.list.current:
            await self._change(lambda: self._state.session.flag(entry.item, not entry.item.flagged))

    def action_explain(self) -> None:
        from qbc_tui.screens.explanation import ExplanationScreen

        if (entry := self.list.current) and entry.item.label is not None:
            self.host.open(ExplanationScreen(self._main, entry.item))
        else:
            self.hint(keys.NOT_YET_EXPLAINED)

    async def action_undo(self) -> None:
        await self._change(self._state.undo, reload=True)

    async def action_redo(self) -> None:
        await self._change(self._state.redo, reload=True)

    async def action_only_flagged(self) -> None:
        self._flagged = not self._flagged
        await self._load(cursor=0)

    def action_only_class(self) -> None:
        async def chosen(choice: Choice) -> None:
            self._class = None if choice is _ALL else choice.name
            await self._load(cursor=0)

        choices = [_ALL, *(Choice(stored.name) for stored in self._state.classes)]
        self.host.open(Picker("Show the labels of", choices, chosen))

    async def _relabel(self, name: str) -> None:
        if entry := self.list.current:
            await self._change(lambda: self._state.relabel(entry.item, name))

    async def _change(self, step: Step, *, reload: bool = False) -> None:
        """A changed row keeps its place, so that the next key still means it."""
        await self._main.perform(step)
        self.message.say(self._state.notice.text if self._state.notice else "")
        await self._load(keep_order=not reload)

    async def _load(self, cursor: int | None = None, *, keep_order: bool = False) -> None:
        try:
            entries = await asyncio.to_thread(self._refreshed if keep_order else self._found)
        except QbcError as error:
            self.message.say(self.message.text or str(error))
            self.list.if_empty = "The history cannot be read just now. No label is lost."
            self.list.redraw()
            return
        self.list.if_empty = "Nothing here."
        self.list.show(entries, cursor)
        count = (
            f"the latest {self._limit:,}" if len(entries) == self._limit else f"{len(entries):,}"
        )
        filters = ["flagged"] * self._flagged + ([self._class] if self._class else [])
        self.heading.say(" · ".join(["History", *filters, count]))

    def _found(self) -> list[Entry]:
        browse = self._state.session.browse
        return browse.history(
            self._words, label=self._class, flagged=self._flagged, limit=self._limit
        )

    def _refreshed(self) -> list[Entry]:
        entries, place = list(self.list.rows), self.list.cursor
        item = self._state.session.browse.item(entries[place].item.row)
        entries[place] = replace(entries[place], item=replace(item, reason="history"))
        return entries

    def _columns(self, width: int) -> dict[str, int]:
        status = self._state.status
        labels = {*status.classes, *(str(e.item.label or "") for e in self.list.rows[:_PAGE])}
        longest = max((plain(label).cell_length for label in labels), default=0)
        row, label = max(3, len(f"{status.items:,}")), min(max(7, longest), width // 3)
        who_and_when = {"by": 12, "when": 18} if width >= 110 else {}
        return {"row": row, "label": label, "item": 0} | who_and_when

    def _cells(self, entry: Entry) -> list[Content]:
        item = entry.item
        skipped = plain("skipped" * entry.skipped, QUIET)
        label = skipped if item.label is None else plain(item.label, "bold")
        marks = plain("⚑ " * item.flagged + f"{item.note} · " * bool(item.note), "$warning")
        text = marks + plain(self._main.presenter(item).snippet)
        own = entry.annotator == self._state.session.annotator
        by = plain("you" if own else entry.annotator or "imported", QUIET)
        return [plain(f"{item.row + 1:,}", QUIET), label, text, by, plain(ago(entry.at), QUIET)]
