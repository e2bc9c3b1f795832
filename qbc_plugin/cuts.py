"""Which values of a column lie above each of its thresholds, as sets of one bit a value."""

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.arrays import Ints

Singles = NDArray[np.float32]

_MOST_COMPARED = 64  # thresholds; for more, ranking the values once is quicker
_CELLS_PER_THRESHOLD = 128


class Cuts:
    """One column's thresholds, which are distinct and ascend.

    With many thresholds, a set for each would overflow the processor's cache. A value's rank among
    them is then read as two digits, with a set for each digit's levels. The rank is the greater
    if its high digit is, or if that is no less and its low digit is greater.

    Attributes:
        n_sets: how many sets `fill` makes.
        terms: shape (3, n_thresholds). The values above a threshold are in its first set, or in
            both of the others.
    """

    def __init__(self, thresholds: Singles) -> None:
        self.thresholds = thresholds
        count = len(thresholds)
        if count <= _MOST_COMPARED:
            self.n_sets, self.terms = count, np.arange(count)[None].repeat(3, axis=0)
            return
        self._base = 1 << count.bit_length() // 2
        high, low = np.divmod(np.arange(count), self._base)
        self._highs = np.arange(high[-1] + 2, dtype=np.min_scalar_type(high[-1] + 1))[:, None]
        self._lows = np.arange(self._base, dtype=np.min_scalar_type(self._base))[:, None]
        self.n_sets = len(self._highs) + self._base
        self.terms = np.array([high + 1, high, len(self._highs) + low])

        self._last_cell = _CELLS_PER_THRESHOLD * count
        width = float(thresholds[-2]) - float(thresholds[0])  # the last may be infinite
        self._scale = np.float32(min(self._last_cell / width, 1e30))
        # A cell with no threshold in it has one rank. The others are marked by an impossible one.
        cells = self._cells(thresholds)
        spans = np.diff(np.concatenate([[-1], cells, [self._last_cell]]))
        self._rank_of_cell = np.arange(count + 1, dtype=np.min_scalar_type(count + 1)).repeat(spans)
        self._rank_of_cell[cells] = count + 1

    def fill(self, sets: NDArray[np.uint8], values: Singles) -> None:
        """Write the sets, shape (n_sets, n_bytes), with a byte for every 8 ``values``."""
        if len(self.thresholds) <= _MOST_COMPARED:
            sets[:] = np.packbits(values > self.thresholds[:, None], axis=1)
            return
        ranks = self._ranks(values)
        high = (ranks // self._base).astype(self._highs.dtype, copy=False)
        low = (ranks & self._base - 1).astype(self._lows.dtype, copy=False)
        sets[: len(self._highs)] = np.packbits(high >= self._highs, axis=1)
        sets[len(self._highs) :] = np.packbits(low > self._lows, axis=1)

    def _ranks(self, values: Singles) -> Ints:
        """How many thresholds each value is above. A grid spares most a slow binary search."""
        ranks = self._rank_of_cell.take(self._cells(values))
        unsettled = (ranks > len(self.thresholds)).nonzero()[0]
        ranks[unsettled] = self.thresholds.searchsorted(values[unsettled])
        return ranks

    def _cells(self, values: Singles) -> Ints:
        with np.errstate(over="ignore"):
            places = (values - self.thresholds[0]) * self._scale
        return np.asarray(places.clip(0, self._last_cell, out=places), np.intp)
