"""The ``query`` that the mended learner and committee share."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.multioutput import ClassifierChain

from qbc_plugin.errors import QbcError
from qbc_plugin.rows import as_batch, count_rows, take_rows
from qbc_plugin.selection import tie_order
from qbc_plugin.waiting import is_waiting
from qbc_plugin.wrappers import classes_of, kind_of, unwrap

Strategy = Callable[..., Any]

# While all items tie these pick by position, which stalls on a file that is sorted by class.
_BY_POSITION = ("modAL.uncertainty", "modAL.disagreement")


def _is_unfitted(estimator: Any) -> bool:
    return kind_of(estimator) == "classifier" and not hasattr(estimator, "classes_")


def _has_several_outputs(learner: Any) -> bool:
    core = unwrap(learner)[0]
    classes = classes_of(core)
    tables = isinstance(classes, list) and any(map(np.ndim, classes))
    return tables and not isinstance(core, ClassifierChain)  # a chain joins its tables


class Querying:
    query_strategy: Strategy

    def query(
        self, X_pool: Any, *args: Any, return_metrics: bool = False, **options: Any
    ) -> tuple[Any, ...]:
        """Run the strategy once. Returns positions, their rows and, if asked, their scores."""
        X, order = as_batch(X_pool), None
        source = getattr(self.query_strategy, "__module__", "")
        if source == "modAL.uncertainty" and _has_several_outputs(self):
            raise QbcError(
                "modAL's uncertainty strategies can't read a table of probabilities for each tag. "
                "Use query_strategy=logistic_disagreement_sampling."
            )
        if source in _BY_POSITION and self._knows_nothing():
            order = tie_order(count_rows(X), 0)
            X = take_rows(X, order)
        result = self.query_strategy(self, X, *args, **options)
        picks, scores = result if isinstance(result, tuple) else (result, None)
        picks = picks if order is None else order[picks]
        if not return_metrics:
            return picks, take_rows(X_pool, picks)
        if scores is None:
            warnings.warn("The query strategy returns no scores.", stacklevel=2)
        return picks, take_rows(X_pool, picks), scores

    def _knows_nothing(self) -> bool:
        learners = getattr(self, "learner_list", [self])
        return is_waiting(self) or all(_is_unfitted(learner.estimator) for learner in learners)
