"""The screen that shows a desk, and keeps it up to date."""

import asyncio

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.getters import app
from textual.screen import Screen
from textual.signal import Signal

from qbc_labeling.loop.background import BackgroundRounds
from qbc_labeling.loop.updates import Update
from qbc_tui.desk import Desk, Notice, Step
from qbc_tui.keyboard import OrderedApp
from qbc_tui.screens import remarks
from qbc_tui.showing import Presenter, Shown
from qbc_tui.widgets.bars import ClassKeys, Messages, Neighbours, TopBar
from qbc_tui.widgets.footer import KeyLine
from qbc_tui.widgets.item import ItemView
from qbc_tui.widgets.sidebar import Sidebar

_POLL_SECONDS = 3  # how soon other people's labels, and a server that is back, are noticed
_SLOW_SECONDS = 0.5
_WARNED_ANSWERS = 10  # how long a warning stays


class DeskScreen(Screen[None]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (72, "-usual"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    host = app(OrderedApp)

    def __init__(self, desk: Desk, present: Presenter, warning: str = "") -> None:
        super().__init__()
        self.desk, self.present = desk, present
        self.suggesting = False
        self.shown: Signal[None] = Signal(self, "shown")
        self.rounds = BackgroundRounds(desk.session, self.follow_rounds)
        self.item_view, self._footer = ItemView(), KeyLine()
        self.top, self.messages = TopBar(desk, present), Messages(desk, present)
        self._keys, self._neighbours = ClassKeys(desk, present), Neighbours(desk, present)
        self._sidebar = Sidebar(desk, present)
        self.messages.warning = warning
        self._keys_for: object = None
        self._warned_until = _WARNED_ANSWERS
        self._round_failed = self._polling = False

    def compose(self) -> ComposeResult:
        yield self.top
        with Horizontal(id="middle"):
            yield from (self.item_view, self._sidebar)
        yield from (self._keys, self.messages, self._neighbours, self._footer)

    def on_mount(self) -> None:
        self._tell_app = self.app.call_later
        self.show()
        self.set_interval(_POLL_SECONDS, self._poll_soon)

    async def perform(self, step: Step, *, prompted: bool = False) -> str | None:
        """Save a change, and only then show it. Returns what went wrong, for a prompt to say."""
        slow = self.set_timer(_SLOW_SECONDS, self._say_waiting)
        problem = await asyncio.to_thread(self.desk.do, step)
        slow.stop()
        self.messages.waiting = ""
        if problem and prompted and not self.desk.away:
            self.desk.notice, self.desk.unsaved = None, False
        elif problem or self.desk.away or self.desk.diverted:
            self._drop_typed_ahead()
        if len(self.desk.answers) >= self._warned_until and not self._round_failed:
            self.messages.warning = ""
        self.show()
        self.rounds.poke()
        return problem

    def say(self, text: str) -> None:
        self.desk.say(text)
        self.show()

    def hint(self, text: str) -> None:
        self.desk.notice = Notice(text, "warning")
        self.show()

    def complain(self, text: str) -> None:
        self.desk.notice = Notice(text, "error")
        self.show()

    def show(self) -> None:
        desk, item = self.desk, self.desk.item
        if moves := desk.note_moves():
            self._warn(" ".join(moves))
        suggested = remarks.suggestion(item, self.suggesting) if item else None
        if item and suggested:
            desk.suggested.add(item.row)
        shown = self.present(item) if item else Shown({"": remarks.ending(desk)})
        if self.item_view.may_have_spilled:
            self._sidebar.refresh()
        words = desk.walk.words if desk.walk else ()
        self.item_view.show(shown, remarks.framing(desk, suggested), words)
        for panel in self.top, self._sidebar, self.messages:
            panel.redraw()
        if self._neighbours.display:  # all its lines move, and the item should not wait for them
            self.call_after_refresh(self._neighbours.redraw)
        if self._keys_for != (keys_for := (desk.classes, desk.walk is None)):
            self._keys_for = keys_for
            self._keys.redraw()
            self._footer.redraw()
        self.shown.publish(None)

    def _warn(self, text: str, *, round_failed: bool = False) -> None:
        self.messages.warning, self._round_failed = text, round_failed
        self._warned_until = len(self.desk.answers) + _WARNED_ANSWERS

    def _drop_typed_ahead(self) -> None:
        self.desk.diverted = False
        self.host.drop_typed_ahead()

    def _say_waiting(self) -> None:
        self.messages.waiting = "Not saved yet: waiting for the session…"
        self.messages.redraw()

    def _poll_soon(self) -> None:
        # In the app's queue, where it takes its turn among the keys.
        if not self._polling:
            self._polling = True
            self.app.call_later(self.poll)

    async def poll(self) -> None:
        had_none = self.desk.item is None
        await asyncio.to_thread(self.desk.catch_up)
        if (had_none and self.desk.item) or self.desk.diverted:
            self._drop_typed_ahead()
        self._polling = False
        if self.is_attached:
            self.show()

    def follow_rounds(self, update: Update) -> None:
        """Called from the rounds' thread."""
        self._tell_app(self._show_update, update)

    async def _show_update(self, update: Update) -> None:
        if update.kind == "started":
            self.top.activity = f"round {self.desk.status.rounds + 1:,} running"
        elif update.kind == "embedding" and update.done < update.total:
            self.top.activity = f"embedding {update.done / update.total:.0%}"
        else:
            self.top.activity = ""
        if update.text or (update.kind == "finished" and self._round_failed):
            self._warn(update.text, round_failed=update.kind == "failed")
        if update.kind == "finished":
            await self.poll()
        elif self.is_attached:
            self.top.redraw()
            self.messages.redraw()
