"""The fast path for members that are all scikit-learn decision trees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils import assert_all_finite, get_tags

from qbc_plugin.bitsets import BitForest
from qbc_plugin.estimators import Member, SharedInputMembers
from qbc_plugin.familiar import TREE, has_familiar_nodes, is_familiar
from qbc_plugin.measures import Floats, top_two_margin
from qbc_plugin.members import Output

_FEWEST_BITSET_ROWS = 4096  # fewer don't repay building the tables


class TreeMembers(SharedInputMembers):
    """Checks the rows once, finds each tree's leaves, and looks the outputs up by leaf."""

    dtypes = (np.float32,)

    def __init__(self, members: Sequence[Member], classes: ArrayLike, weights: ArrayLike) -> None:
        super().__init__(members, classes, weights)
        self.trees = [member.estimator.tree_ for member in members]
        self._bit_forests: dict[bool, BitForest] = {}

    @staticmethod
    def suits(estimator: Any) -> bool:
        return (
            # A subclass may predict in its own way.
            type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier)
            and is_familiar(estimator, TREE)
            and has_familiar_nodes(estimator.tree_)
        )

    def features(self, X: Any) -> Any:
        X = super().features(X)
        if sp.issparse(X):
            assert_all_finite(X, input_name="X")
            indices, starts = (part.astype(np.intc, copy=False) for part in (X.indices, X.indptr))
            return sp.csr_matrix((X.data, indices, starts), X.shape)
        if not np.isfinite(X).all():
            gaps = all(get_tags(member.estimator).input_tags.allow_nan for member in self.members)
            assert_all_finite(X, allow_nan=gaps, input_name="X")
        return X

    def one_hot(self, output: Output) -> bool:
        return output == "label" or self._pure

    def each(self, features: Any, output: Output) -> Iterator[NDArray[Any]]:
        by_vote = self.one_hot(output)
        for index, codes in enumerate(self._codes(features, by_vote)):
            if output == "label":
                yield codes
            elif by_vote:
                yield self.columns(codes)
            else:
                yield self._leaves[index].take(codes, axis=0)

    def combine(self, features: Any, output: Output) -> Floats:
        by_vote = self.one_hot(output)
        codes = np.asarray([*self._codes(features, by_vote)])
        if by_vote:
            return self.shares(codes)
        # One sparse product looks up, weighs and adds every row's leaves.
        starts = np.cumsum([0, *map(len, self._leaves)], dtype=np.intc)
        leaves = np.add(codes.T, starts[:-1], dtype=np.intc, order="C").ravel()
        rows = np.arange(0, leaves.size + 1, len(self), dtype=np.intc)
        shape = (codes.shape[1], starts[-1])
        chosen = sp.csr_array((np.tile(self.weights, shape[0]), leaves, rows), shape)
        return np.asarray(chosen @ self._all_leaves)

    def contenders(self, X: Any, count: int) -> NDArray[np.bool_] | None:
        """Adds the leaves in 16-bit integers, which is three times as quick as in full."""
        if self._pure or not self._all_leaves.min() >= 0:
            return None
        n_classes = len(self.classes)
        spare = (0, 0), (0, -n_classes % 4)  # rows of whole words are quicker to look up
        pairs = zip(self.weights * np.iinfo(np.uint16).max, self._leaves, strict=True)
        tables = [np.pad((steps * leaves).astype(np.uint16), spare) for steps, leaves in pairs]

        def rough_margins(features: Any) -> Floats:
            total = np.zeros((features.shape[0], tables[0].shape[1]), np.uint16)
            for table, codes in zip(tables, self._codes(features, by_vote=False), strict=True):
                total += table.take(codes, axis=0, mode="clip")
            return top_two_margin(total.T[:n_classes].astype(float, order="C").T)

        # Each tree rounds down by less than a step, so a margin is off by less than their number.
        margins = self.map(X, rough_margins)
        return np.asarray(margins <= np.partition(margins, count - 1)[count - 1] + 2 * len(self))

    @cached_property
    def _leaves(self) -> list[Floats]:
        """Each tree's probabilities, shape (n_leaves, n_classes)."""
        pairs = zip(self.members, self.trees, strict=True)
        return [
            self.align(tree.value[tree.children_left < 0, 0], each, "proba") for each, tree in pairs
        ]

    @cached_property
    def _all_leaves(self) -> Floats:
        return np.concatenate(self._leaves)

    @cached_property
    def _pure(self) -> bool:
        """Whether every leaf holds one class, so that probabilities are votes."""
        leaves = (tree.value[tree.children_left < 0] for tree in self.trees)
        return all(np.count_nonzero(values) == len(values) for values in leaves)

    @cached_property
    def _votes(self) -> list[NDArray[Any]]:
        small = np.min_scalar_type(len(self.classes))
        pairs = zip(self.members, self.trees, strict=True)
        return [
            member.positions.astype(small)[tree.value[:, 0].argmax(1)] for member, tree in pairs
        ]

    @cached_property
    def _leaf_numbers(self) -> list[NDArray[Any]]:
        return [np.cumsum(tree.children_left < 0) - 1 for tree in self.trees]

    def _codes(self, X: Any, by_vote: bool) -> Iterable[NDArray[Any]]:
        """For each tree, every row's vote or the number of its leaf."""
        codes = self._votes if by_vote else self._leaf_numbers
        if not self._bitsets_pay(X):
            parts = zip(self.members, self.trees, codes, strict=True)
            return (code.take(tree.apply(member.select(X))) for member, tree, code in parts)
        if by_vote not in self._bit_forests:
            columns = [
                tree.feature if member.inputs is None else member.inputs[tree.feature.clip(0)]
                for member, tree in zip(self.members, self.trees, strict=True)
            ]
            self._bit_forests[by_vote] = BitForest(self.trees, columns, codes)
        return self._bit_forests[by_vote](X)

    def _bitsets_pay(self, X: Any) -> bool:
        if sp.issparse(X) or len(X) < _FEWEST_BITSET_ROWS:
            return False
        # Rough nanoseconds for a row, as measured. The choice changes no result.
        nodes = np.array([tree.node_count for tree in self.trees])
        bitsets = 0.07 * nodes.sum() + 4 * min(X.shape[1], nodes.sum() / 2)
        bitsets *= np.sqrt(self.threads)  # threads speed up a walk more
        return bool(bitsets < 6 * np.log2(nodes).sum() and np.isfinite(X).all())
