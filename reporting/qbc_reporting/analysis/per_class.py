"""Results by class, and by the committee's confidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc
from scipy.stats import rankdata

from qbc_labeling.estimates.confusion import cross_table, pool_confusion, positions
from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_plugin.arrays import Floats
from qbc_reporting.analysis.intervals import shifted_to
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.session_data import SessionData
from qbc_reporting.findings import ClassFigures, Confusion, Threshold

THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_SMALLEST_STEP = 0.01  # in coverage
# In standard errors. The same votes chose the members, so coin tosses reach 3 now and then.
_CLEAR = 4
_FEWEST_CONFUSED, _BY_CHANCE = 5, 0.1

_ByClass = Sequence[Estimate | None]


def class_results(
    data: SessionData, sample: RoundSample | None
) -> tuple[list[ClassFigures], list[Confusion]]:
    ids, names = np.array([*data.classes], int), [*data.classes.values()]
    overview = data.overview
    seen: Floats = np.zeros((0, 0))
    if sample:
        labels, predicted = positions(ids, sample.labels), positions(ids, sample.votes.predicted)
        seen = cross_table(labels, predicted, len(ids))
    matrix = seen
    precision: _ByClass = [count.precision for count in data.counts]
    recall: _ByClass = [count.recall for count in data.counts]
    if sample and sample.audited and overview.accuracy and overview.unlabelled:
        matrix = pool_confusion(sample.audited, ids, overview.accuracy, overview.unlabelled)
    elif sample:
        precision, recall = (_shares(matrix.diagonal(), matrix.sum(axis)) for axis in (0, 1))
    figures = [
        ClassFigures(name, data.labelled[class_id], precision[k], recall[k], data.counts[k].total)
        for k, (class_id, name) in enumerate(data.classes.items())
    ]
    cells = np.argwhere((matrix >= 0.05) | (seen > 0)).tolist()
    return figures, [
        Confusion(names[i], names[j], float(matrix[i, j]), int(seen[i, j])) for i, j in cells
    ]


def most_confused(confusion: Sequence[Confusion]) -> tuple[str, str] | None:
    """The two classes that most errors fall between, if the labels single out the same two.

    Which is taken for which is left open. The labelled errors lie on both sides of the boundary
    that they shaped, so they say little of the side on which the other errors lie.
    """
    estimated: dict[tuple[str, str], float] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for cell in confusion:
        if cell.label != cell.predicted:
            pair = min(cell.label, cell.predicted), max(cell.label, cell.predicted)
            estimated[pair] = estimated.get(pair, 0) + cell.rows
            seen[pair] += cell.labelled
    if not estimated:
        return None
    worst = max(estimated, key=estimated.__getitem__)
    count, rival = seen.pop(worst), max(seen.values(), default=0)
    clear = count >= _FEWEST_CONFUSED and bdtrc(count - 1, count + rival, 0.5) <= _BY_CHANCE
    return worst if clear else None


def thresholds(sample: RoundSample, accuracy: Estimate, guess: float | None) -> list[Threshold]:
    """What accepting only the predictions of at least some confidence would give.

    There is only the level "any" until confidence is seen to mean something: even on coin tosses
    some predictions are surer than others. ``guess`` is the accuracy of guessing, if it is known.
    """
    found = [Threshold(0.0, 1.0, accuracy)]
    if guess is None or sample.audited is None:
        guess = np.unique(sample.labels, return_counts=True)[1].max() / len(sample.labels)
    if accuracy.low <= guess and not _surer_votes_are_better(sample):
        return found
    for least in THRESHOLDS:
        level = _on_pool(sample, least, found) if sample.audited else _on_labels(sample, least)
        if level and _SMALLEST_STEP <= level.coverage <= found[-1].coverage - _SMALLEST_STEP:
            found.append(level)
    return found


def _surer_votes_are_better(sample: RoundSample) -> bool:
    right = sample.right(sample.votes.predicted)[sample.held_out]
    margin = sample.votes.margin[sample.held_out]
    if not (np.ptp(right) and np.ptp(margin)):
        return False
    return bool(np.corrcoef(rankdata(margin), right)[0, 1] * len(right) ** 0.5 > _CLEAR)


def _on_labels(sample: RoundSample, least: float) -> Threshold | None:
    coverage = float(np.mean(sample.votes.confidence[sample.held_out] >= least))
    return Threshold(least, coverage, _accuracy_above(sample, least)) if coverage else None


def _on_pool(sample: RoundSample, least: float, lower: Sequence[Threshold]) -> Threshold | None:
    """The errors are shared among the rows by the committee's doubt, so the figures rise in step.

    The interval is that of the held-out votes of such confidence. Few of those are audit items, so
    neither end may fall below that of a ``lower`` threshold.
    """
    assert sample.audited is not None
    assert sample.accuracy is not None
    votes = sample.votes
    kept, copies = votes.pool_confidence >= least, votes.pool_copies
    if not kept.any():
        return None
    pool = replace(votes, pool_margin=votes.pool_margin[kept], pool_copies=copies[kept])
    seen = _accuracy_above(replace(sample, audited=replace(sample.audited, votes=pool)), least)
    coverage = float(np.average(kept, weights=copies))
    if seen is None:
        return Threshold(least, coverage, None)
    doubt = 1.000001 - votes.pool_confidence
    ratio = np.average(doubt[kept], weights=copies[kept]) / np.average(doubt, weights=copies)
    estimate, low, high = shifted_to(seen, float(1 - (1 - sample.accuracy.estimate) * ratio))
    below = [level.accuracy for level in lower if level.accuracy]
    low = max(min(low, seen.low), *(figure.low for figure in below))
    high = max(high, seen.high, *(figure.high for figure in below))
    return Threshold(least, coverage, Estimate(estimate, low, high))


def _accuracy_above(sample: RoundSample, least: float) -> Estimate | None:
    right = sample.right(sample.votes.predicted)
    return sample.mean(np.where(sample.votes.confidence >= least, right, np.nan))


def _shares(parts: Floats, wholes: Floats) -> _ByClass:
    return [
        Estimate(part / whole, *wilson(part / whole, whole)) if whole else None
        for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True)
    ]
