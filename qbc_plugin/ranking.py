"""Finding a pool's best items, with as little scoring as gives the exact answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.arrays import Floats
from qbc_plugin.disagreement import LOGISTIC, Measure
from qbc_plugin.measures import DECIMALS
from qbc_plugin.members import Members, Output
from qbc_plugin.rows import sliceable, take_rows
from qbc_plugin.selection import best_in_order

_FIRST_LOOK = 1024
_MOST_LOOKED = 0.25  # of the pool; past this, scoring it all in sequence is quicker


class Ranking:
    """One query's search of a pool."""

    def __init__(self, measure: Measure, members: Members, output: Output) -> None:
        self.measure, self.members, self.output = measure, members, output
        self._alike = True  # until two members are seen to differ

    def top(self, X: Any, order: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], Floats]:
        """The ``count`` best items and their merits. Ties go to the earliest in ``order``."""
        X, ceiling = sliceable(X), self._ceiling()
        if ceiling is not None and (perfect := self._reach(ceiling, X, order, count)) is not None:
            return perfect, np.full(count, ceiling)
        merits = self._merits(X)
        picks = best_in_order(merits, count, order)
        return picks, merits[picks]

    def members_are_identical(self) -> bool:
        """Whether the search found the members identical, so that their number is of no use."""
        if len(self.members) == 1 and self.measure is LOGISTIC and self.output != "label":
            return False  # a lone learner's own margin still ranks the items
        return self._alike

    def _ceiling(self) -> float | None:
        """A merit that no item can exceed and many may have: that of the best possible vote."""
        members, n_classes = self.members, len(self.members.classes)
        if not members.one_hot(self.output) or np.ptp(members.weights):
            return None
        if n_classes > 2:
            return 0.0 if self.measure is LOGISTIC else None
        shares = np.arange(len(members) + 1) / len(members)
        splits = np.column_stack([shares, shares[::-1]])
        return float(self.measure.of_votes(splits).max().round(DECIMALS))

    def _reach(
        self, ceiling: float, X: Any, order: NDArray[np.intp], count: int
    ) -> NDArray[np.intp] | None:
        """The first ``count`` items of ``order`` at the ceiling, if they come soon enough.

        They are the ones that scoring the whole pool would give, since they win every tie.
        """
        found, seen, wanted = order[:0], 0, max(_FIRST_LOOK, count)
        while wanted <= _MOST_LOOKED * len(order):
            rows = order[seen : min(wanted, seen + 16 * _FIRST_LOOK)]
            found = np.append(found, rows[self._merits(take_rows(X, rows)) >= ceiling])
            if len(found) >= count:
                return found[:count]
            seen += len(rows)
            wanted = seen + max(_FIRST_LOOK, seen * (count - len(found)) // (len(found) + 1))
        return None

    def _merits(self, X: Any) -> Floats:
        return self.members.map(X, self._chunk_merits, self.measure.by_member)

    def _chunk_merits(self, features: Any) -> Floats:
        merits = self.measure.merits(self.members, features, self.output)
        if self._alike:
            spread = np.arange(0, len(merits), -(-len(merits) // 32))
            if not self.members.agree(features, np.append(spread, merits.argmax()), self.output):
                self._alike = False
        return merits
