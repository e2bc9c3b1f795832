"""An app in which every key is dealt with before the next is looked at.

Textual passes a key from queue to queue, so a later one can overtake it, or reach a screen that an
earlier key has just covered. Here a key goes straight to its action, and the action is awaited.
"""

from collections import deque
from collections.abc import Awaitable
from typing import Any, Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.binding import ActiveBinding
from textual.keys import key_to_character
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from qbc_labeling.display import visible
from qbc_tui import keyboard_layouts

_REACTION_SECONDS = 0.5  # a key that comes sooner was pressed before the news was read
_BURST_SECONDS = 0.25
_MODIFIERS = {"ctrl", "alt", "meta", "super", "hyper"}


class Busy:
    """A screen that stands for work under way. Keys wait until it calls ``take_keys``."""


@runtime_checkable
class FollowsField(Protocol):
    async def read_field(self) -> None:
        """Catch up with the text field. Called when it changes, and before any other key."""


@runtime_checkable
class GivesHints(Protocol):
    def hint(self, text: str) -> None:
        """Say why a key did nothing."""


class OrderedApp(App[None]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._opening: list[Awaitable[None]] = []
        self._typed: deque[events.Key | events.Paste] = deque()
        self._ignore_until = self._last_key_at = 0.0

    def now(self) -> float:
        """The time, on the clock that stamps the keys."""
        return Message().time

    def open(self, screen: Screen[None]) -> None:
        """Show a screen. Keys wait until it is ready for them."""
        self._opening.append(self.push_screen(screen))

    def drop_typed_ahead(self) -> None:
        """Ignore keys until there is a pause: they were meant for items that did not come."""
        self._ignore_until = self.now() + _REACTION_SECONDS

    def post_message(self, message: Message) -> bool:
        # On arrival, since in the queue it would wait behind every repeat of a held key.
        if isinstance(message, events.Key) and message.key == "ctrl+c":
            self.exit()
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if self._interrupts(event):
                self._typed.clear()
                await self._take(event)
            else:
                self._typed.append(event)
                await self.take_keys()
            self._last_key_at = event.time
            return
        if isinstance(event, events.MouseDown):
            self._typed.clear()  # a click may cancel the work that they wait for
        await super().on_event(event)

    async def on_input_changed(self) -> None:
        if self._listening and isinstance(self.screen, FollowsField):
            await self.screen.read_field()

    async def take_keys(self) -> None:
        while self._opening or (self._typed and self._listening and not self._busy):
            await (self._opening.pop() if self._opening else self._take(self._typed.popleft()))

    @property
    def _listening(self) -> bool:
        return bool(self.screen_stack) and self.return_code is None

    @property
    def _busy(self) -> bool:
        return self._listening and isinstance(self.screen, Busy)

    def _interrupts(self, event: events.Key | events.Paste) -> bool:
        """Whether a key is meant for the work under way, and not for what follows it."""
        if not (self._busy and isinstance(event, events.Key)):
            return False
        if event.time - self._last_key_at > _REACTION_SECONDS:
            return event.key in ("escape", "q", "ctrl+q")
        return event.key == "escape" and not self._typed

    async def _take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self._type(visible(" ".join(event.text.splitlines()), one_line=True))
        elif event.key == "ctrl+q":
            self.exit()
        elif event.time < self._ignore_until and event.key != "q":
            self._ignore_until = max(self._ignore_until, event.time + _BURST_SECONDS)
        elif event.is_printable and event.character:
            await self._take_character(event.key, event.character)
        else:
            await self._press(event.key)

    async def _take_character(self, key: str, character: str) -> None:
        # Escape and a letter that arrive together, as over a slow link, are read as Alt.
        escaped = key == f"alt+{character}" and await self._press("escape")
        if self._type(character):
            return
        bindings = self.screen.active_bindings
        if escaped or _MODIFIERS.isdisjoint(key.split("+")):
            bound = {key_to_character(name): name for name in bindings}
            key = next((bound[c] for c in keyboard_layouts.readings(character) if c in bound), key)
        screen = self.screen
        if not await self._run_binding(bindings.get(key)) and isinstance(screen, GivesHints):
            screen.hint(keyboard_layouts.why_not(character))

    async def _press(self, key: str) -> bool:
        return await self._run_binding(self.screen.active_bindings.get(key))

    async def _run_binding(self, active: ActiveBinding | None) -> bool:
        if active is None or not active.enabled:
            return False
        if active.node is not self.focused:
            await self.on_input_changed()  # the field's own message may still be on its way
        return await self.run_action(active.binding.action, active.node)

    def _type(self, text: str) -> bool:
        field = self.focused
        if isinstance(field, Input):
            field.replace(text, *field.selection)
        return isinstance(field, Input)
