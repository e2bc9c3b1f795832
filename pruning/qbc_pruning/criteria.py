"""What each method looks for in the next member.

Error-ambiguity pruning is from Jiang, Liu, Fu and Wu (2017), and the others are their baselines.
All but EAP_Log judge the members by their votes. ``truth`` is each row's class as a one-hot column,
shape (classes, rows), and is all zero for a class that no member knows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qbc_plugin.measures import Floats
from qbc_pruning.ambiguity import Ambiguity, Tabled
from qbc_pruning.greedy import Criterion, Selection

LEAST_ERROR = 1e-9  # among members with no error, ambiguity alone decides
_TARGET_MARGIN = 0.075


@dataclass
class ErrorAmbiguity(Criterion):
    """The least Ē/Ā, compared as the largest Ā/Ē, since Ā can be zero or negative."""

    ambiguity: Ambiguity
    errors: Floats

    def with_each(self, selection: Selection) -> Floats:
        if not selection.members:
            return -self.errors  # one member has no ambiguity
        return self.ambiguity.with_each(selection) / self._mean_errors(selection)

    def exactly(self, selection: Selection, member: int, ceiling: float, bar: float) -> float:
        if not selection.members:
            return ceiling
        error = float(self._mean_errors(selection)[member])
        if bar > -np.inf and self.ambiguity.falls_short(selection, member, bar * error):
            return -np.inf
        return self.ambiguity.with_member(selection, member) / error

    def _mean_errors(self, selection: Selection) -> Floats:
        return np.maximum(selection.mean_with_each(self.errors), LEAST_ERROR)


@dataclass
class ZeroOneAmbiguity(Tabled):
    """The members' mean error less their vote's error."""

    truth: Floats

    def table(self, selection: Selection) -> Floats:
        right = (selection.counts * self.truth).sum(axis=0) + self.truth
        return np.asarray(_credit_after_vote(selection, self.truth) - right / selection.next_size)


@dataclass
class ReduceError(Criterion):
    """The least error of the enlarged vote."""

    truth: Floats

    def with_each(self, selection: Selection) -> Floats:
        return selection.outputs.mean_at_votes(_credit_after_vote(selection, self.truth))


@dataclass
class Complementarity(Criterion):
    """Right most often where the selection is wrong."""

    truth: Floats

    def with_each(self, selection: Selection) -> Floats:
        leaders = selection.counts == selection.counts.max(axis=0)
        credit = (leaders * self.truth).sum(axis=0) / leaders.sum(axis=0)
        return selection.outputs.mean_at_votes(self.truth * (1 - credit))


@dataclass
class MarginDistance(Criterion):
    """Margins nearest to a small constant on every row.

    The margins are divided by the full count of members. Divided by the selection's size they
    would start far above the target, and the worst members would be chosen to bring them down.
    """

    truth: Floats

    def with_each(self, selection: Selection) -> Floats:
        right = (selection.counts * self.truth).sum(axis=0) + self.truth
        margins = (2 * right - selection.next_size) / selection.outputs.n_members
        return -selection.outputs.mean_at_votes((margins - _TARGET_MARGIN) ** 2)


class BaggingOrder(Criterion):
    """The members as they come."""

    def with_each(self, selection: Selection) -> Floats:
        return -np.arange(selection.outputs.n_members, dtype=float)


def _credit_after_vote(selection: Selection, truth: Floats) -> Floats:
    """1 less each row's 0-1 loss after one more vote for each class. Tied classes share it."""
    counts = selection.counts
    top, raised = counts.max(axis=0), counts + 1
    tied = np.where(raised > top, 1, (counts == top).sum(axis=0) + (raised == top))
    right = (counts * truth).sum(axis=0) + truth
    return np.asarray((right == np.maximum(top, raised)) / tied)
