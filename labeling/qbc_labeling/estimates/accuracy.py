"""The share of the unlabelled rows that the committee gets right.

The estimate is the pool's mean calibrated confidence, checked against the audit items' first
answers. Only those items set the interval's width.
"""

import numpy as np

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.pool_means import TRUST, finite_pool_variance
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.model.reliability import Posterior, Prior, reliability
from qbc_plugin.arrays import NO_CLASS

# Confidence is believed unless the audit plainly belies it; the interval is slower to believe.
_ESTIMATE_DOUBT, _INTERVAL_DOUBT = 0.06, 0.3  # in log-odds
_DOUBT_OF_RECHECKING = 12.0
_MOST_LABEL_NOISE = 0.12


def estimate_accuracy(sample: AuditedSample, class_count: int) -> Estimate:
    votes, shares = sample.votes, sample.pool_shares
    curve = _checked(sample, _ESTIMATE_DOUBT).curve()
    estimate = float(shares @ reliability(curve, votes.pool_confidence))
    believed = _checked(sample, _INTERVAL_DOUBT).accuracy_interval(votes.pool_confidence, shares)
    counted = wilson(estimate, 1 / (1 / (TRUST * sample.draws) + finite_pool_variance(sample)))
    low, high = min(believed[0], counted[0]), max(believed[1], counted[1])
    high = max(high, _without_label_noise(high, _possible_label_noise(sample), class_count))
    return Estimate(estimate, *sample.widened(low, high))


def estimate_baseline(sample: AuditedSample, accuracy: float, class_count: int) -> float:
    """The commonest class's share: its right predictions, and its part of the others' errors."""
    votes, shares = sample.votes, sample.pool_shares
    predicted = votes.pool_ranking[:, 0]
    errors = shares * np.maximum(1 - votes.pool_confidence, 1e-6)
    errors = np.minimum(errors * (1 - accuracy) / errors.sum(), shares)
    size = max(predicted.max(), sample.labels.max()) + 1
    known = predicted != NO_CLASS
    right, wrong = (
        np.bincount(predicted[known], w[known], size) for w in (shares - errors, errors)
    )
    # Where the held-out errors belonged, smoothed towards an even spread.
    missed = (votes.predicted != sample.labels) & (votes.predicted != NO_CLASS)
    missed &= sample.labels != NO_CLASS
    into, out_of = (
        np.bincount(c[missed], minlength=size) for c in (sample.labels, votes.predicted)
    )
    others = max(class_count - 1, 1)
    part = (into[:size] + 1) / (missed.sum() - out_of[:size] + others)
    return float(np.clip((right + part * (errors.sum() - wrong)).max(), 1 / (others + 1), 1))


def _checked(sample: AuditedSample, doubt: float) -> Posterior:
    """How far confidence holds on the audit items' first answers."""
    votes = sample.votes
    right = votes.predicted == sample.labels
    # Labels changed to agree with the committee have raised its confidence, audited or not.
    turned = np.average((votes.predicted == votes.labels) & ~right, weights=sample.drawn)
    doubt += _DOUBT_OF_RECHECKING * turned
    prior = Prior(shift=0, slope=1, shift_scale=doubt, slope_scale=doubt / 1.5, degrees=2)
    return Posterior(prior, votes.confidence, right, sample.drawn)


def _possible_label_noise(sample: AuditedSample) -> float:
    """How many answers could be wrong: a wrong one would go against the surest votes too."""
    votes = sample.votes
    sure = (votes.confidence >= np.median(votes.pool_confidence)) & (votes.predicted != NO_CLASS)
    against = int((sure & (votes.predicted != sample.labels)).sum())
    # One standard error above the count, by the score method.
    return min(
        _MOST_LABEL_NOISE, float((against + 0.5 + (against + 0.25) ** 0.5) / max(sure.sum(), 1))
    )


def _without_label_noise(agreement: float, noise: float, class_count: int) -> float:
    """The true accuracy, if that share of the answers went to another class at random."""
    lucky = noise / max(class_count - 1, 1)
    return min(1.0, (agreement - lucky) / (1 - noise - lucky))
