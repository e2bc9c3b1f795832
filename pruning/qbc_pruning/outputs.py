"""Members' outputs on a set of rows, checked once and laid out for the greedy search.

Rows run along the last axis, since NumPy is slow along a short one.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from qbc_plugin.arrays import Floats, Ints
from qbc_plugin.errors import QbcError

NO_ROWS = "There are no rows to prune on. Pass rows like those that the committee will classify."


@dataclass(frozen=True)
class Outputs:
    classes: NDArray[Any]
    votes: Ints  # (members, rows), as positions in ``classes``
    proba: Floats | None = None  # (members, classes, rows); None where it would repeat the votes
    n_tags: int = 1  # the rows for each item, which lie together; each tag has the classes 0 and 1

    @classmethod
    def of_votes(cls, classes: NDArray[Any], votes: Ints) -> Outputs:
        return cls(classes, np.ascontiguousarray(votes, np.min_scalar_type(len(classes))))

    @classmethod
    def of_proba(cls, classes: NDArray[Any], proba: Floats) -> Outputs:
        """Takes ``proba`` over, and may change it."""
        sums = proba.sum(axis=1, keepdims=True)
        drift = np.maximum(sums.max(axis=(1, 2)) - 1, 1 - sums.min(axis=(1, 2)))
        sound = (proba.min(axis=(1, 2)) >= 0) & (drift < 0.01)
        if not sound.all():
            raise QbcError(
                f"Member {sound.argmin()} gives values that are not probabilities: each row must "
                "sum to 1, with nothing negative or missing. Mend them, or prune on labels."
            )
        if drift.max() > 1e-6:  # rounded by someone, as in a file
            proba /= sums
        votes = top_class(proba)
        certain = all(np.count_nonzero(member) == member.shape[1] for member in proba)
        return cls(classes, votes, None if certain else proba)

    @property
    def n_members(self) -> int:
        return len(self.votes)

    @property
    def shape(self) -> tuple[int, int]:
        """(classes, rows): the shape of one member's output."""
        return len(self.classes), self.votes.shape[1]

    @cached_property
    def _first_cells(self) -> Ints:
        """Where the first member's votes fall in a flattened (classes, rows) table."""
        n_rows = self.shape[1]
        return np.asarray(self.votes[0].astype(np.intp) * n_rows + np.arange(n_rows))

    @cached_property
    def _dissent(self) -> Any:
        """The votes unlike the first member's, which are few: shape (members, classes × rows)."""
        n_classes, n_rows = self.shape
        rows = [(votes != self.votes[0]).nonzero()[0] for votes in self.votes]
        pairs = zip(self.votes, rows, strict=True)
        cells = np.concatenate([votes[at].astype(np.intp) * n_rows + at for votes, at in pairs])
        starts = np.cumsum([0, *map(len, rows)])
        shape = (self.n_members, n_classes * n_rows)
        return sparse.csr_array((np.ones(len(cells)), cells, starts), shape=shape)

    def mean_at_votes(self, table: Floats) -> Floats:
        """For each member, the mean over rows of ``table[its vote, row]``: one matrix product."""
        first = table.take(self._first_cells)
        return np.asarray((first.sum() + self._dissent @ (table - first).ravel()) / len(first))

    def mean_at_outputs(self, table: Floats) -> Floats:
        """The same, with each class counted by the member's output for it."""
        if self.proba is None:
            return self.mean_at_votes(table)
        return np.asarray(np.einsum("mkn,kn->m", self.proba, table) / self.shape[1])

    def output_of(self, member: int) -> Floats:
        """One member's output, shape (classes, rows). A vote is a column with a single 1."""
        if self.proba is None:
            return np.asarray(self.votes[member] == np.arange(self.shape[0])[:, None], np.float32)
        return np.asarray(self.proba[member])

    def blend(self, weights: Floats) -> Floats:
        """The weighted mean of the members' outputs, shape (classes, rows)."""
        weights = weights / weights.max()  # equal weights add up without rounding, so ties stay
        if self.proba is None:
            total = (weights @ self._dissent).reshape(self.shape)
            total.put(self._first_cells, weights.sum() - total.sum(axis=0))
        else:
            total = np.einsum("m,mkn->kn", weights, self.proba)
        return np.asarray(total / weights.sum())

    def only(self, members: ArrayLike) -> Outputs:
        kept = np.asarray(members)
        proba = None if self.proba is None else self.proba[kept]
        return replace(self, votes=self.votes[kept], proba=proba)


def top_class(values: Floats) -> Ints:
    """The first largest along the classes, for shape (..., classes, rows). Quicker than argmax."""
    columns = np.moveaxis(values, -2, 0)
    top, best = columns[0].copy(), np.zeros(columns.shape[1:], np.min_scalar_type(len(columns)))
    for position, column in enumerate(columns[1:], 1):
        np.maximum(best, (column > top) * best.dtype.type(position), out=best)
        np.maximum(top, column, out=top)
    return best


def read_outputs(outputs: ArrayLike) -> Outputs:
    """Read labels of shape (rows, members), or probabilities of shape (rows, members, classes)."""
    array = np.asarray(outputs)
    if array.shape[:1] == (0,):
        raise QbcError(NO_ROWS)
    if array.ndim not in (2, 3) or not array.size:
        raise QbcError(
            f"The outputs have shape {array.shape}. Pass labels of shape (rows, members), or "
            "probabilities of shape (rows, members, classes)."
        )
    if array.ndim == 3:
        rows_last = np.moveaxis(array, 0, -1).astype(np.float32, order="C")
        return Outputs.of_proba(np.arange(array.shape[2]), rows_last)
    if has_gaps(array) or (array.dtype.kind == "f" and (array != array.round()).any()):
        raise QbcError(
            "Outputs of shape (rows, members) must be class labels, with none missing. "
            "Give probabilities a column for each class: shape (rows, members, classes)."
        )
    return Outputs.of_votes(*_encode(array.T))


def read_tag_outputs(outputs: ArrayLike) -> Outputs:
    """Read each tag's 0 or 1, or its probability, of shape (rows, members, tags)."""
    array = np.asarray(outputs)
    if array.shape[:1] == (0,):
        raise QbcError(NO_ROWS)
    numbers = array.ndim == 3 and array.size and array.dtype.kind in "biuf"
    if not (numbers and array.min() >= 0 and array.max() <= 1):
        raise QbcError(
            "With multi_label=True, the outputs must have shape (rows, members, tags) and hold "
            "each tag's 0 or 1, or its probability."
        )
    present = array.swapaxes(0, 1).reshape(array.shape[1], -1)
    proba = np.stack([1.0 - present, present], axis=1).astype(np.float32)
    return replace(Outputs.of_proba(np.arange(2), proba), n_tags=array.shape[2])


def has_gaps(labels: NDArray[Any]) -> bool:
    if labels.dtype == object:
        import pandas as pd

        return bool(pd.isna(labels).any())
    return labels.dtype.kind == "f" and not np.isfinite(labels).all()


def _encode(labels: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each label's position among them."""
    if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < 2**16:
        # Counting is several times quicker than sorting.
        seen = np.zeros(int(labels.max()) + 1, bool)
        seen[labels] = True
        return np.flatnonzero(seen), (seen.cumsum() - 1).astype(np.uint16)[labels]
    classes = np.unique(labels)
    return classes, np.searchsorted(classes, labels)
