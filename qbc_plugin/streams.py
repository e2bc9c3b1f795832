"""Deciding item by item, within a budget."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from qbc_plugin.arrays import Floats
from qbc_plugin.disagreement import logistic_disagreement
from qbc_plugin.errors import QbcError
from qbc_plugin.rows import count_rows
from qbc_plugin.selection import Seed, generator
from qbc_plugin.strategies import Picks

_CATCH_UP = 2  # each label left unspent raises the rate of asking by the budget over this


class StreamStrategy:
    """A modAL query strategy for rows that arrive in turn, and can't be asked about later.

    It asks for a row whose score is among the top ``budget`` share of recent ones, and eases that
    bar while labels are left unspent. Of n rows it never asks for more than ``budget`` × n,
    rounded up. Ties fall at random, so it keeps asking while the model knows nothing.

    It can fall short of the budget while the scores keep falling. It holds the counts of one
    stream, and is not for a pool or a session.

    Args:
        budget: the share of rows to ask for.
        measure: ``measure(committee, X)`` gives scores, of which higher are more worth a label.
            For regressors, pass `ambiguity`.
        window: how many recent scores a row is compared with.
        random_state: a seed or generator for the ties.

    Attributes:
        seen, asked: the counts of rows so far.
    """

    def __init__(
        self,
        budget: float = 0.1,
        measure: Callable[[Any, Any], Floats] = logistic_disagreement,
        *,
        window: int = 200,
        random_state: Seed = 0,
    ) -> None:
        if not (isinstance(budget, int | float | np.floating) and 0 < budget <= 1):
            raise QbcError(f"The budget is a share of the rows, such as 0.1, not {budget!r}.")
        if not (isinstance(window, int | np.integer) and window > 0):
            raise QbcError(f"The window is a count of rows, such as 200, not {window!r}.")
        self.budget, self.measure = budget, measure
        self.seen = self.asked = 0
        self._recent: deque[float] = deque(maxlen=int(window))
        self._rng = generator(random_state)

    def __call__(self, committee: Any, X: Any) -> Picks:
        """The positions of the rows of ``X`` to label, which may be none, and their scores."""
        scores = np.asarray(self.measure(committee, X), float)
        if scores.shape != (count_rows(X),):
            raise QbcError(
                f"The measure gave shape {scores.shape} for {count_rows(X)} rows. It must score "
                "each row, as ambiguity does; ambiguity_sampling is a strategy."
            )
        picks = np.flatnonzero([self._asks(-np.inf if np.isnan(s) else s) for s in scores])
        return picks, scores[picks]

    def _asks(self, score: float) -> bool:
        self.seen += 1
        self._recent.append(score)
        recent = np.array(self._recent)
        higher = ((recent > score).sum() + self._rng.random() * (recent == score).sum()) / len(
            recent
        )
        unspent = self.budget * self.seen - self.asked
        asks = bool(unspent > 1e-9 and higher < self.budget * (1 + (unspent - 1) / _CATCH_UP))
        self.asked += asks
        return asks
