"""Which values of a column lie above each of its thresholds, as sets of one bit a value."""

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.arrays import Ints

Singles = NDArray[np.float32]

_MOST_COMPARED = 100  # thresholds; for more, ranking the values once is quicker
_CELLS_PER_THRESHOLD = 64


class Cuts:
    """One column's thresholds, which are distinct and ascend."""

    def __init__(self, thresholds: Singles) -> None:
        self.thresholds = thresholds
        if len(thresholds) > _MOST_COMPARED:
            self._last_cell = _CELLS_PER_THRESHOLD * len(thresholds)
            width = float(thresholds[-2]) - float(thresholds[0])  # the last may be infinite
            self._scale = np.float32(min(self._last_cell / width, 1e30))
            # Every value in a cell is above the thresholds of all earlier cells.
            spans = np.diff(self._cells(thresholds), prepend=-1, append=self._last_cell)
            small = np.min_scalar_type(len(thresholds))
            self._passed = np.arange(len(spans), dtype=small).repeat(spans)
            self._next = np.append(thresholds, np.float32(np.inf))
            self._bits = (1 << np.arange(len(thresholds).bit_length(), dtype=small))[:, None]

    def fill(self, above: NDArray[np.uint8], values: Singles) -> None:
        """Set a row of ``above`` for each threshold. It has a byte for every 8 ``values``."""
        if len(self.thresholds) <= _MOST_COMPARED:
            above[:] = np.packbits(values > self.thresholds[:, None], axis=1)
            return
        # Row i is "rank > i". Each higher bit of the ranks doubles the rows that are known.
        planes = np.packbits(self._ranks(values) & self._bits != 0, axis=1)
        for bit, has_bit in enumerate(planes):
            known = 2**bit - 1
            upper = above[known + 1 : 2 * known + 1]
            np.bitwise_and(above[: len(upper)], has_bit, out=upper)
            above[:known] |= has_bit
            above[known] = has_bit

    def _ranks(self, values: Singles) -> Ints:
        """How many thresholds each value is above. A grid spares most a slow binary search."""
        ranks = self._passed.take(self._cells(values))
        unsettled = (values > self._next.take(ranks)).nonzero()[0]
        ranks[unsettled] = self.thresholds.searchsorted(values[unsettled])
        return ranks

    def _cells(self, values: Singles) -> Ints:
        with np.errstate(over="ignore"):
            places = (values - self.thresholds[0]) * self._scale
        return np.asarray(places.clip(0, self._last_cell, out=places), np.intp)
