"""The options of a search, and where they cut the order."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from qbc_plugin.arrays import Floats, Ints
from qbc_plugin.errors import QbcError, check_choice
from qbc_pruning.criteria import fit_weights
from qbc_pruning.outputs import Outputs, top_class

Size: TypeAlias = int | float | Literal["auto"]

METHODS = ("eap_log", "eap_01", "reduce_error", "complementarity", "margin_distance", "bagging")


@dataclass(frozen=True)
class SearchOptions:
    """The options of one search, checked before any member is asked to predict."""

    size: Size
    method: str = "eap_log"
    ambiguity: str = "exact"
    weighted: bool = False
    tolerance: float = 0.01
    fewest: int = 1

    def check(self, labelled: bool) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("ambiguity", self.ambiguity, ("exact", "theorem_1", "theorem_2"))
        if not labelled and self.method not in ("eap_log", "bagging"):
            raise QbcError(f"Method {self.method!r} needs labels. Pass y, or use 'eap_log'.")
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
            raise QbcError(f"The tolerance is a share of rows below 1, not {self.tolerance!r}.")
        self.count(1)

    def count(self, n_members: int) -> int:
        """The most members to keep."""
        size: Any = self.size
        if isinstance(size, str) and size == "auto":
            return n_members
        if isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1:
            return min(max(int(size), self.fewest), n_members)
        if isinstance(size, float | np.floating) and 0 < size <= 1:
            share = math.ceil(float(size) * n_members * (1 - 1e-7))  # 0.2 × 15 is a hair above 3
            return min(max(share, self.fewest), n_members)
        raise QbcError(
            f"The size must be a count of 1 or more, a share in (0, 1] or 'auto', not {size!r}."
        )


@dataclass
class StoppingRule:
    """Follows the order, and says when it holds enough members."""

    _outputs: Outputs
    _options: SearchOptions
    _original: Floats  # the full committee's weights
    _errors: Floats
    _decisions: Ints  # the full committee's

    def __post_init__(self) -> None:
        self.order: list[int] = []
        self.changed: list[float] = []
        self._original = self._original / self._original.max()
        self._total = np.zeros(self._outputs.shape)

    def ends_with(self, member: int) -> bool:
        self.order.append(member)
        self.weights = self._original[self.order] / self._original[self.order].sum()
        self._total += self._original[member] * self._outputs.output_of(member)
        self.changed.append(self._changed_by(self._total))

        options, size = self._options, len(self.order)
        full = size == options.count(self._outputs.n_members)
        if options.size != "auto":
            return full and self._reweigh(tolerance=1)
        close = self.changed[-1] <= options.tolerance and size >= options.fewest
        return (close and self._reweigh(options.tolerance)) or full

    def _reweigh(self, tolerance: float) -> bool:
        """Fit weights if asked to, and take them unless they change too many decisions."""
        if not self._options.weighted:
            return True
        survivors = self._outputs.only(self.order)
        weights = fit_weights(survivors, self._errors[self.order])
        changed = self._changed_by(survivors.blend(weights))
        if changed <= tolerance:
            self.weights, self.changed[-1] = weights, changed
        return changed <= tolerance

    def _changed_by(self, total: Floats) -> float:
        """An item changes if any of its tags does, so that many rare tags hide no change."""
        changed = top_class(total) != self._decisions
        return float(changed.reshape(-1, self._outputs.n_tags).any(axis=1).mean())
