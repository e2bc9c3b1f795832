"""The main screen's widgets, kept up to date, and what the screens over it may ask of it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.getters import app
from textual.screen import Screen
from textual.signal import Signal

from qbc_labeling.ledger.items import Item
from qbc_labeling.loop.background import BackgroundRounds
from qbc_labeling.loop.updates import Update
from qbc_plugin.errors import QbcError
from qbc_tui import review_lists
from qbc_tui.answers.base import Asked
from qbc_tui.graphics import BLOCKS, Graphics
from qbc_tui.keyboard import OrderedApp
from qbc_tui.presenter import ItemContent, Presenter
from qbc_tui.review_lists import ReviewList
from qbc_tui.screens import captions
from qbc_tui.screens.dialogs import Job, Prompt
from qbc_tui.screens.picker import Choice, Picker
from qbc_tui.session_warnings import about_embeddings
from qbc_tui.state import Notice, ScreenState, Step
from qbc_tui.topic_list import TopicList
from qbc_tui.widgets.bars import ClassKeys, Messages, NearbyItems, TopBar
from qbc_tui.widgets.footer import KeyFooter
from qbc_tui.widgets.item import ItemView
from qbc_tui.widgets.sidebar import Sidebar

_POLL_SECONDS = 3  # how soon other people's labels, and a server that is back, are noticed
_ROOMY_LINES = 50  # in a lower window, long items take the room of the earlier answers
_SLOW_SECONDS = 0.5
_WARNED_ANSWERS = 10  # how long a warning stays


class StateScreen(Screen[None]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (72, "-usual"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    host = app(OrderedApp)

    def __init__(
        self,
        state: ScreenState,
        presenter: Presenter,
        warning: str = "",
        graphics: Graphics = BLOCKS,
    ) -> None:
        super().__init__()
        self.state, self.presenter, self.session = state, presenter, state.session
        self.suggesting = False
        self.topics: TopicList | None = None  # once they have been found
        self.shown: Signal[None] = Signal(self, "shown")
        self.rounds = BackgroundRounds(state.session, self.follow_rounds)
        self.item_view, self._footer = self._item_view(graphics), KeyFooter()
        self.top, self.messages = TopBar(state, presenter), Messages(state, presenter)
        self._keys, self._nearby = ClassKeys(state, presenter), NearbyItems(state, presenter)
        self._sidebar = Sidebar(state, presenter)
        self.messages.warning = warning
        self._keys_for: object = None
        self._warned_until = _WARNED_ANSWERS
        self._round_failed = self._polling = self._advised_embeddings = False

    def _item_view(self, graphics: Graphics) -> ItemView:
        if not self.presenter.image_columns:
            return ItemView()
        from qbc_tui.widgets.image_item import ImageItemView

        return ImageItemView(
            graphics, lambda: [self.presenter(item).images for item in self.state.upcoming()]
        )

    def compose(self) -> ComposeResult:
        yield self.top
        with Horizontal(id="middle"):
            yield from (self.item_view, self._sidebar)
        yield from (self._keys, self.messages, self._nearby, self._footer)

    def on_mount(self) -> None:
        self._tell_app = self.app.call_later
        self.show()
        self.set_interval(_POLL_SECONDS, self._poll_soon)

    @property
    def asked(self) -> Asked | None:
        state, item = self.state, self.state.item
        if item is None:
            return None
        wanted = self.suggesting or item.reason in ("predicted", "doubtful")
        suggested = item.suggestion if wanted and not item.blind else None
        return Asked(item, state.classes, suggested, state.review is not None)

    async def perform(self, step: Step, *, prompted: bool = False) -> str | None:
        """Save a change, and only then show it. Returns what went wrong, for a prompt to say."""
        # The loop's timer, since Textual's would start a task at every key.
        slow = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._say_waiting)
        problem = await asyncio.to_thread(self.state.do, step)
        slow.cancel()
        self.messages.waiting = ""
        if problem and prompted and not self.state.disconnected:
            self.state.notice, self.state.unsaved = None, False
        elif problem or self.state.disconnected or self.state.keys_outdated:
            self._drop_typed_ahead()
        if len(self.state.answers) >= self._warned_until and not self._round_failed:
            self.messages.warning = ""
        self.show()
        self.rounds.poke()
        return problem

    def say(self, text: str) -> None:
        self.state.say(text)
        self.show()

    def hint(self, text: str) -> None:
        self.state.notice = Notice(text, "warning")
        self.show()

    def complain(self, text: str) -> None:
        self.state.notice = Notice(text, "error")
        self.show()

    def show(self) -> None:
        state, item = self.state, self.state.item
        if moves := state.take_file_notices():
            self._warn(" ".join(moves))
        asked = self.asked
        if asked and asked.suggested is not None:
            state.suggested.add(asked.item.row)
        self._keys.chosen = state.input.chosen(asked) if asked else ()
        shown = self.presenter(item) if item else ItemContent({"": captions.ending(state)})
        if self.item_view.may_overflow:
            self._sidebar.refresh()
        words = (*(state.review.words if state.review else ()), *self.session.settings.highlight)
        self.item_view.show(shown, captions.frame(state, asked), words if item else ())
        for panel in self.top, self._sidebar, self.messages:
            panel.redraw()
        if (self.item_view.is_cut or shown.images) and self.size.height < _ROOMY_LINES:
            self.add_class("-long-items")  # for good, or the layout would jump from item to item
        if self._nearby.display:  # all its lines move, and the item should not wait for them
            self.call_after_refresh(self._nearby.redraw)
        if self._keys_for != (keys_for := (state.classes, state.review is None, self._keys.chosen)):
            self._keys_for = keys_for
            self._keys.redraw()
            self._footer.redraw()
        self.shown.publish(None)

    def ask(
        self,
        title: str,
        save: Callable[[str], object],
        value: str = "",
        hint: str = "",
        *,
        if_unchanged: bool = False,
    ) -> None:
        """Ask for a line and save it. What is wrong with it is said in the prompt."""

        async def accept(text: str) -> str | None:
            if text == unchanged and not if_unchanged:
                return None
            return await self.perform(lambda: save(text), prompted=True)

        prompt = Prompt(title, accept, value, hint)
        unchanged = prompt.field.value
        self.host.open(prompt)

    def pick_class(
        self,
        title: str,
        chosen: Callable[[str], Awaitable[object]],
        first: tuple[str, ...] = (),
        without: str | None = None,
        offer_first: bool = True,
    ) -> None:
        choices = [choice for choice in self.class_choices(first) if choice.name != without]
        self.host.open(Picker(title, choices, lambda c: chosen(c.name), offer_first=offer_first))

    def class_choices(self, first: tuple[str, ...]) -> list[Choice]:
        order = {name: place for place, name in enumerate(first)}
        classes = sorted(self.state.classes, key=lambda c: order.get(c.name, len(order)))
        return [Choice(c.name, c.description, c.key or "") for c in classes]

    def open_review(self, title: str, find: Callable[[Callable[[], None]], ReviewList]) -> None:
        """Go through a list that takes a while to make. ``find`` gets a check that may stop it."""

        async def enter(review: ReviewList) -> None:
            await self.perform(lambda: self.state.enter(review))

        self.host.open(Job(title, lambda report: find(partial(report, None)), enter, self.complain))

    async def open_images(self, item: Item) -> None:
        from qbc_tui.viewer import open_in_viewer

        paths = self.presenter(item).images
        try:
            for path in paths:
                await asyncio.to_thread(open_in_viewer, path)
        except QbcError as error:
            self.complain(str(error))
        else:
            self.say("Opened in the system's viewer." if paths else "This item has no image.")

    async def review_nearest(self, name: str) -> None:
        self.state.new_class = None
        self.open_review(
            "Finding the nearest labels", lambda _: review_lists.nearest(self.session, name)
        )

    def _warn(self, text: str, *, round_failed: bool = False) -> None:
        self.messages.warning, self._round_failed = text, round_failed
        self._warned_until = len(self.state.answers) + _WARNED_ANSWERS

    def _advise_embeddings(self) -> None:
        """Once a run, and never over another warning."""
        if self._advised_embeddings or self.messages.warning or not self.is_attached:
            return
        if advice := about_embeddings(self.session, self.state.status):
            self._advised_embeddings = True
            self._warn(advice)
            self.messages.redraw()

    def _drop_typed_ahead(self) -> None:
        self.state.keys_outdated = False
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
        had_none = self.state.item is None
        await asyncio.to_thread(self.state.refresh)
        if (had_none and self.state.item) or self.state.keys_outdated:
            self._drop_typed_ahead()
        self._polling = False
        if self.is_attached:
            self.show()

    def follow_rounds(self, update: Update) -> None:
        """Called from the rounds' thread."""
        self._tell_app(self._show_update, update)

    async def _show_update(self, update: Update) -> None:
        if update.kind == "started":
            self.top.activity = f"round {self.state.status.rounds + 1:,} running"
        elif update.kind == "embedding" and update.done < update.total:
            self.top.activity = f"embedding {update.done / update.total:.0%}"
        else:
            self.top.activity = ""
        if update.text or (update.kind == "finished" and self._round_failed):
            self._warn(update.text, round_failed=update.kind == "failed")
        if update.kind == "finished":
            await self.poll()
            self._advise_embeddings()
        elif self.is_attached:
            self.top.redraw()
            self.messages.redraw()
