"""How many rows of the whole file each class or tag has. Every summary takes them from here."""

from collections import Counter
from typing import NamedTuple

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.totals import AMONG_UNLABELLED, Unlabelled
from qbc_labeling.goals.base import Status
from qbc_labeling.goals.find_progress import Finding
from qbc_labeling.ledger.round_votes import load_votes
from qbc_labeling.ledger.states import answers_of_originals, unknown_on_originals
from qbc_labeling.results.latest_round import RoundWithVotes, fresh_round
from qbc_labeling.view import SessionView


class ClassCount(NamedTuple):
    name: str
    labelled: int  # rows that have the label, of their own or through a copy
    total: Estimate | None  # rows in the file; None while random draws are too few to tell
    precision: Estimate | None = None  # these two are of the predictions for unlabelled rows
    recall: Estimate | None = None


def class_counts(view: SessionView) -> list[ClassCount]:
    """In the classes' order. It trains, in memory, if the saved round is missing or old."""
    fresh = fresh_round(view)
    with view.at_one_moment() as still:
        return counts_after(still, fresh)


def counts_after(view: SessionView, fresh: RoundWithVotes | None) -> list[ClassCount]:
    """For a caller that has asked for the `fresh_round` already."""
    classes, states, copies = view.classes(), view.labelled(), view.copies()
    status = view.status(fresh.record if fresh else None)
    labelled = Counter(class_id for state in states for class_id in state.answer or ())
    answered = Counter(state.original for state in states)
    for original, answer in answers_of_originals(states, classes).items():
        labelled.update(dict.fromkeys(answer, copies.get(original, 1) - answered[original]))
    unlabelled = status.items - sum(copies.get(original, 1) for original in answered)
    ids = {stored.name: stored.id for stored in classes.active}
    rest = _estimated(view, fresh, status, ids, unlabelled) if unlabelled else {}
    if not unlabelled:
        unasked = set().union(*unknown_on_originals(states, classes).values())
        rest = {k: Unlabelled(Estimate(0, 0, 0), None, None) for k in {*ids.values()} - unasked}
    return [
        ClassCount(name, labelled[k], Estimate(*(labelled[k] + n for n in more.rows)), *more[1:])
        if (more := rest.get(k))
        else ClassCount(name, labelled[k], None)
        for name, k in ids.items()
    ]


def _estimated(
    view: SessionView, fresh: RoundWithVotes | None, status: Status, ids: dict[str, int], rows: int
) -> dict[int, Unlabelled]:
    if isinstance(status.goal, Finding):  # its rounds estimate the one class that is sought
        return _of_a_search(status.goal, ids, rows, view.classes().answer_type.several)
    latest = fresh or _last_with_votes(view)
    if not (latest and status.accuracy and (sample := latest.audited(view.draws()))):
        return {}
    estimate = AMONG_UNLABELLED[view.settings.answer_type]
    return estimate(sample, [*ids.values()], status.accuracy, rows)


def _of_a_search(
    goal: Finding, ids: dict[str, int], rows: int, tags: bool
) -> dict[int, Unlabelled]:
    if goal.remaining is None or goal.caveat or goal.name not in ids:
        return {}
    left = Estimate(**goal.remaining)
    found = {ids[goal.name]: left}
    if len(ids) == 2 and not tags:
        (other,) = set(ids.values()) - found.keys()
        found[other] = Estimate(rows - left.estimate, rows - left.high, rows - left.low)
    return {class_id: Unlabelled(count, None, None) for class_id, count in found.items()}


def _last_with_votes(view: SessionView) -> RoundWithVotes | None:
    with view.read() as tx:
        if not (kept := tx.rounds.with_votes()):
            return None
        record = next(each for each in tx.rounds.all() if each.id == kept[-1][0])
        return RoundWithVotes(record, load_votes(tx, record.id))
