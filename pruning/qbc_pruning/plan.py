"""The options of a search, and where they cut the order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from qbc_plugin.errors import QbcError
from qbc_plugin.measures import Floats
from qbc_pruning.outputs import Ints, Outputs, top_class
from qbc_pruning.weights import fit_weights

Size: TypeAlias = int | float | Literal["auto"]

METHODS = ("eap_log", "eap_01", "reduce_error", "complementarity", "margin_distance", "bagging")


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise QbcError(f"Unknown {option} {value!r}. Use one of {', '.join(map(repr, choices))}.")


@dataclass(frozen=True)
class Plan:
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


class Cut:
    """Follows the order, and says when it holds enough members."""

    def __init__(
        self, outputs: Outputs, plan: Plan, weights: Floats, errors: Floats, decisions: Ints
    ) -> None:
        self.order: list[int] = []
        self.changed: list[float] = []
        self.weights = weights[:0]
        self._outputs, self._plan, self._errors, self._decisions = outputs, plan, errors, decisions
        self._original = weights / weights.max()
        self._total = np.zeros(outputs.shape)

    def ends_with(self, member: int) -> bool:
        self.order.append(member)
        self.weights = self._original[self.order] / self._original[self.order].sum()
        self._total += self._original[member] * self._outputs.output_of(member)
        self.changed.append(self._changed_by(self._total))

        full = len(self.order) == self._plan.count(self._outputs.n_members)
        if self._plan.size != "auto":
            return full and self._reweigh(tolerance=1)
        close = self.changed[-1] <= self._plan.tolerance and len(self.order) >= self._plan.fewest
        return (close and self._reweigh(self._plan.tolerance)) or full

    def _reweigh(self, tolerance: float) -> bool:
        """Fit weights if asked to, and take them unless they change too many decisions."""
        if not self._plan.weighted:
            return True
        survivors = self._outputs.only(self.order)
        weights = fit_weights(survivors, self._errors[self.order])
        changed = self._changed_by(survivors.blend(weights))
        if changed <= tolerance:
            self.weights, self.changed[-1] = weights, changed
        return changed <= tolerance

    def _changed_by(self, total: Floats) -> float:
        return float(np.mean(top_class(total) != self._decisions))
