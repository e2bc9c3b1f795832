"""Small decision trees, evaluated on 64 rows at a time.

Walking a tree costs a mispredicted branch at every level. Here each node instead holds the set of
rows that reach it, one bit a row, and a split is a few bitwise operations on such sets. The work
grows with the number of nodes, where a walk's grows with the depth, so this suits the small trees
of active learning. Both give exactly the same leaves.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from qbc_plugin.arrays import Ints
from qbc_plugin.cuts import Cuts, Singles

Bits = NDArray[np.uint64]

_WORKING_BYTES = 3_000_000  # so that a level's sets stay in the processor's cache
_FEWEST_WORDS = 24  # in a set; with fewer, looking it up costs more than combining it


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
        terms = np.zeros((3, len(splits)), np.intp)
        terms[:, splits] = self._share_tests(np.concatenate(features)[splits], thresholds[splits])
        self.n_trees = len(trees)

        # Nodes are laid out level by level: a level's left children, then its right ones.
        self.levels: list[Ints] = []  # each split's own set, and the three terms of its test
        order, start = [roots], self.n_sets
        while (parents := np.flatnonzero(splits[order[-1]])).size:
            nodes = order[-1][parents]
            self.levels.append(np.vstack([start + parents, terms[:, nodes]]))
            start += len(order[-1])
            order.append(children[:, nodes].ravel())
        nodes = np.concatenate(order)
        leaf_codes = np.where(splits, 0, np.concatenate(codes))[nodes]
        self.dtype = np.min_scalar_type(leaf_codes.max())
        self._hoist(leaf_codes)
        self.gather = _gatherer(leaf_codes, np.repeat(range(len(trees)), sizes)[nodes], len(trees))

    def __call__(self, X: Singles) -> Ints:
        """The codes, shape (n_trees, n_samples), of rows that are all finite."""
        height = self.n_sets + self.gather.shape[1]
        pieces = -(-len(X) // (64 * max(_FEWEST_WORDS, _WORKING_BYTES // (8 * height))))
        words = -(-len(X) // (64 * pieces))
        compared = self._compare(X, pieces * words).reshape(self.n_sets, pieces, words)
        sets = np.empty((height, words), np.uint64)
        reach = sets[self.n_sets :]
        reach[: self.n_trees] = ~np.uint64(0)
        steps = [*self._steps(sets)]
        planes = np.empty((self.gather.shape[0], pieces, 4 * words), np.uint16)
        for piece in range(pieces):
            sets[: self.n_sets] = compared[:, piece]
            for known, wanted, found, (parent, sure, level, test), (left, right) in steps:
                known.take(wanted, 0, found, "clip")  # "raise" would buffer
                test &= level
                test |= sure
                np.bitwise_and(parent, test, right)
                np.bitwise_xor(parent, right, left)
            # The nodes with one bit share no row, so adding their sets is the same as joining them.
            planes[:, piece] = self.gather @ reach.view(np.uint16)
        return self._decode(planes.view(np.uint8))[:, : len(X)]

    def _share_tests(self, columns: Ints, thresholds: Singles) -> Ints:
        """Make each column's cuts, since trees share many tests. Returns each test's terms."""
        values, places = np.unique(thresholds, return_inverse=True)
        distinct, tests = np.unique(columns * len(values) + places, return_inverse=True)
        columns, places = np.divmod(distinct, len(values) or 1)
        self.columns, firsts = np.unique(columns, return_index=True)
        self.cuts = [*map(Cuts, np.split(values[places], firsts)[1:])]
        self.starts = np.cumsum([0, *(cuts.n_sets for cuts in self.cuts)])
        self.n_sets = int(self.starts[-1])
        terms = [cuts.terms + start for cuts, start in zip(self.cuts, self.starts, strict=False)]
        return np.hstack([np.empty((3, 0), np.intp), *terms])[:, tests]

    def _hoist(self, codes: Ints) -> None:
        """Move the bits that two children share to their parent, so that fewer sets are joined."""
        stop = len(codes)
        for level in reversed(self.levels):
            children = codes[stop - 2 * level.shape[1] : stop].reshape(2, -1)
            shared = codes[level[0] - self.n_sets] = children[0] & children[1]
            children ^= shared
            stop -= children.size

    def _compare(self, X: Singles, words: int) -> Bits:
        """Every column's sets, shape (n_sets, words)."""
        sets = np.empty((self.n_sets, words), np.uint64)
        octets = sets.view(np.uint8)[:, : -(-len(X) // 8)]
        columns = np.ascontiguousarray(X.T[self.columns])
        for values, cuts, start in zip(columns, self.cuts, self.starts, strict=False):
            cuts.fill(octets[start : start + cuts.n_sets], values)
        return sets

    def _steps(self, sets: Bits) -> Iterator[tuple[Any, ...]]:
        """The views that each level reads and writes, which serve for every piece of the rows."""
        start, words = self.n_sets + self.n_trees, sets.shape[1]
        spare = np.empty((max((level.size for level in self.levels), default=0), words), np.uint64)
        for level in self.levels:
            found, stop = spare[: level.size], start + 2 * level.shape[1]
            children = sets[start:stop].reshape(2, -1)
            yield sets[:start], level.ravel(), found, [*found.reshape(4, -1)], [*children]
            start = stop

    def _decode(self, planes: NDArray[np.uint8]) -> Ints:
        """Codes from the sets of their bits, which lie bit by bit and then tree by tree."""
        planes = planes.reshape(len(planes) // self.n_trees, self.n_trees, -1)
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
    return sp.csr_array((np.ones(len(nodes), np.uint16), cells), (n_bits * n_trees, len(codes)))
