"""Saving what a person does to an item, and taking it back."""

from dataclasses import dataclass

from qbc_labeling.asking import Person
from qbc_labeling.class_changes import CLASS_CHANGES, replay_class_change
from qbc_labeling.classes import ClassSet
from qbc_labeling.items import check_row
from qbc_labeling.states import refresh_states
from qbc_storage.records import Ask, Event
from qbc_storage.store import Transaction

_ANSWERS = ("label", "skip")
_UNDOABLE = (*_ANSWERS, "settle", "flag", "note", *CLASS_CHANGES)


@dataclass(frozen=True)
class Action:
    """What was undone or redone."""

    kind: str  # label, skip, settle, flag, note, or add_, rename_, describe_, merge_, remove_class
    row: int | None
    class_name: str | None


def record(tx: Transaction, event: Event) -> None:
    """Save an event on an item, with all that follows from it."""
    assert event.item_id is not None
    check_row(tx, event.item_id)
    _take_effect(tx, event._replace(id=tx.events.append(event)))


def undo(tx: Transaction, person: Person) -> Action | None:
    standing = tx.events.find(_UNDOABLE, annotator=person.name, live=True, last=1)
    if not standing:
        return None
    (event,) = standing
    is_immediate = tx.events.find(annotator=person.name, last=1) == standing
    action = _mark(tx, event, undone=True)
    if event.item_id is None:
        replay_class_change(tx, event, undo=True)
        return action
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
    return action


def redo(tx: Transaction, person: Person) -> Action | None:
    """Bring back the last thing undone, unless the person has done something new since."""
    newest = tx.events.find(_UNDOABLE, annotator=person.name, last=1)
    undos = tx.events.find(["undo"], annotator=person.name, after=newest[0].id) if newest else []
    target_ids = [entry.target_id or 0 for entry in reversed(undos)]
    targets = tx.events.get(target_ids)
    event = next((targets[i] for i in target_ids if targets[i].undone), None)
    if event is None:
        return None
    action = _mark(tx, event, undone=False)
    if event.item_id is None:
        replay_class_change(tx, event, undo=False)
    else:
        _take_effect(tx, event)
    return action


def _mark(tx: Transaction, event: Event, *, undone: bool) -> Action:
    tx.events.set_undone(event.id, undone)
    kind = "undo" if undone else "redo"
    tx.events.append(Event(kind, event.annotator, event.item_id, target_id=event.id))
    name = None if event.class_id is None else ClassSet(tx).by_id[event.class_id].name
    return Action(event.kind, event.item_id, name)


def _take_effect(tx: Transaction, event: Event) -> None:
    assert event.item_id is not None
    assert event.annotator is not None
    refresh_states(tx, [event.item_id])
    if event.kind in _ANSWERS:
        original = tx.items.originals([event.item_id])[event.item_id]
        tx.leases.release(event.annotator, original)
        if event.kind == "label" and not event.suggested and event.reason != "overlap":
            tx.draws.answer(original, event.id)
