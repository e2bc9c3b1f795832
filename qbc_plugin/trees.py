"""The fast path for members that are all scikit-learn decision trees."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils import assert_all_finite, get_tags

from qbc_plugin.arrays import Floats
from qbc_plugin.bitsets import BitForest
from qbc_plugin.estimators import Estimators, SharedInputMembers
from qbc_plugin.familiar import TREE, has_familiar_nodes, is_familiar
from qbc_plugin.members import Output
from qbc_plugin.rows import count_rows

# Past these limits a walk is quicker than bitsets: see benchmarks/tree_routes.py.
_MOST_BITSET_NODES = 1000  # in the mean tree
_FEWEST_BITSET_ROWS, _ROWS_PER_NODE = 4096, 25


class TreeMembers(SharedInputMembers):
    """Checks the rows once, finds each tree's leaves, and looks the outputs up by leaf."""

    dtypes = (np.float32,)
    _pool_rows = 0  # laying out the bitsets is paid for by all the chunks of a pool

    def __init__(self, members: Estimators, classes: ArrayLike, weights: ArrayLike) -> None:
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

    def map(
        self, X: Any, function: Callable[[Any], NDArray[Any]], by_member: bool = False
    ) -> NDArray[Any]:
        self._pool_rows = count_rows(X)
        return super().map(X, function, by_member)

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

    def each(self, features: Any, output: Output) -> Iterable[NDArray[Any]]:
        by_vote = self.one_hot(output)
        codes = self._codes(features, by_vote)
        if by_vote:
            return codes if output == "label" else map(self.columns, codes)
        return (leaves.take(at, axis=0) for leaves, at in zip(self._leaves, codes, strict=True))

    def combine(self, features: Any, output: Output) -> Floats:
        by_vote = self.one_hot(output)
        found = self._codes(features, by_vote)
        codes = found if isinstance(found, np.ndarray) else np.array([*found])
        if by_vote:
            return self.shares(codes)
        # One sparse product looks up, weighs and adds every row's leaves.
        starts = np.cumsum([0, *map(len, self._leaves)], dtype=np.intc)
        leaves = np.add(codes.T, starts[:-1], dtype=np.intc, order="C").ravel()
        rows = np.arange(0, leaves.size + 1, len(self), dtype=np.intc)
        shape = (codes.shape[1], starts[-1])
        chosen = sp.csr_array((np.tile(self.weights, shape[0]), leaves, rows), shape)
        return np.asarray(chosen @ np.concatenate(self._leaves))

    @cached_property
    def _leaves(self) -> list[Floats]:
        """Each tree's probabilities, shape (n_leaves, n_classes)."""
        pairs = zip(self.members, self.trees, strict=True)
        return [
            self.align(tree.value[tree.children_left < 0, 0], each, "proba") for each, tree in pairs
        ]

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
        nodes = sum(tree.node_count for tree in self.trees) / len(self)
        many = X.shape[0] >= _FEWEST_BITSET_ROWS and self._pool_rows >= _ROWS_PER_NODE * nodes
        small = nodes * self.threads <= _MOST_BITSET_NODES  # threads help a walk more
        return bool(small and many and not sp.issparse(X) and np.isfinite(X).all())
