"""Small decision trees, evaluated on 64 rows at a time.

Walking a tree costs a mispredicted branch at every level. Here each node instead holds the set of
rows that reach it, one bit a row, and a split is two bitwise operations on such sets. The work
grows with the number of nodes, where a walk's grows with the depth, so this suits the small trees
of active learning. Both give exactly the same leaves.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Ints = NDArray[np.integer[Any]]
Singles = NDArray[np.float32]

_BUCKETS_PER_TEST = 128  # so that under 1% of values share a bucket with a threshold
_MOST_BUCKETS = 2**20
_FEW_BITS = 3  # so few thresholds are quicker to compare one by one
_WORKING_BYTES = 10_000_000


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
        self.groups, tests = _group_tests(np.concatenate(features), thresholds, splits)
        self.n_trees, self.n_tests = len(trees), self.groups[-1].stop if self.groups else 0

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
        self._local = threading.local()
        self.dtype = np.min_scalar_type(leaf_codes.max())
        self._hoist(leaf_codes)
        self.gather = _gatherer(leaf_codes, np.repeat(range(len(trees)), sizes)[nodes], len(trees))

    def __call__(self, X: Singles) -> Ints:
        """The codes, shape (n_trees, n_samples), of rows that are all finite."""
        step = 64 * max(8, _WORKING_BYTES // 8 // (self.n_tests + self.gather.shape[1]))
        codes = np.empty((self.n_trees, len(X)), self.dtype)
        pieces = -(-len(X) // step)
        step = 64 * -(-len(X) // (64 * pieces))
        above, reach = np.split(self._tables(step // 64), [self.n_tests])
        for start in range(0, len(X), step):
            rows = X[start : start + step]
            for group in self.groups:
                group.compare(rows, above[group.start : group.stop])
            self._descend(above, reach)
            codes[:, start : start + step] = self._decode(reach)[:, : len(rows)]
        return codes

    def _hoist(self, codes: Ints) -> None:
        """Move the bits that two children share to their parent, so that fewer sets are joined."""
        stop = len(codes)
        for parents, _ in reversed(self.levels):
            children = codes[stop - 2 * len(parents) : stop].reshape(2, -1)
            codes[parents] = children[0] & children[1]
            children ^= codes[parents]
            stop -= children.size

    def _tables(self, words: int) -> Bits:
        """This thread's working memory. It is kept, since fresh pages are slow to touch."""
        size = (self.n_tests + self.gather.shape[1]) * words
        if len(getattr(self._local, "memory", ())) < size:
            self._local.memory = np.empty(size, np.uint64)
        return np.asarray(self._local.memory[:size].reshape(-1, words))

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


class _Tests:
    """Every test on some columns, which have at most ``most`` thresholds: under ``2**bits``."""

    def __init__(self, columns: Ints, thresholds: Singles, most: int, start: int) -> None:
        self.columns = columns
        self.thresholds = thresholds  # (n_columns, 2**bits), ascending and padded with inf
        self.bits = thresholds.shape[1].bit_length() - 1
        self.start, self.stop = start, start + most * len(columns)
        if self.bits > _FEW_BITS:
            self._make_buckets()

    def compare(self, X: Singles, out: Bits) -> None:
        """Fill ``out`` with the set of rows above each threshold."""
        above = out.reshape(-1, len(self.columns), out.shape[1])
        values = np.empty((len(self.columns), out.shape[1] * 64), np.float32)
        values[:, : len(X)], values[:, len(X) :] = X.T[self.columns], 0
        if self.bits <= _FEW_BITS:
            above[:] = _pack(values > self.thresholds.T[: len(above), :, None])
            return
        # From the rows whose rank exceeds j in its low bits, get those with one bit more.
        ranks = self._ranks(values)
        above[0] = 0
        for bit in range(self.bits):
            size = 1 << bit
            plane = _pack((ranks & size).astype(bool))
            upper = above[size : 2 * size]
            np.bitwise_and(above[: len(upper)], plane, out=upper)
            above[:size] |= plane

    def _make_buckets(self) -> None:
        real = np.isfinite(self.thresholds)
        low = self.thresholds[:, :1].astype(float)
        width = np.where(real, self.thresholds, -np.inf).max(axis=1, keepdims=True) - low
        self.low = low.astype(np.float32)
        self.steps = max(16, min(_BUCKETS_PER_TEST << self.bits, _MOST_BUCKETS // len(low)))
        self.scale = ((self.steps - 4) / width).clip(1e-30, 1e30).astype(np.float32)
        self.first = np.arange(len(low), dtype=np.float32)[:, None] * self.steps + 2
        self.unsure = 2**self.bits - 1  # marks a bucket that holds a threshold
        buckets = self._buckets(self.thresholds).ravel()
        ranks = np.arange(self.unsure + 1, dtype=np.min_scalar_type(self.unsure))
        self.ranks = np.tile(ranks, len(low)).repeat(np.diff(buckets, prepend=-1))
        self.ranks[buckets[real.ravel()]] = self.unsure
        self.keys = _sort_keys(np.arange(len(low))[:, None], self.thresholds).ravel()

    def _buckets(self, values: Singles) -> NDArray[np.intp]:
        """Equal steps along each column. Rounding can't undo the order, and only that matters."""
        with np.errstate(over="ignore"):
            steps = values - self.low
            steps *= self.scale
        steps.clip(-2, self.steps - 3, out=steps)
        steps += self.first
        return steps.astype(np.intp)

    def _ranks(self, values: Singles) -> Ints:
        """How many of its column's thresholds each value exceeds."""
        ranks: Ints = self.ranks.take(self._buckets(values), mode="clip")
        unsure = np.flatnonzero(ranks == self.unsure)
        keys = _sort_keys(unsure // values.shape[1], values.ravel()[unsure])
        ranks.ravel()[unsure] = np.searchsorted(self.keys, keys) & self.unsure
        return ranks


def _pack(flags: NDArray[np.bool_]) -> Bits:
    return np.packbits(flags, axis=-1).view(np.uint64)


def _round_down(thresholds: NDArray[np.float64]) -> Singles:
    """Single-precision thresholds that split single-precision values as the originals do."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _sort_keys(columns: Ints, values: Singles) -> NDArray[np.int64]:
    """Integers in the order of (column, value)."""
    bits = (values + np.float32(0)).view(np.int32)  # adding 0 turns −0 into 0
    return (columns.astype(np.int64) << 32) + (bits ^ ((bits >> 31) & 0x7FFFFFFF))


def _group_tests(
    features: Ints, thresholds: Singles, splits: NDArray[np.bool_]
) -> tuple[list[_Tests], Ints]:
    """The distinct tests in groups, and the row of each node's test in the groups' joint table."""
    features, thresholds = features[splits], thresholds[splits]
    keys = _sort_keys(features, thresholds)
    _, first, test_of_split = np.unique(keys, return_index=True, return_inverse=True)
    columns, column_of, counts = np.unique(features[first], return_inverse=True, return_counts=True)
    ranks = np.arange(len(first)) - (counts.cumsum() - counts)[column_of]
    bits = np.frexp(counts)[1]
    groups: list[_Tests] = []
    rows = np.empty(len(first), np.intp)
    for width in np.unique(bits).tolist():
        chosen = bits == width
        mine = chosen[column_of]
        places = (chosen.cumsum() - 1)[column_of[mine]]
        table = np.full((chosen.sum(), 2**width), np.inf, np.float32)
        table[places, ranks[mine]] = thresholds[first][mine]
        start = groups[-1].stop if groups else 0
        groups.append(_Tests(columns[chosen], table, int(counts[chosen].max()), start))
        rows[mine] = start + ranks[mine] * len(table) + places
    tests = np.zeros(len(splits), np.intp)
    tests[splits] = rows[test_of_split]
    return groups, tests


def _gatherer(codes: Ints, trees: Ints, n_trees: int) -> Any:
    """A 0/1 matrix that picks, for each bit and tree, the nodes whose code has that bit."""
    n_bits = max(1, int(codes.max()).bit_length())
    bits, nodes = np.nonzero(codes >> np.arange(n_bits)[:, None] & 1)
    cells = (bits * n_trees + trees[nodes], nodes)
    return sp.csc_array((np.ones(len(nodes), np.uint64), cells), (n_bits * n_trees, len(codes)))
