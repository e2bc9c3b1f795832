"""Members' outputs on a set of rows, checked once and laid out for the greedy search."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from qbc_plugin.errors import QbcError

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Outputs:
    votes: Ints  # (members, rows), as positions among the classes
    n_classes: int
    proba: Floats | None = None  # (members, rows, classes)

    @property
    def n_members(self) -> int:
        return len(self.votes)

    @property
    def n_rows(self) -> int:
        return int(self.votes.shape[1])

    @cached_property
    def one_hot(self) -> Any:
        """The votes as a sparse matrix of shape (members, rows × classes)."""
        cells = self.votes + self.n_classes * np.arange(self.n_rows)
        starts = self.n_rows * np.arange(self.n_members + 1)
        shape = (self.n_members, self.n_rows * self.n_classes)
        return sparse.csr_array((np.ones(cells.size), cells.ravel(), starts), shape=shape)

    def mean_at_votes(self, table: Floats) -> Floats:
        """For each member, the mean over rows of ``table[row, its vote]``."""
        return np.asarray(self.one_hot @ table.ravel() / self.n_rows)

    def add_to(self, total: Floats, member: int) -> None:
        """Add a member's output to ``total``, of shape (rows, classes)."""
        if self.proba is None:
            total[np.arange(self.n_rows), self.votes[member]] += 1
        else:
            total += self.proba[member]

    def blend(self, weights: Floats) -> Floats:
        """The weighted sum of the members' outputs, shape (rows, classes)."""
        if self.proba is None:
            return np.asarray(weights @ self.one_hot).reshape(self.n_rows, self.n_classes)
        return np.tensordot(weights.astype(self.proba.dtype), self.proba, axes=1)

    def zeros(self) -> Floats:
        return np.zeros((self.n_rows, self.n_classes))


def read_outputs(outputs: ArrayLike) -> Outputs:
    array = np.asarray(outputs)
    if array.ndim not in (2, 3) or 0 in array.shape:
        raise QbcError(f"Outputs have shape {array.shape}: pass labels or probabilities.")
    if array.ndim == 3:
        proba = np.ascontiguousarray(array.transpose(1, 0, 2))
        return Outputs(proba.argmax(axis=2), proba.shape[2], proba)
    classes, codes = np.unique(array.T, return_inverse=True)
    return Outputs(codes.reshape(array.T.shape), len(classes))
