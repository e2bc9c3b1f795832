"""Where a session stands, from what is saved. Nothing here trains."""

from qbc_labeling.estimates.intervals import Advice
from qbc_labeling.goals.base import Goal, Progress, Status
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import CONFLICTS
from qbc_storage.records import Round
from qbc_storage.store import Transaction


def read_status(tx: Transaction, goal: Goal, latest: Round | None = None) -> Status:
    """``latest`` is a round that was not saved, to use in place of the last saved one."""
    answers, classes = tx.states.answer_counts(), ClassSet(tx).active
    counts = dict.fromkeys((stored.id for stored in classes), 0)
    for answer, count in answers.items():
        for class_id in answer:
            counts[class_id] += count
    latest, labelled = latest or tx.rounds.latest(), sum(answers.values())
    items, any_free = tx.items.count(), tx.states.any_left()
    complete = not (any_free or tx.states.any_left(skipped_too=True))
    advice = Advice("unknown", "" if any_free else "Only skipped items are left.")
    if complete:
        copies = ", or is a copy of one that has" * (labelled < items)
        advice = Advice("stop", f"Every item has a label{copies}.")
    status = Status(
        items=items,
        labelled=labelled,
        complete=complete,
        classes={stored.name: counts[stored.id] for stored in classes},
        skipped=tx.states.count("skipped", True),
        flagged=tx.states.count("flagged", True),
        conflicts=tx.states.count("agreement", *CONFLICTS),
        audited=tx.draws.count_answered(),
        accuracy=None,
        baseline=None,
        labels_since=tx.events.count(["label", "import"], after=latest.revision if latest else 0),
        stale=False,
        advice=advice,
        rounds=latest.id if latest else 0,
        goal=Progress("", complete),
    )
    return goal.judge(tx, latest, status)
