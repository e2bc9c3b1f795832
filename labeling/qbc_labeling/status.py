"""Where a session stands, from what is saved. Nothing here trains."""

from dataclasses import dataclass
from typing import NamedTuple

from qbc_labeling.class_changes import REGROUPING
from qbc_labeling.classes import ClassSet
from qbc_labeling.states import CONFLICTS
from qbc_storage.records import Round
from qbc_storage.store import Transaction


class Accuracy(NamedTuple):
    """The share of unlabelled rows that the committee gets right, with a 95% interval."""

    estimate: float
    low: float
    high: float


class Advice(NamedTuple):
    state: str  # "unknown", "go_on" or "stop"
    text: str


@dataclass(frozen=True)
class Status:
    items: int  # rows imported
    labelled: int  # rows with a human or imported label of their own
    complete: bool  # every row has a label, its own or a copy's
    classes: dict[str, int]
    skipped: int
    flagged: int
    conflicts: int
    audited: int
    accuracy: Accuracy | None
    baseline: float | None  # what guessing the commonest class would score
    labels_since: int  # how many labels old the accuracy and the advice are
    stale: bool  # rows or classes have changed since the figure, or classes since most audit items
    advice: Advice
    rounds: int


def read_status(tx: Transaction, latest: Round | None = None) -> Status:
    """``latest`` is a round that was not saved, to use in place of the last saved one."""
    counts = tx.states.class_counts()
    classes = {stored.name: counts.get(stored.id, 0) for stored in ClassSet(tx).active}
    labelled = sum(counts.values())
    latest = latest or tx.rounds.latest()
    figures = latest.figures if latest else {}
    accuracy = figures.get("accuracy")
    audited = tx.draws.count_answered()
    stale = bool(accuracy and latest and _is_stale(tx, latest, audited))
    items, complete = tx.items.count(), not tx.states.any_left(skipped_too=True)
    if complete:
        copies = ", or is a copy of one that has" * (labelled < items)
        advice = Advice("stop", f"Every item has a label{copies}.")
    elif not tx.states.any_left():
        advice = Advice("unknown", "Only skipped items are left.")
    else:
        advice = _advice(figures.get("advice"), classes, stale)
    return Status(
        items=items,
        labelled=labelled,
        complete=complete,
        classes=classes,
        skipped=tx.states.count("skipped", True),
        flagged=tx.states.count("flagged", True),
        conflicts=tx.states.count("agreement", *CONFLICTS),
        audited=audited,
        accuracy=Accuracy(*(accuracy[name] for name in Accuracy._fields)) if accuracy else None,
        baseline=figures.get("baseline"),
        labels_since=_labels_since(tx, latest),
        stale=stale,
        advice=advice,
        rounds=latest.id if latest else 0,
    )


def regrouped_since(tx: Transaction, revision: int) -> bool:
    """Whether a class has been added, merged or removed, or such a change undone or redone."""
    if tx.events.count(REGROUPING, after=revision):
        return True
    replays = tx.events.find(["undo", "redo"], after=revision)
    targets = tx.events.get(event.target_id or 0 for event in replays if event.item_id is None)
    return any(event.kind in REGROUPING for event in targets.values())


def _labels_since(tx: Transaction, latest: Round | None) -> int:
    return tx.events.count(["label", "import"], after=latest.revision if latest else 0)


def _is_stale(tx: Transaction, latest: Round, audited: int) -> bool:
    if latest.item_count != tx.items.count() or regrouped_since(tx, latest.revision):
        return True
    # An audit answer given before a class existed could not choose it.
    added = tx.events.find(["add_class"], live=True, last=1)
    return bool(added) and 2 * tx.draws.count_answered(after=added[0].id) < audited


def _advice(saved: dict[str, str] | None, classes: dict[str, int], stale: bool) -> Advice:
    missing = [name for name, count in classes.items() if not count]
    if missing and any(classes.values()):
        more = f" and {len(missing) - 3} more" if missing[3:] else ""
        return Advice("go_on", f"No example yet of {', '.join(missing[:3])}{more}: go on.")
    if stale:
        return Advice("go_on", "The figure is out of date: go on.")
    if saved is None:
        return Advice("unknown", "Too early to tell: go on.")
    return Advice(saved["state"], saved["text"])
