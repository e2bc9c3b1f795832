"""The logistic ambiguity Ā of a selection with one more member. No label is involved.

Exactly, Ā is the members' mean logsumexp less the logsumexp of their mean output.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from qbc_plugin.decomposition import ambiguity_decomposition
from qbc_plugin.measures import Floats
from qbc_pruning.greedy import Selection
from qbc_pruning.outputs import Outputs

_ROUNDING = 1e-13  # identical members must have no ambiguity at all, since Ē can be 0 too
_FLOAT32_SLACK = 2e-6


class Ambiguity(ABC):
    @abstractmethod
    def with_each(self, selection: Selection) -> Floats:
        """Ā with each candidate added or, where that is costly, a ceiling on it."""

    @abstractmethod
    def with_member(self, selection: Selection, member: int) -> float:
        """Ā of the selection with ``member`` added."""

    def falls_short(self, selection: Selection, member: int, bar: float) -> bool:
        """Whether a quick look proves that ``with_member`` is below ``bar``."""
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


class Tabled(Ambiguity):
    """On votes, a row's ambiguity depends only on the class that the candidate votes for."""

    _size = 0

    @abstractmethod
    def table(self, selection: Selection) -> Floats:
        """Each row's ambiguity after one more vote for each class, shape (classes, rows)."""

    def with_each(self, selection: Selection) -> Floats:
        if self._size != selection.next_size:
            self._size = selection.next_size
            self._values = _settle(selection.outputs.mean_at_votes(self.table(selection)))
        return self._values

    def with_member(self, selection: Selection, member: int) -> float:
        return float(self.with_each(selection)[member])


class _OfVotes(Tabled):
    def table(self, selection: Selection) -> Floats:
        table = np.exp(selection.counts / selection.next_size)
        sums = table.sum(axis=0)
        table *= np.expm1(1 / selection.next_size)
        table += sums
        np.divide(np.e + len(table) - 1, table, out=table)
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

    def with_each(self, selection: Selection) -> Floats:
        size, n_rows = selection.next_size, self.proba.shape[2]
        self._total = selection.total.astype(np.float32)
        softmax = np.exp((self._total + self.centre) / size)
        sums = softmax.sum(axis=0)
        softmax /= sums
        # Every output sums to 1, so the first class need not be read.
        slope = (softmax[1:] - softmax[0]).ravel()
        others = self.proba[:, 1:].reshape(len(self.proba), -1)
        rise = others @ slope - self.centre[1:].ravel() @ slope
        bend = self.variances @ (softmax / self.softmax).min(axis=0) * np.exp(-2 / (3 * size)) / 2
        floors = np.log(sums).mean(dtype=float) + (rise / size + bend / size**2) / n_rows
        return np.asarray(selection.mean_with_each(self.rough_own) - floors + _FLOAT32_SLACK)

    def with_member(self, selection: Selection, member: int) -> float:
        size = selection.next_size
        if (size, member) not in self._known:
            own = sum(map(self.own, (*selection.members, member))) / size
            mean = (selection.total + self.proba[member]) / size
            self._known[size, member] = float(_settle(own - mean_logsumexp(mean)))
        return self._known[size, member]

    def falls_short(self, selection: Selection, member: int, bar: float) -> bool:
        mean = (self._total + self.proba[member]) / selection.next_size  # in single precision
        own = selection.mean_with_each(self.rough_own)[member]
        return bool(own - mean_logsumexp(mean) + _FLOAT32_SLACK < bar)


def _taylor(outputs: Floats, form: str) -> Floats:
    """The paper's approximation for each row of ``outputs``, shape (rows, members, classes)."""
    return ambiguity_decomposition(outputs, output="proba", method=form).items.ambiguity


class _TaylorOfVotes(Tabled):
    def __init__(self, form: str) -> None:
        self.form = form

    def table(self, selection: Selection) -> Floats:
        # Only the sizes of a row's camps matter, and few such patterns occur: find them by a hash.
        counts, size = selection.counts.astype(np.intp), selection.next_size
        keys = np.random.default_rng(0).integers(2**64, size=size + 1, dtype=np.uint64)
        patterns = keys[counts].sum(axis=0) - keys[counts] + keys[counts + 1]
        _, cells, pattern_of = np.unique(patterns, return_index=True, return_inverse=True)
        added, rows = np.unravel_index(cells, counts.shape)
        votes = np.vstack([selection.outputs.votes[selection.members][:, rows], added]).T
        one_hot = votes[:, :, None] == np.arange(len(counts))
        return _taylor(one_hot.astype(float), self.form)[pattern_of].reshape(counts.shape)


class _TaylorOfProba(Ambiguity):
    """There is no shortcut here: every candidate's committee is decomposed in full."""

    def __init__(self, form: str) -> None:
        self.form = form

    def with_each(self, selection: Selection) -> Floats:
        return np.full(selection.outputs.n_members, np.inf)

    def with_member(self, selection: Selection, member: int) -> float:
        proba = np.array([*map(selection.outputs.output_of, (*selection.members, member))], float)
        return float(_settle(_taylor(proba.transpose(2, 0, 1), self.form).mean()))
