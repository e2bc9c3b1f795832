"""The greedy search that every method shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.arrays import Floats, Ints
from qbc_pruning.outputs import Outputs

_TIE = 1e-12  # scores this close differ only by the order in which rows were added up


class ChosenMembers:
    """The members chosen so far, and their running totals, of shape (classes, rows)."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.members: list[int] = []
        self.counts = np.zeros(outputs.shape)
        self.total = self.counts if outputs.proba is None else np.zeros(outputs.shape)

    @property
    def next_size(self) -> int:
        return len(self.members) + 1

    def mean_with_each(self, values: Floats) -> Floats:
        """For each candidate, the mean of a per-member figure over the enlarged selection."""
        return np.asarray((values[self.members].sum() + values) / self.next_size)

    def add(self, member: int) -> None:
        self.members.append(member)
        self.counts[self.outputs.votes[member], np.arange(self.outputs.shape[1])] += 1
        if self.outputs.proba is not None:
            self.total += self.outputs.proba[member]


class Criterion(ABC):
    """How good the selection would be with one more member. Higher is better."""

    @abstractmethod
    def with_each(self, chosen: ChosenMembers) -> Floats:
        """Every candidate's score or, where that is costly, a ceiling on it."""

    def exactly(self, chosen: ChosenMembers, member: int, ceiling: float, bar: float) -> float:
        """One candidate's score. If that is under ``bar``, any such number will do."""
        return ceiling


def greedy(
    chosen: ChosenMembers, criterion: Criterion, errors: Floats, last: NDArray[np.bool_]
) -> Iterator[int]:
    """Yield the best candidate, add it to ``chosen``, and so on until none is left.

    A tie goes to the least error, then to the first. Members marked ``last`` wait for the others.
    """
    ranked = np.argsort(errors, kind="stable")
    for left in ranked[~last[ranked]], ranked[last[ranked]]:
        while len(left):
            member = _best(chosen, criterion, left)
            yield member
            chosen.add(member)
            left = left[left != member]


def _best(chosen: ChosenMembers, criterion: Criterion, candidates: Ints) -> int:
    """Score the candidates from the highest ceiling down, until no other can win."""
    ceilings = criterion.with_each(chosen)[candidates]
    scores, best = np.full(len(candidates), -np.inf), -np.inf
    for place in np.argsort(-ceilings, kind="stable"):
        if ceilings[place] < best - _TIE:
            break
        scores[place] = criterion.exactly(chosen, candidates[place], ceilings[place], best - _TIE)
        best = max(best, scores[place])
    return int(candidates[np.argmax(scores >= best - _TIE)])
