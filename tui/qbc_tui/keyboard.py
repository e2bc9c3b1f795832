"""An app in which every key is dealt with before the next is looked at.

Textual passes a key from queue to queue, so a later one can overtake it, or reach a screen that an
earlier key has just covered. Here a key goes straight to its action, and the action is awaited.
"""

from collections.abc import Awaitable
from typing import Any

from textual import events
from textual.app import App
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from qbc_labeling.display import visible

_REACTION_SECONDS = 0.5  # a key that comes sooner was pressed before the news was read
_BURST_SECONDS = 0.25
_QUIT_KEYS = ("ctrl+c", "ctrl+q")


class OrderedApp(App[None]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._opening: list[Awaitable[None]] = []
        self._deaf_until = 0.0

    def open(self, screen: Screen[None]) -> None:
        """Show a screen. Keys wait until it is ready for them."""
        self._opening.append(self.push_screen(screen))

    def drop_typed_ahead(self) -> None:
        """Ignore keys until there is a pause: they were meant for items that did not come."""
        self._deaf_until = Message().time + _REACTION_SECONDS

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            while self._opening:
                await self._opening.pop()
            if self.screen_stack and self.return_code is None:
                await self._take(event)
        else:
            await super().on_event(event)

    async def _take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self._type(visible(" ".join(event.text.splitlines()), one_line=True))
        elif event.key in _QUIT_KEYS:
            self.exit()
        elif event.time < self._deaf_until and event.key != "q":
            self._deaf_until = max(self._deaf_until, event.time + _BURST_SECONDS)
        elif not (event.is_printable and self._type(event.character or "")):
            # Escape and a letter that arrive together, as over a slow link, are read as Alt.
            hasty = event.key == f"alt+{event.character}" and await self._press("escape")
            await self._press(event.key.removeprefix("alt+") if hasty else event.key)

    async def _press(self, key: str) -> bool:
        active = self.screen.active_bindings.get(key)
        if active is None or not active.enabled:
            return False
        return await self.run_action(active.binding.action, active.node)

    def _type(self, text: str) -> bool:
        field = self.focused
        if isinstance(field, Input):
            field.replace(text, *field.selection)
        return isinstance(field, Input)
