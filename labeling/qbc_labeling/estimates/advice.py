"""Whether more labels still help: would twice as many add two points of accuracy?"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qbc_labeling.estimates.intervals import Advice
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.ledger.round_votes import Votes, load_votes
from qbc_storage.records import Round
from qbc_storage.store import Transaction

_STOP_BELOW, _RESUME_ABOVE = 0.0135, 0.022  # apart, so that the advice does not flicker
_EARLY_LABELS = 50  # early on, a committee can rest on too simple a rule, so it must be stiller
_RECENT = 0.8  # rounds with this share of today's labels are averaged
_HALFWAY = 0.65  # the most labels, as a share of today's, that the halfway round may have had
_FEWEST_COMPARED = 50
_FEWEST_LABELS, _FEWEST_DRAWS = 40, 4
_FEWEST_EXAMPLES, _PATIENCE = 4, 300  # a class may truly be rarer, so the wait has an end
_MOST_UNKNOWN = 0.25
_LOPSIDED, _LEAD = 0.9, 0.03
_NEAR_GUESSING = 0.85  # the share of the errors of guessing that is left; it changes only the words


def halfway_votes(tx: Transaction, labels: int) -> Votes | None:
    """The kept votes of the round that had nearest to half of ``labels``."""
    early = [kept for kept in tx.rounds.with_votes() if kept[1] <= _HALFWAY * labels]
    if not early:
        return None
    return load_votes(tx, min(reversed(early), key=lambda kept: abs(kept[1] - labels / 2))[0])


def expected_gain(accuracy: float, last: float | None) -> float:
    """What doubling the labels may add: less than the ``last`` doubling, and than the errors."""
    error = 1 - accuracy
    last = error if last is None else last
    return error * last / (error + last) if last else 0.0


def advise(
    classes: int,
    fewest: int,
    rare_class_may_be_missed: Callable[[], bool],
    sample: AuditedSample,
    figures: dict[str, Any],
    earlier: Sequence[Round],
) -> Advice:
    """The rarest class has ``fewest`` examples. ``figures`` hold accuracy, baseline and gain."""
    labels = len(sample.votes.items)
    if not fewest:
        return Advice("go_on", "A class has no example yet: go on.")
    if labels < _FEWEST_LABELS or sample.draws < _FEWEST_DRAWS:
        return Advice("unknown", "Too early to tell: go on.")
    if sample.unknown > _MOST_UNKNOWN:
        return Advice("unknown", "Many rows are new or skipped: go on.")
    lopsided = figures["baseline"] >= _LOPSIDED
    if lopsided and rare_class_may_be_missed():
        return Advice("go_on", "A rare class may be mostly missed: press * or pass --find.")
    recent = [r.figures for r in earlier if r.labels >= _RECENT * labels and "gain" in r.figures]
    stopped = bool(recent) and recent[-1]["advice"]["state"] == "stop"
    gain = float(np.mean([each["gain"] for each in (*recent, figures)]))
    if gain >= (_RESUME_ABOVE if stopped else _STOP_BELOW * labels / (labels + _EARLY_LABELS)):
        return _go_on(figures["accuracy"]["estimate"], figures["baseline"])
    if fewest < _FEWEST_EXAMPLES and labels < max(_PATIENCE, 10 * classes):
        return Advice("go_on", "A class has few examples: go on.")
    return _stop(figures["accuracy"]["estimate"], figures["baseline"])


def may_be_mostly_missed(sample: AuditedSample, least_accuracy: float) -> bool:
    """Whether the errors could outnumber the rows labelled or predicted as the rarer classes."""
    votes = sample.votes
    predicted = votes.pool_ranking[:, 0]
    commonest = np.bincount(predicted, votes.pool_copies).argmax()
    # A large pool is seen through a sample, so compare shares of the unlabelled rows.
    rare = np.average(predicted != commonest, weights=votes.pool_copies)
    rare += np.sum(votes.labels != commonest) / sample.population
    return bool(1 - least_accuracy > rare)


def _go_on(accuracy: float, baseline: float) -> Advice:
    """Predictions also keep changing when there is nothing to learn, which looks like a gain."""
    if 1 - accuracy > _NEAR_GUESSING * (1 - baseline):
        return Advice("go_on", "Not clearly better than guessing: more labels may not help.")
    return Advice("go_on", "More labels should still help: go on.")


def _stop(accuracy: float, baseline: float) -> Advice:
    if baseline >= _LOPSIDED:
        return Advice("stop", "Accuracy has levelled off: go on only for rare classes.")
    if accuracy < baseline + _LEAD:
        return Advice("stop", "Hardly better than guessing, and more labels add little.")
    return Advice("stop", "More labels add little: you can stop.")


def gain_since(halfway: Votes, votes: Votes) -> float | None:
    """The accuracy gained on the rows that were unlabelled halfway.

    A changed prediction is worth its margin, so that swaps between classes that overlap anyway
    count for little. An item labelled since is judged by its answer.
    """
    _, now, then = np.intersect1d(votes.pool, halfway.pool, return_indices=True)
    # Rounds see a large pool through samples, and two of those may barely overlap.
    if len(now) < min(_FEWEST_COMPARED, len(votes.pool)):
        return None
    changed = votes.pool_ranking[now, 0] != halfway.pool_ranking[then, 0]
    gained = votes.pool_copies[now] @ (changed * votes.pool_margin[now])
    rows = votes.pool_copies[now].sum()
    _, now, then = np.intersect1d(votes.items, halfway.pool, return_indices=True)
    labels = votes.labels[now]
    mended = np.sum(votes.predicted[now] == labels) - np.sum(
        halfway.pool_ranking[then, 0] == labels
    )
    return float((gained + max(mended, 0)) / (rows + len(now)))
