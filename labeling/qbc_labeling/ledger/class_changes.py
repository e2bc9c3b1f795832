"""Changes to the classes, each saved as an event that holds what it needs to be undone."""

from typing import Any

from qbc_labeling.ledger.classes import ClassSet, create_classes, storable
from qbc_labeling.ledger.states import refresh_states
from qbc_plugin.errors import QbcError
from qbc_storage.records import Event, StoredClass
from qbc_storage.store import Transaction

# The changes after which a round's votes speak of other classes than today's.
REGROUPING = ("add_class", "merge_class", "remove_class")
CLASS_CHANGES = (*REGROUPING, "rename_class", "describe_class")


def add_class(tx: Transaction, annotator: str | None, name: str, description: str = "") -> None:
    (new,) = create_classes(tx, [(name, description)])
    # Undoing it frees the key, so that a mistyped class costs none.
    detail = {"before": {"removed": True, "key": None}, "after": {"removed": False, "key": new.key}}
    tx.events.append(Event("add_class", annotator, answer=(new.id,), detail=detail))


def rename_class(tx: Transaction, annotator: str, name: str, new_name: str) -> None:
    classes = ClassSet(tx)
    old = classes.get(name)
    _change(tx, annotator, "rename_class", old, name=classes.checked_name(new_name, old.id))


def describe_class(tx: Transaction, annotator: str, name: str, description: str) -> None:
    text = storable(description.strip(), "A description")
    _change(tx, annotator, "describe_class", ClassSet(tx).get(name), description=text)


def merge_class(tx: Transaction, annotator: str, name: str, into: str) -> None:
    classes = ClassSet(tx)
    merged, kept = classes.get(name), classes.get(into)
    if merged == kept:
        raise QbcError(f"{kept.name!r} cannot be merged into itself; name another class.")
    _change(tx, annotator, "merge_class", merged, merged_into=kept.id)


def remove_class(tx: Transaction, annotator: str, name: str) -> None:
    _change(tx, annotator, "remove_class", ClassSet(tx).get(name), removed=True)


def replay_class_change(tx: Transaction, event: Event, *, undo: bool) -> None:
    """Undo or redo a change, unless what others have done since depends on it."""
    classes = ClassSet(tx)
    old = classes.by_id[changed_class(event)]
    values = dict(event.detail["before" if undo else "after"])
    if event.kind == "add_class" and undo and tx.events.items_of(_with_merged(classes, old.id)):
        raise QbcError(f"Others have used the class {old.name!r}; remove or merge it instead.")
    if any(values.get("key", "") == other.key for other in classes.by_id.values()):
        values["key"] = None
    new = old._replace(**values)
    if new.active:
        classes.checked_name(new.name, new.id)
    if values.get("merged_into") is not None and classes.current(new.merged_into) in (None, old.id):
        raise QbcError(f"The class that {old.name!r} was merged into is gone; merge it anew.")
    _apply(tx, event.kind, old.id, values)


def changed_class(event: Event) -> int:
    (class_id,) = event.answer or ()
    return class_id


def names_ever(tx: Transaction) -> dict[str, int | None]:
    """Each name that a class has had, and the class that it stands for today."""
    classes = ClassSet(tx)
    renames = tx.events.find(["rename_class"], live=True)
    names = {
        event.detail["before"]["name"]: classes.current(changed_class(event)) for event in renames
    }
    for stored in sorted(classes.by_id.values(), key=lambda stored: stored.active):
        if stored.key is not None or not stored.removed or tx.events.items_of([stored.id]):
            names.pop(stored.name, None)  # so that today's names come last, and win
            names[stored.name] = classes.current(stored.id)
    return names


def regrouped_since(tx: Transaction, revision: int) -> bool:
    """Whether the classes or the pool have changed so that earlier rounds speak of others."""
    return tx.events.last_change((*REGROUPING, "set_columns", "undo_add")) > revision


def _change(tx: Transaction, annotator: str, kind: str, old: StoredClass, **values: Any) -> None:
    detail = {"before": {field: getattr(old, field) for field in values}, "after": values}
    tx.events.append(Event(kind, annotator, answer=(old.id,), detail=detail))
    _apply(tx, kind, old.id, values)


def _apply(tx: Transaction, kind: str, class_id: int, values: dict[str, Any]) -> None:
    tx.classes.update(class_id, **values)
    if kind in REGROUPING:
        refresh_states(tx, tx.events.items_of(_with_merged(ClassSet(tx), class_id)))


def _with_merged(classes: ClassSet, class_id: int) -> list[int]:
    """A class, and all that were merged into it."""
    family = [class_id]
    for member in family:
        family += [c.id for c in classes.by_id.values() if c.merged_into == member]
    return family
