"""One person's time at a session: the items that they are handed, and their answers."""

import math
import operator
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from qbc_labeling.goals import goal_of
from qbc_labeling.goals.base import Status
from qbc_labeling.ledger import history
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.history import Action, Person
from qbc_labeling.ledger.items import Item, check_row, make_items
from qbc_labeling.loop.asking import likely_next, make_way_for_audit, next_item
from qbc_labeling.loop.status import read_status
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.location import ServerLocation
from qbc_storage.records import Ask, Event, StoredClass
from qbc_storage.store import Store, Transaction


class Sight(NamedTuple):
    """All that a screen shows, as it was at one moment."""

    status: Status
    classes: list[StoredClass]
    item: Item | None


class Sitting:
    def __init__(self, store: Store, view: SessionView, name: str, lease_seconds: float) -> None:
        self.id, self.lease_seconds = uuid4().hex, lease_seconds
        self._store, self._view, self._name = store, view, name
        self._audits_wanted = 0
        self._audited: set[int] = set()
        self._holds_items = False
        self._own_events: set[int] = set()
        self._passed_over: set[int] = set()
        with store.read() as tx:
            self._opened_at = tx.events.revision()

    def begin(self) -> None:
        if self._on_server:
            self.keep_alive()

    def keep_alive(self) -> None:
        with self._store.write() as tx:
            if self._on_server:  # where nothing else shows that the session is open
                tx.locks.take(f"open {self.id}", self.id, self.lease_seconds)
            if self._holds_items:
                tx.leases.renew(self._name, self.lease_seconds)

    def end(self) -> None:
        if self._holds_items or self._on_server:
            # Free the item for others now. Where that fails, the lease runs out by itself.
            with suppress(QbcError), self._store.write() as tx:
                tx.locks.release(self.id)
                if self._holds_items:
                    tx.leases.renew(self._name, 0)
        self._holds_items = False

    def next(self) -> Item | None:
        with self._store.write() as tx:
            return self._next(tx, self._audited)

    def record(
        self,
        kind: str,
        item: Item | int,
        label: Any = None,
        seconds: float | None = None,
        **fields: Any,
    ) -> None:
        if item is None:
            raise QbcError("There is no item to answer: next() gives None when none is left.")
        if seconds is not None and not 0 <= seconds < math.inf:
            raise QbcError(f"An answer cannot take {seconds} seconds; pass 0 or more, or None.")
        with self._store.write() as tx:
            event = self._save(tx, kind, item, label, seconds=seconds, **fields)
        self._remember(event)

    def answer(self, item: Item, label: Any, *, suggested: bool = False) -> Sight:
        """Label an item, or skip it for None, and take the next, all in one transaction."""
        kind = "skip" if label is None else "label"
        with self._store.write() as tx:
            event = self._save(tx, kind, item, label, suggested=suggested)
            sight = Sight(*self._figures(tx), self._next(tx, self._audited_with(event)))
        self._remember(event)
        return sight

    def take(self) -> Sight:
        """The figures, and the next item."""
        with self._store.write() as tx:
            return Sight(*self._figures(tx), self._next(tx, self._audited))

    def look(self, item: Item | None) -> Sight:
        """The figures, and an item as it is now."""
        with self._store.read() as tx:
            if item is not None:
                check_row(tx, item.row)
                asks = [Ask(item.row, "manual")]
                (item,) = make_items(tx, asks, self._view.settings, self._name)
            return Sight(*self._figures(tx), item)

    def upcoming(self) -> list[Item]:
        """The items that may come after the next answer. None is drawn or leased by this."""
        with self._store.read() as tx:
            asks = likely_next(tx, self._view.settings)
            return make_items(tx, asks, self._view.settings, self._name)

    def step(self, step: Callable[[Transaction, Person, set[int]], Action | None]) -> Action | None:
        """Undo or redo. A step that is refused is passed over the next time."""
        self._holds_items = True
        try:
            with self._store.write() as tx:
                return step(tx, self._person, self._passed_over)
        except history.StepRefusedError as refusal:
            self._passed_over.add(refusal.event_id)
            raise

    def audit(self, count: int) -> None:
        if count < 0:
            raise QbcError(f"The number of audit items must be 0 or more, not {count}.")
        self._audits_wanted, self._audited = count, set()
        if count:
            with self._store.write() as tx:
                make_way_for_audit(tx, self._person)

    @property
    def _person(self) -> Person:
        return Person(self._name, self.lease_seconds)

    @property
    def _on_server(self) -> bool:
        return isinstance(self._store.location, ServerLocation)

    def _next(self, tx: Transaction, audited: set[int]) -> Item | None:
        self._holds_items = True
        owed = len(audited) < self._audits_wanted
        return next_item(tx, self._person, self._view.settings, audit_only=owed)

    def _figures(self, tx: Transaction) -> tuple[Status, list[StoredClass]]:
        return read_status(tx, goal_of(self._view.settings)), ClassSet(tx).active

    def _save(
        self, tx: Transaction, kind: str, item: Item | int, label: Any, **fields: Any
    ) -> Event:
        row = item.row if isinstance(item, Item) else operator.index(item)
        check_row(tx, row)
        event = Event(kind, self._name, row, **fields)
        if kind in ("label", "settle"):
            event = event._replace(answer=ClassSet(tx).parse(label))
        if kind in ("label", "skip"):
            event = _with_reason(event, item, tx.leases.held_by(self._name))
            if isinstance(item, Item) and item.label is None:
                history.refuse_if_answered(tx, event, self._opened_at, self._own_events)
        return event._replace(id=history.record(tx, event))

    def _remember(self, event: Event) -> None:
        """Only once it is committed, since otherwise another's event may get its id."""
        self._own_events.add(event.id)
        self._audited = self._audited_with(event)

    def _audited_with(self, event: Event) -> set[int]:
        counts = event.reason == "audit" and len(self._audited) < self._audits_wanted
        return self._audited | {event.item_id or 0} if counts else self._audited


def _with_reason(event: Event, item: Item | int, held: list[Ask]) -> Event:
    """Add why the item was asked and how long the answer took. An undo asks it again the same."""
    ask = next((ask for ask in held if ask.item_id == event.item_id), None)
    if isinstance(item, Item):
        if event.seconds is None:
            event = event._replace(seconds=time.monotonic() - item.handed_out)
        if ask is None or ask.reason != item.reason:
            return event._replace(reason=item.reason, score=item.score)
    if ask is None:
        return event._replace(reason="manual")
    return event._replace(reason=ask.reason, score=ask.score, detail=ask.ranking or None)
