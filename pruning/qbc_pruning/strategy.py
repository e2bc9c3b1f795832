"""Pruning between the rounds of a modAL loop."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from qbc_plugin import QbcError, logistic_disagreement_sampling
from qbc_plugin.disagreement import fitted_members
from qbc_plugin.rows import count_rows, take_rows
from qbc_pruning.committees import order_committee
from qbc_pruning.options import SearchOptions, Size
from qbc_pruning.survivors import keep_members

_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class PrunedStrategy:
    """A query strategy that asks only the members that EAP_Log keeps, and always at least two.

    Each query prunes the full committee afresh, on up to 1,000 rows of the pool, and leaves it
    whole. So the committee never dwindles, and a member dropped in one round can return. Before
    the first fit it prunes nothing. A query's ``weights`` are those of the full committee.

    Args:
        strategy: any modAL strategy. It is given the pruned committee and the query's arguments.
        size, output, weighted, tolerance: as for `prune`.
    """

    strategy: Callable[..., Any] = logistic_disagreement_sampling
    _: KW_ONLY
    size: Size = 0.2
    output: str = "auto"
    weighted: bool = False
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        if not callable(self.strategy):
            raise QbcError(
                f"The strategy must be a function, not {self.strategy!r}. Pass a size as size=."
            )
        self._options().check(labelled=False)

    def __call__(self, committee: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        n_rows = count_rows(X)
        if n_rows and fitted_members(committee, None, None) is not None:
            rows = np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_ROWS), replace=False)
            sample = take_rows(X, np.sort(rows))
            weights = kwargs.pop("weights", None)  # the survivors carry theirs
            options = self._options()
            ordering = order_committee(committee, sample, None, options, None, self.output, weights)
            committee = keep_members(committee, ordering.order.tolist(), ordering.weights)
        return self.strategy(committee, X, *args, **kwargs)

    def _options(self) -> SearchOptions:
        return SearchOptions(self.size, weighted=self.weighted, tolerance=self.tolerance, fewest=2)
