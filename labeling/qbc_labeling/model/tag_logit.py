"""A logistic regression over all pairs of a row and a tag, with a few weights and normal priors.

scikit-learn's cannot centre its prior away from 0, which is what makes this one work from the
first label. Each input is an array that broadcasts to (rows, tags).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from qbc_labeling.model.views import Array, sample_of

_MOST_PAIRS = 50_000  # a few weights need no more
_NEWTON_STEPS = 12
_LONGEST_STEP, _SHORTEST_STEP = 4.0, 0.05  # in log-odds
_SURE = 1e-6


def fit_logit(
    inputs: Sequence[Array], present: Array, priors: Sequence[tuple[float, float]]
) -> Array:
    """``present`` is 1, 0, or negative where unknown. A prior is a mean and a deviation."""
    pairs = np.flatnonzero(present >= 0)
    pairs = pairs[sample_of(len(pairs), _MOST_PAIRS)]
    table = np.array([np.broadcast_to(x, present.shape).ravel()[pairs] for x in inputs], float)
    truth, (mean, deviation) = present.ravel()[pairs], np.array(priors, float).T
    weights, precision = mean.copy(), deviation**-2
    for _ in range(_NEWTON_STEPS):
        chances = expit(weights @ table)
        slope = table @ (chances - truth) + precision * (weights - mean)
        curvature = (table * (chances * (1 - chances))) @ table.T + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        length = np.abs(step @ table).max(initial=0)
        weights -= step / max(1, length / _LONGEST_STEP)
        if length < _SHORTEST_STEP:
            break
    return np.asarray(weights)


def logit_chances(weights: Array, inputs: Sequence[Array]) -> Array:
    odds = sum(weight * x for weight, x in zip(weights.tolist(), inputs, strict=True))
    return np.asarray(expit(odds).clip(_SURE, 1 - _SURE))
