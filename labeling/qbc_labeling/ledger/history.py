"""Saving what a person does to an item, and taking it back."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from qbc_labeling.ledger.class_changes import CLASS_CHANGES, replay_class_change
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import add_event, refresh_states
from qbc_labeling.ledger.voters import VOTER_CHANGES
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask, Event
from qbc_storage.store import Transaction

_ANSWERS = ("label", "skip")
_UNDOABLE = (*_ANSWERS, "settle", "flag", "note", *CLASS_CHANGES, *VOTER_CHANGES)


@dataclass(frozen=True)
class Person:
    name: str
    lease_seconds: float


@dataclass(frozen=True)
class Action:
    """What was undone or redone."""

    kind: str  # that of the event, such as label, note, merge_class or add_voter
    row: int | None
    class_name: Any  # for an answer with tags, their list


class AlreadyAnsweredError(QbcError):
    """Another screen under the same name has labelled the item since it was handed out."""


class StepRefusedError(QbcError):
    """An undo or a redo that later work depends on. Nothing was changed."""

    def __init__(self, message: str, event_id: int = 0) -> None:
        super().__init__(message)
        self.event_id = event_id


def record(tx: Transaction, event: Event) -> int:
    """Save an event on an item, with all that follows from it. Returns its id."""
    event = add_event(tx, event)
    _take_effect(tx, event)
    return event.id


def refuse_if_answered(tx: Transaction, event: Event, since: int, own: Collection[int]) -> None:
    """``own`` are the events of this sitting, which began at the revision ``since``."""
    assert event.item_id is not None
    for earlier in reversed(tx.events.live_on([event.item_id])):
        if (earlier.kind, earlier.annotator) == ("label", event.annotator):
            name = ClassSet(tx).label(earlier.answer)
            if name is None or earlier.id <= since or earlier.id in own:
                return
            raise AlreadyAnsweredError(
                f"That item has been labelled {name} in another window under your name, and the "
                "label stands; give each window its own name to label side by side."
            )


def undo(tx: Transaction, person: Person, passed_over: Collection[int]) -> Action | None:
    last = tx.events.find(_UNDOABLE, annotator=person.name, live=True, last=len(passed_over) + 1)
    event = next((event for event in reversed(last) if event.id not in passed_over), None)
    if event is None:
        return None
    is_immediate = tx.events.find(annotator=person.name, last=1) == [event]
    _mark(tx, event, undone=True)
    if event.item_id is None:
        _replay(tx, event, undo=True)
        return _action(tx, event)
    refresh_states(tx, [event.item_id])
    if is_immediate:
        tx.draws.reopen(event.id)
    if event.kind in _ANSWERS:
        # Offer it again. If it turns out to need no answer, the next request drops it.
        original = tx.items.originals([event.item_id])[event.item_id]
        holder = tx.leases.live().get(original, person.name)
        if holder == person.name:
            ask = Ask(original, event.reason or "manual", event.score, tuple(event.detail or ()))
            tx.leases.push(person.name, ask, person.lease_seconds)
    return _action(tx, event)


def redo(tx: Transaction, person: Person, passed_over: Collection[int]) -> Action | None:
    """Bring back the last thing undone, unless the person has done something new since."""
    newest = tx.events.find(_UNDOABLE, annotator=person.name, last=1)
    undos = tx.events.find(["undo"], annotator=person.name, after=newest[0].id) if newest else []
    target_ids = [entry.target_id or 0 for entry in reversed(undos)]
    target_ids = [target for target in target_ids if target not in passed_over]
    targets = tx.events.get(target_ids)
    event = next((targets[i] for i in target_ids if targets[i].undone), None)
    if event is None:
        return None
    _mark(tx, event, undone=False)
    if event.item_id is None:
        _replay(tx, event, undo=False)
    else:
        refresh_states(tx, [event.item_id])
        _take_effect(tx, event)
    return _action(tx, event)


def _replay(tx: Transaction, event: Event, *, undo: bool) -> None:
    try:
        if event.kind in CLASS_CHANGES:  # the voters are read from their events alone
            replay_class_change(tx, event, undo=undo)
    except QbcError as error:
        again = f"{'Undo' if undo else 'Redo'} again to pass over this step."
        raise StepRefusedError(f"{error} {again}", event.id) from None


def _mark(tx: Transaction, event: Event, *, undone: bool) -> None:
    tx.events.set_undone(event.id, undone)
    kind = "undo" if undone else "redo"
    tx.events.append(Event(kind, event.annotator, event.item_id, target_id=event.id))


def _action(tx: Transaction, event: Event) -> Action:
    return Action(event.kind, event.item_id, ClassSet(tx).subject_of(event))


def _take_effect(tx: Transaction, event: Event) -> None:
    assert event.item_id is not None
    assert event.annotator is not None
    if event.kind in _ANSWERS:
        original = tx.items.originals([event.item_id])[event.item_id]
        tx.leases.release(event.annotator, original)
        if event.kind == "label" and not event.suggested and event.reason != "overlap":
            tx.draws.answer(original, event.id)
