"""Where a session stands, from what is saved. Nothing here trains."""

from qbc_labeling.estimates.intervals import Advice
from qbc_labeling.estimates.voter_figures import VoterFigures
from qbc_labeling.goals.base import Goal, Progress, Status, last_incomplete
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import CONFLICTS
from qbc_storage.records import Round
from qbc_storage.store import Transaction

_LABELS = ("label", "import")


def read_status(tx: Transaction, goal: Goal, latest: Round | None = None) -> Status:
    """``latest`` is a round that was not saved, to use in place of the last saved one."""
    classes, items, labelled = ClassSet(tx), tx.items.count(), tx.counts.labelled()
    too_old = last_incomplete(goal, classes)
    incomplete = tx.queue.rows_answered_by(too_old) if too_old else 0
    any_free, complete = tx.counts.closed_rows() < items, tx.counts.covered_rows() == items
    labels_since = tx.counts.since_round(_LABELS)
    if latest:
        labels_since = tx.events.count(_LABELS, after=latest.revision)
    latest = latest or tx.rounds.latest()
    advice = Advice("unknown", "" if any_free else "Only skipped items are left.")
    if complete:
        copies = ", or is a copy of one that has" * (labelled < items)
        advice = Advice("stop", f"Every item has a label{copies}.")
    status = Status(
        items=items,
        labelled=labelled,
        complete=complete,
        classes={stored.name: tx.counts.of_class(stored.id) for stored in classes.active},
        skipped=tx.counts.states("skipped", True),
        flagged=tx.counts.states("flagged", True),
        conflicts=tx.counts.states("agreement", *CONFLICTS),
        audited=tx.draws.count_answered(),
        accuracy=None,
        baseline=None,
        labels_since=labels_since,
        stale=False,
        advice=advice,
        rounds=latest.id if latest else 0,
        goal=Progress("", complete),
        answered=tx.counts.states("source", "human"),
        voters=_voters(latest, items, complete),
        measure=classes.answer_type.measure,
        incomplete=incomplete,
    )
    return goal.judge(tx, latest, status)


def _voters(latest: Round | None, items: int, complete: bool) -> list[VoterFigures]:
    """An estimate is withheld once the rows that it spoke of have changed."""
    saved = VoterFigures.saved(latest.figures) if latest else []
    regrown = latest is not None and latest.item_count != items
    return [
        voter._replace(accuracy=None, wrong=None, changed=None)
        if regrown or (complete and voter.wrong)
        else voter
        for voter in saved
    ]
