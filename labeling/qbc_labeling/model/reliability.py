"""How often a prediction is right, given how sure it claims to be."""

from functools import cache
from typing import NamedTuple

import numpy as np

from qbc_labeling.model.views import Array

_KNOTS = np.linspace(-5, 9, 29)  # claims, as log-odds


class Prior(NamedTuple):
    """Student's t for the line ``log-odds of being right = shift + slope · log-odds claimed``."""

    shift: float
    slope: float
    shift_scale: float
    slope_scale: float
    degrees: float  # the fewer, the sooner plain evidence overrules it


class Posterior:
    """Which lines fit some held-out predictions.

    Args:
        claims: each prediction's probability for its class, shape (n,).
        right: whether each was right.
        weights: what each counts for.
    """

    def __init__(self, prior: Prior, claims: Array, right: Array, weights: Array) -> None:
        shifts, slopes, self._chances, log_right, log_wrong = _lines()
        distance = ((shifts - prior.shift) / prior.shift_scale) ** 2
        distance += ((slopes - prior.slope) / prior.slope_scale) ** 2
        log_belief = -(prior.degrees + 2) / 2 * np.log1p(distance / prior.degrees)
        log_belief += log_right @ _on_knots(claims, weights * right)
        log_belief += log_wrong @ _on_knots(claims, weights * ~right)
        belief = np.exp(log_belief - log_belief.max())
        self._belief = belief / belief.sum()

    def curve(self) -> Array:
        """The mean line, as a rising curve for `reliability`."""
        return np.asarray(self._belief @ self._chances)

    def accuracy_interval(self, claims: Array, shares: Array) -> tuple[float, float]:
        """The central 95% of beliefs about the share of these predictions that are right."""
        low, high = self.accuracies(claims, shares, np.array([0.025, 0.975])).tolist()
        return low, high

    def accuracies(self, claims: Array, shares: Array, levels: Array) -> Array:
        """Those quantiles of the same beliefs."""
        by_line = self._chances @ _on_knots(claims, shares)
        return np.asarray(np.quantile(by_line, levels, weights=self._belief, method="inverted_cdf"))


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
