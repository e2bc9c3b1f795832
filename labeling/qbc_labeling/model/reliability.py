"""How often a prediction is right, given how sure it claims to be."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from qbc_labeling.model.views import Array

_KNOTS = np.linspace(-5, 9, 29)  # claims, as log-odds
_TAIL = 4  # the prior's degrees of freedom: so few that evidence can overrule it
# The held-out votes of chosen items are biased, so they never outweigh a large audit.
_OTHER_WORTH, _OTHERS_WORTH = 0.5, 100


class Prior(NamedTuple):
    """For the line ``log-odds of being right = shift + slope · log-odds claimed``."""

    shift: float
    slope: float
    shift_scale: float
    slope_scale: float


def fit_reliability(claims: Array, right: Array, drawn: Array, prior: Prior) -> Array:
    """The mean of the posterior over such lines, as a rising curve for `reliability`.

    Args:
        claims: held-out probabilities of the predicted class, shape (n,).
        right: whether each prediction was right.
        drawn: what each item counts for as a random draw; 0 for one that was chosen.
        prior: what to believe with no evidence.
    """
    shifts, slopes, chances, log_right, log_wrong = _lines()
    other = min(_OTHER_WORTH, _OTHERS_WORTH / max(int((drawn == 0).sum()), 1))
    weights = np.where(drawn > 0, drawn, other)
    distance = ((shifts - prior.shift) / prior.shift_scale) ** 2
    distance += ((slopes - prior.slope) / prior.slope_scale) ** 2
    log_posterior = -(_TAIL + 2) / 2 * np.log1p(distance / _TAIL)
    log_posterior += log_right @ _on_knots(claims, weights * right)
    log_posterior += log_wrong @ _on_knots(claims, weights * ~right)
    posterior = np.exp(log_posterior - log_posterior.max())
    return np.asarray(posterior @ chances / posterior.sum())


def reliability(curve: Array, claims: Array) -> Array:
    """The chance that each prediction is right."""
    return np.asarray(np.interp(_log_odds(claims), _KNOTS, curve))


@cache
def _lines() -> tuple[Array, ...]:
    """A grid of lines, which unlike a solver cannot fail on few or one-sided labels."""
    grid = np.meshgrid(np.linspace(-5, 5, 101), np.linspace(0, 3, 31))
    shifts, slopes = (axis.ravel() for axis in grid)
    odds = shifts[:, None] + slopes[:, None] * _KNOTS
    log_right, log_wrong = -np.logaddexp(0, -odds), -np.logaddexp(0, odds)
    return shifts, slopes, np.exp(log_right), log_right, log_wrong


def _on_knots(claims: Array, weights: Array) -> Array:
    """Each weight, shared between the two knots around its claim."""
    place = np.interp(_log_odds(claims), _KNOTS, np.arange(len(_KNOTS)))
    below = np.minimum(place.astype(int), len(_KNOTS) - 2)
    part = place - below
    both = np.concatenate([weights * (1 - part), weights * part])
    return np.bincount(np.concatenate([below, below + 1]), both, len(_KNOTS))


def _log_odds(claims: Array) -> Array:
    clipped = np.clip(np.asarray(claims, dtype=float), 1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))
