"""Weights for the survivors, by the criterion that chose them."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

from qbc_plugin.measures import Floats
from qbc_pruning.ambiguity import mean_logsumexp
from qbc_pruning.criteria import LEAST_ERROR
from qbc_pruning.outputs import Outputs

# Ē is only an estimate. Without this pull towards equal weights, weighting costs accuracy.
_PULL = 2.0
_LEAST_AMBIGUITY = 1e-9


def fit_weights(outputs: Outputs, errors: Floats) -> Floats:
    """The weights w, summing to 1, that make log(Ē/Ā) + 2‖w − equal‖² least."""
    count = outputs.n_members
    equal, errors = np.full(count, 1 / count), np.maximum(errors, LEAST_ERROR)
    own = np.array([mean_logsumexp(outputs.output_of(m).astype(float)) for m in range(count)])

    def cost(raw: Floats) -> tuple[float, Floats]:
        weights = raw / raw.sum()
        powers = np.exp(outputs.blend(weights))
        sums = powers.sum(axis=0)
        ambiguity = max(weights @ own - np.log(sums).mean(), 0) + _LEAST_AMBIGUITY
        error, away = weights @ errors, weights - equal
        rise = own - outputs.mean_at_outputs(powers / sums)
        slope = errors / error - rise / ambiguity + 2 * _PULL * away
        value = np.log(error / ambiguity) + _PULL * away @ away
        return value, (slope - slope @ weights) / raw.sum()

    # The lower bound keeps every survivor in the vote, and the sum away from 0.
    found = minimize(cost, equal, jac=True, method="L-BFGS-B", bounds=[(0.01 / count, 1)] * count)
    return np.asarray(found.x / found.x.sum())
