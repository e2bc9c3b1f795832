"""Small decision trees, evaluated on 64 rows at a time.

Walking a tree costs a mispredicted branch at every level. Here each node instead holds the set of
rows that reach it, one bit a row, and a split is two bitwise operations on such sets. The work
grows with the number of nodes, where a walk's grows with the depth, so this suits the small trees
of active learning. Both give exactly the same leaves.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from qbc_plugin.arrays import Ints
from qbc_plugin.cuts import Cuts, Singles

Bits = NDArray[np.uint64]

_WORKING_BYTES = 32_000_000


class BitForest:
    """Gives, for each tree and row, the code of the leaf that the row falls in.

    Args:
        trees: scikit-learn's ``tree_`` objects.
        features: for each tree, the column of the pool that each node tests.
        codes: for each tree, a small whole number for each node.
    """

    def __init__(self, trees: Sequence[Any], features: Sequence[Ints], codes: Sequence[Ints]):
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        left = np.concatenate([tree.children_left for tree in trees])
        right = np.concatenate([tree.children_right for tree in trees])
        splits = left >= 0
        children = np.stack([left, right]) + np.repeat(roots, sizes)
        thresholds = _round_down(np.concatenate([tree.threshold for tree in trees]))

        # Complex numbers sort by column, then by threshold. Trees share many of their tests.
        pairs = np.column_stack([np.concatenate(features), thresholds]).view(complex).ravel()
        distinct = np.unique(pairs[splits])
        tests = np.searchsorted(distinct, pairs)
        self.columns, starts = np.unique(distinct.real.astype(np.intp), return_index=True)
        self.spans = [*map(slice, starts, [*starts[1:], None])]
        self.cuts = [Cuts(distinct.imag[span].astype(np.float32)) for span in self.spans]
        self.n_tests, self.n_trees = len(distinct), len(trees)

        # Nodes are laid out level by level: a level's left children, then its right ones.
        self.levels: list[tuple[Ints, Ints]] = []
        order, start = [roots], 0
        while (parents := np.flatnonzero(splits[order[-1]])).size:
            nodes = order[-1][parents]
            self.levels.append((start + parents, tests[nodes]))
            start += len(order[-1])
            order.append(children[:, nodes].ravel())
        nodes = np.concatenate(order)
        leaf_codes = np.where(splits, 0, np.concatenate(codes))[nodes]
        self.dtype = np.min_scalar_type(leaf_codes.max())
        self._hoist(leaf_codes)
        self.gather = _gatherer(leaf_codes, np.repeat(range(len(trees)), sizes)[nodes], len(trees))

    def __call__(self, X: Singles) -> Ints:
        """The codes, shape (n_trees, n_samples), of rows that are all finite."""
        height = self.n_tests + self.gather.shape[1]
        pieces = -(-len(X) // max(512, 8 * _WORKING_BYTES // height))
        words = -(-len(X) // (64 * pieces))
        above, reach = np.split(np.empty((height, words), np.uint64), [self.n_tests])
        codes = np.empty((self.n_trees, len(X)), self.dtype)
        for start in range(0, len(X), 64 * words):
            rows = X[start : start + 64 * words]
            self._compare(rows, above)
            self._descend(above, reach)
            codes[:, start : start + len(rows)] = self._decode(reach)[:, : len(rows)]
        return codes

    def _hoist(self, codes: Ints) -> None:
        """Move the bits that two children share to their parent, so that fewer sets are joined."""
        stop = len(codes)
        for parents, _ in reversed(self.levels):
            children = codes[stop - 2 * len(parents) : stop].reshape(2, -1)
            codes[parents] = children[0] & children[1]
            children ^= codes[parents]
            stop -= children.size

    def _compare(self, X: Singles, above: Bits) -> None:
        """Fill ``above`` with the set of rows above each threshold."""
        octets = above.view(np.uint8)[:, : -(-len(X) // 8)]
        columns = np.ascontiguousarray(X.T[self.columns])
        for values, cuts, span in zip(columns, self.cuts, self.spans, strict=True):
            cuts.fill(octets[span], values)

    def _descend(self, above: Bits, reach: Bits) -> None:
        start = self.n_trees
        reach[:start] = ~np.uint64(0)
        for parents, tests in self.levels:
            left, right = reach[start : start + 2 * len(parents)].reshape(2, len(parents), -1)
            reach[:start].take(parents, axis=0, out=left, mode="clip")  # "raise" would buffer
            above.take(tests, axis=0, out=right, mode="clip")
            right &= left
            left ^= right
            start += 2 * len(parents)

    def _decode(self, reach: Bits) -> Ints:
        # The nodes with one bit share no row, so adding their sets is the same as joining them.
        planes = (self.gather @ reach).view(np.uint8).reshape(-1, self.n_trees, reach.shape[1] * 8)
        codes: Ints = np.unpackbits(planes[-1], axis=1).astype(self.dtype, copy=False)
        for plane in planes[-2::-1]:
            codes += codes
            codes += np.unpackbits(plane, axis=1)
        return codes


def _round_down(thresholds: NDArray[np.float64]) -> Singles:
    """Single-precision thresholds that split single-precision values as the originals do."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _gatherer(codes: Ints, trees: Ints, n_trees: int) -> Any:
    """A 0/1 matrix that picks, for each bit and tree, the nodes whose code has that bit."""
    n_bits = max(1, int(codes.max()).bit_length())
    bits, nodes = np.nonzero(codes >> np.arange(n_bits)[:, None] & 1)
    cells = (bits * n_trees + trees[nodes], nodes)
    return sp.csc_array((np.ones(len(nodes), np.uint64), cells), (n_bits * n_trees, len(codes)))
