"""The logistic ambiguity Ā of a selection with one more member. No label is involved.

Exactly, Ā is the members' mean logsumexp less the logsumexp of their mean output.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np

from qbc_plugin.arrays import Floats
from qbc_plugin.decomposition import ambiguity_decomposition
from qbc_pruning.greedy import ChosenMembers
from qbc_pruning.outputs import Outputs

_ROUNDING = 1e-13  # identical members must have no ambiguity at all, since Ē can be 0 too
_FLOAT32_SLACK = 2e-6


class Ambiguity(ABC):
    @abstractmethod
    def with_each(self, chosen: ChosenMembers) -> Floats:
        """Ā with each candidate added or, where that is costly, a ceiling on it."""

    @abstractmethod
    def with_member(self, chosen: ChosenMembers, member: int) -> float:
        """Ā of the selection with ``member`` added."""

    def falls_short(self, chosen: ChosenMembers, member: int, bar: float) -> bool:
        """Whether a quick look, after ``with_each``, shows that Ā to be under ``bar``."""
        return False


def logistic(outputs: Outputs, form: str) -> Ambiguity:
    if form == "exact" or len(outputs.classes) == 1:
        return _OfVotes() if outputs.proba is None else _OfProba(outputs.proba)
    return _TaylorOfVotes(form) if outputs.proba is None else _TaylorOfProba(form)


def mean_logsumexp(output: Floats) -> float:
    """For shape (classes, rows). The values lie in [0, 1], so nothing overflows."""
    return float(np.log(np.exp(output).sum(axis=0)).mean(dtype=float))


def _settle(ambiguity: Floats | float) -> Floats:
    return np.where(np.abs(ambiguity) < _ROUNDING, 0, ambiguity)


class VoteAmbiguity(Ambiguity):
    """On votes, a row's ambiguity depends only on the class that the candidate votes for."""

    _size = 0

    @abstractmethod
    def table(self, chosen: ChosenMembers) -> Floats:
        """Each row's ambiguity after one more vote for each class, shape (classes, rows)."""

    def with_each(self, chosen: ChosenMembers) -> Floats:
        if self._size != chosen.next_size:
            self._size = chosen.next_size
            self._values = _settle(chosen.outputs.mean_at_votes(self.table(chosen)))
        return self._values

    def with_member(self, chosen: ChosenMembers, member: int) -> float:
        return float(self.with_each(chosen)[member])


class _OfVotes(VoteAmbiguity):
    def table(self, chosen: ChosenMembers) -> Floats:
        table = np.exp(chosen.counts / chosen.next_size)
        sums = table.sum(axis=0)
        table *= np.expm1(1 / chosen.next_size)
        table += sums
        np.divide(np.exp(1) + len(table) - 1, table, out=table)
        return np.asarray(np.log(table, out=table))


class _OfProba(Ambiguity):
    """Two matrix products give every candidate a ceiling, so few need their exact value.

    Logsumexp is expanded about the point that an average candidate would lead to. Its Hessian is
    the variance under the softmax, which is at least a known share of that at the full committee.
    """

    def __init__(self, proba: Floats) -> None:
        self.proba, self.centre = proba, proba.mean(axis=0)
        self.softmax = np.exp(self.centre) / np.exp(self.centre).sum(axis=0)
        self.own = cache(lambda member: mean_logsumexp(proba[member].astype(float)))
        self.rough_own = np.array([mean_logsumexp(output) for output in proba])
        self._known: dict[tuple[int, int], float] = {}  # the winner's value is asked for twice
        self.variances = np.array([self._variance(output - self.centre) for output in proba])

    def _variance(self, step: Floats) -> Floats:
        weighed = self.softmax * step
        return np.asarray(np.einsum("kn,kn->n", weighed, step) - weighed.sum(axis=0) ** 2)

    def with_each(self, chosen: ChosenMembers) -> Floats:
        size, n_rows = chosen.next_size, self.proba.shape[2]
        self._rough_total = chosen.total.astype(np.float32)
        softmax = np.exp((self._rough_total + self.centre) / size)
        sums = softmax.sum(axis=0)
        softmax /= sums
        # Every output sums to 1, so the first class need not be read.
        slope = (softmax[1:] - softmax[0]).ravel()
        others = self.proba[:, 1:].reshape(len(self.proba), -1)
        rise = others @ slope - self.centre[1:].ravel() @ slope
        bend = self.variances @ (softmax / self.softmax).min(axis=0) * np.exp(-2 / (3 * size)) / 2
        floors = np.log(sums).mean(dtype=float) + (rise / size + bend / size**2) / n_rows
        return np.asarray(chosen.mean_with_each(self.rough_own) - floors + _FLOAT32_SLACK)

    def with_member(self, chosen: ChosenMembers, member: int) -> float:
        size = chosen.next_size
        if (size, member) not in self._known:
            own = sum(map(self.own, (*chosen.members, member))) / size
            mean = (chosen.total + self.proba[member]) / size
            self._known[size, member] = float(_settle(own - mean_logsumexp(mean)))
        return self._known[size, member]

    def falls_short(self, chosen: ChosenMembers, member: int, bar: float) -> bool:
        mean = (self._rough_total + self.proba[member]) / chosen.next_size  # in single precision
        own = chosen.mean_with_each(self.rough_own)[member]
        return bool(own - mean_logsumexp(mean) + _FLOAT32_SLACK < bar)


def _taylor(outputs: Floats, form: str) -> Floats:
    """The paper's approximation for each row of ``outputs``, shape (rows, members, classes)."""
    return ambiguity_decomposition(outputs, output="proba", method=form).items.ambiguity


@dataclass
class _TaylorOfVotes(VoteAmbiguity):
    form: str

    def table(self, chosen: ChosenMembers) -> Floats:
        # Only the sizes of a row's camps matter, and few such patterns occur: find them by a hash.
        counts, size = chosen.counts.astype(np.intp), chosen.next_size
        keys = np.random.default_rng(0).integers(2**64, size=size + 1, dtype=np.uint64)
        patterns = keys[counts].sum(axis=0) - keys[counts] + keys[counts + 1]
        _, cells, pattern_of = np.unique(patterns, return_index=True, return_inverse=True)
        added, rows = np.unravel_index(cells, counts.shape)
        votes = np.vstack([chosen.outputs.votes[chosen.members][:, rows], added]).T
        one_hot = votes[:, :, None] == np.arange(len(counts))
        return _taylor(one_hot.astype(float), self.form)[pattern_of].reshape(counts.shape)


@dataclass
class _TaylorOfProba(Ambiguity):
    """There is no shortcut here: every candidate's committee is decomposed in full."""

    form: str

    def with_each(self, chosen: ChosenMembers) -> Floats:
        return np.full(chosen.outputs.n_members, np.inf)

    def with_member(self, chosen: ChosenMembers, member: int) -> float:
        proba = np.array([*map(chosen.outputs.output_of, (*chosen.members, member))], float)
        return float(_settle(_taylor(proba.transpose(2, 0, 1), self.form).mean()))
