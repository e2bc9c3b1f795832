"""Which classes the unlabelled rows' errors fall between, and the class totals that follow.

The predictions are known, and the audit gives the number of errors. What is left is to share the
errors among the pairs of classes. The committee's own doubts on the pool are a Dirichlet prior for
that, and the held-out errors, weighted to the pool, are the evidence.
"""

from typing import NamedTuple

import numpy as np

from qbc_labeling.estimates.intervals import Estimate, Z
from qbc_labeling.estimates.pool_means import pool_weights
from qbc_labeling.estimates.sample import AuditedSample
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

_DRAWS = 1000
_PRIOR_ERRORS, _PRIOR_PER_CLASS = 4, 3  # what the committee's doubts count for, in errors seen
_HELD_OUT_WEIGHT = 0.5  # held-out errors are no independent draws from the pool's


class PoolClasses(NamedTuple):
    """Classes are positions. Each list has an entry for each."""

    precision: list[Estimate | None]
    recall: list[Estimate | None]
    rows: list[Estimate]


def pool_confusion(sample: AuditedSample, classes: Ints, accuracy: Estimate, rows: int) -> Floats:
    """The ``rows`` unlabelled rows, by (label, prediction). The round scored all, or a sample."""
    seen = _weighed_errors(sample, classes)
    return _matrix(seen, _predicted(sample, classes, rows), rows * (1 - accuracy.estimate))


def pool_classes(
    sample: AuditedSample, classes: Ints, accuracy: Estimate, rows: int
) -> PoolClasses:
    """What follows from `pool_confusion` for each class, with intervals."""
    votes, rng = sample.votes, np.random.default_rng(0)
    seen, predicted = _weighed_errors(sample, classes), _predicted(sample, classes, rows)
    matrix = _matrix(seen, predicted, rows * (1 - accuracy.estimate))
    hits = matrix.diagonal()
    false, missed = matrix.sum(axis=0) - hits, matrix.sum(axis=1) - hits

    # Draw each class's false alarms and misses, as shares of a drawn number of errors.
    scale = _HELD_OUT_WEIGHT * seen.sum() / max(false.sum(), 1e-9)
    parts = scale * np.array([false, missed, np.maximum(false.sum() - false - missed, 0)])
    drawn = rng.gamma(parts + 1e-3, size=(_DRAWS, *parts.shape))
    errors = rows * (1 - _draws_around(accuracy, rng))[:, None, None]
    drawn = rng.poisson(errors * drawn / np.maximum(drawn.sum(axis=1, keepdims=True), 1e-300))
    drawn_predicted = np.broadcast_to(predicted, (_DRAWS, len(classes)))
    if votes.pool_copies.sum() < 0.9 * rows:
        scored = len(votes.pool)
        drawn_predicted = rows * rng.binomial(scored, drawn_predicted / rows) / scored
    drawn_hits = np.maximum(drawn_predicted - drawn[:, 0], 0)
    drawn_rows = np.minimum(drawn_hits + drawn[:, 1], rows)
    return PoolClasses(
        _ratios(hits, predicted, drawn_hits, drawn_predicted),
        _ratios(hits, hits + missed, drawn_hits, drawn_rows),
        [_estimate(*pair) for pair in zip(hits + missed, drawn_rows.T, strict=True)],
    )


def positions(classes: Ints, ids: Ints) -> Ints:
    """Class ids as positions in ``classes``, or NO_CLASS."""
    lookup = np.full(2 + max(classes.max(initial=0), ids.max(initial=0)), NO_CLASS)
    lookup[classes] = np.arange(len(classes))
    return np.asarray(lookup[ids])


def cross_table(labels: Ints, predicted: Ints, count: int, weights: Floats | None = None) -> Floats:
    """Shape (label, prediction), from positions. Pairs with NO_CLASS are left out."""
    known = (labels != NO_CLASS) & (predicted != NO_CLASS)
    each = np.ones(len(labels)) if weights is None else weights
    cells = np.bincount((labels * count + predicted)[known], each[known], count**2)
    return cells.reshape(count, count).astype(float)


def _predicted(sample: AuditedSample, classes: Ints, rows: int) -> Floats:
    top = positions(classes, sample.votes.pool_ranking[:, 0])
    known = top != NO_CLASS
    shares = np.bincount(top[known], sample.votes.pool_copies[known], len(classes))
    return np.asarray(rows * shares / max(shares.sum(), 1))


def _weighed_errors(sample: AuditedSample, classes: Ints) -> Floats:
    """The Dirichlet posterior's counts, by (label, prediction)."""
    expected = _expected_errors(sample, positions(classes, sample.votes.pool_ranking), len(classes))
    prior = _PRIOR_ERRORS + _PRIOR_PER_CLASS * len(classes)
    return prior * expected + _errors_seen(sample, classes)


def _expected_errors(sample: AuditedSample, ranking: Ints, count: int) -> Floats:
    """Where the committee itself expects its errors, as shares."""
    doubt = sample.votes.pool_copies * (1.001 - sample.votes.pool_confidence)
    top, table = ranking[:, 0], np.zeros((count, count))
    # The label is the r-th runner-up with a chance that falls as 1/r. Any may come after those.
    chances = 1 / np.arange(1, count)
    for chance, runner_up in zip(chances, ranking.T[1:], strict=False):
        table += chance * cross_table(runner_up, top, count, doubt)
    unranked = chances[ranking.shape[1] - 1 :].sum() + 0.05
    table += unranked / count * cross_table(top, top, count, doubt).diagonal()
    np.fill_diagonal(table, 0)
    return np.asarray(table / max(table.sum(), 1e-300))


def _errors_seen(sample: AuditedSample, classes: Ints) -> Floats:
    """The held-out errors, scaled to the number of equally weighted ones that they are worth."""
    wrong = (sample.votes.predicted != sample.labels) & (sample.labels != NO_CLASS)
    weights = pool_weights(sample) * wrong
    weights = weights * weights.sum() / max(weights @ weights, 1e-300)
    labels, predicted = (positions(classes, ids) for ids in (sample.labels, sample.votes.predicted))
    return cross_table(labels, predicted, len(classes), weights)


def _matrix(seen: Floats, predicted: Floats, errors: float) -> Floats:
    """Share the errors out. No class has more false alarms than predictions."""
    columns = np.maximum(seen.sum(axis=0), 1e-300)
    false = np.zeros(len(predicted))
    for _ in range(len(predicted)):
        room = columns * (false < predicted)
        if errors - false.sum() < 1e-9 or not room.any():
            break
        false = np.minimum(false + (errors - false.sum()) * room / room.sum(), predicted)
    return np.asarray(seen / columns * false + np.diag(predicted - false))


def _draws_around(figure: Estimate, rng: np.random.Generator) -> Floats:
    """Draws whose median and 95% range are the figure's."""
    z = rng.standard_normal(_DRAWS) / Z
    reach = np.where(z < 0, figure.estimate - figure.low, figure.high - figure.estimate)
    return np.asarray(np.clip(figure.estimate + z * reach, 0, 1))


def _ratios(
    part: Floats, whole: Floats, drawn_part: Floats, drawn_whole: Floats
) -> list[Estimate | None]:
    drawn = drawn_part / np.maximum(drawn_whole, 1e-9)
    return [
        _estimate(part[k] / whole[k], drawn[:, k]) if whole[k] >= 0.5 else None
        for k in range(len(part))
    ]


def _estimate(value: float, draws: Floats) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Estimate(float(value), min(low, float(value)), max(high, float(value)))
