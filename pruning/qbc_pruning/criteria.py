"""What each method looks for in the next member, and in the survivors' weights.

Error-ambiguity pruning is from Jiang, Liu, Fu and Wu (2017), and the others are their baselines.
All but EAP_Log judge the members by their votes. ``truth`` is each row's class as a one-hot column,
shape (classes, rows), and is all zero for a class that no member knows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from qbc_plugin.arrays import Floats
from qbc_pruning.ambiguity import Ambiguity, VoteAmbiguity, mean_logsumexp
from qbc_pruning.greedy import ChosenMembers, Criterion
from qbc_pruning.outputs import Outputs

_LEAST_ERROR = 1e-9  # among members with no error, ambiguity alone decides
_TARGET_MARGIN = 0.075
# Ē is only an estimate. Without this pull towards equal weights, weighting costs accuracy.
_PULL = 2.0
_LEAST_AMBIGUITY = 1e-9


@dataclass
class ErrorAmbiguity(Criterion):
    """The least Ē/Ā, compared as the largest Ā/Ē, since Ā can be zero or negative."""

    ambiguity: Ambiguity
    errors: Floats

    def with_each(self, chosen: ChosenMembers) -> Floats:
        if not chosen.members:
            return -self.errors  # one member has no ambiguity
        return self.ambiguity.with_each(chosen) / self._mean_errors(chosen)

    def exactly(self, chosen: ChosenMembers, member: int, ceiling: float, bar: float) -> float:
        if not chosen.members:
            return ceiling
        error = float(self._mean_errors(chosen)[member])
        if bar > -np.inf and self.ambiguity.falls_short(chosen, member, bar * error):
            return -np.inf
        return self.ambiguity.with_member(chosen, member) / error

    def _mean_errors(self, chosen: ChosenMembers) -> Floats:
        return np.maximum(chosen.mean_with_each(self.errors), _LEAST_ERROR)


@dataclass
class ZeroOneAmbiguity(VoteAmbiguity):
    """The members' mean error less their vote's error."""

    truth: Floats

    def table(self, chosen: ChosenMembers) -> Floats:
        right = (chosen.counts * self.truth).sum(axis=0) + self.truth
        return np.asarray(_credit_after_vote(chosen, self.truth) - right / chosen.next_size)


@dataclass
class Baseline(Criterion):
    """A method that scores every candidate at once, from the labels."""

    score: Callable[[ChosenMembers, Floats], Floats]
    truth: Floats

    def with_each(self, chosen: ChosenMembers) -> Floats:
        return chosen.outputs.mean_at_votes(self.score(chosen, self.truth))


class BaggingOrder(Criterion):
    """The members as they come."""

    def with_each(self, chosen: ChosenMembers) -> Floats:
        return -np.arange(chosen.outputs.n_members, dtype=float)


def _complementarity(chosen: ChosenMembers, truth: Floats) -> Floats:
    """Right most often where the selection is wrong."""
    leaders = chosen.counts == chosen.counts.max(axis=0)
    return np.asarray(truth * (1 - (leaders * truth).sum(axis=0) / leaders.sum(axis=0)))


def _margin_distance(chosen: ChosenMembers, truth: Floats) -> Floats:
    """Margins nearest to a small constant on every row.

    The margins are divided by the full count of members. Divided by the selection's size they
    would start far above the target, and the worst members would be chosen to bring them down.
    """
    right = (chosen.counts * truth).sum(axis=0) + truth
    margins = (2 * right - chosen.next_size) / chosen.outputs.n_members
    return np.asarray(-((margins - _TARGET_MARGIN) ** 2))


def _credit_after_vote(chosen: ChosenMembers, truth: Floats) -> Floats:
    """1 less each row's 0-1 loss after one more vote for each class. Tied classes share it."""
    counts = chosen.counts
    top, raised = counts.max(axis=0), counts + 1
    tied = np.where(raised > top, 1, (counts == top).sum(axis=0) + (raised == top))
    right = (counts * truth).sum(axis=0) + truth
    return np.asarray((right == np.maximum(top, raised)) / tied)


BASELINES = {
    "reduce_error": _credit_after_vote,
    "complementarity": _complementarity,
    "margin_distance": _margin_distance,
}


def fit_weights(outputs: Outputs, errors: Floats) -> Floats:
    """The survivors' weights w, summing to 1, that make log(Ē/Ā) + 2‖w − equal‖² least."""
    count = outputs.n_members
    equal, errors = np.full(count, 1 / count), np.maximum(errors, _LEAST_ERROR)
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
