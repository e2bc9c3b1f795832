"""A classifier for one tag, which so far may be on every row or on none."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from qbc_plugin.arrays import Floats
from qbc_plugin.rows import count_rows


class TagClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """``estimator`` for a tag that varies, and the tag's one value for any other.

    Pickles name this class, so it stays at this path.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **options: Any) -> Self:
        self.classes_, values = np.array([0, 1]), np.unique(y)
        self.constant_ = int(values[0]) if len(values) == 1 else None
        if self.constant_ is None:
            options |= {} if sample_weight is None else {"sample_weight": sample_weight}
            self.estimator_ = clone(self.estimator).fit(X, y, **options)
        return self

    def predict(self, X: Any) -> Any:
        if self.constant_ is None:
            return self.estimator_.predict(X)
        return np.full(count_rows(X), self.constant_)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        if self.constant_ is None:
            return np.asarray(self.estimator_.predict_proba(X))
        return np.asarray(np.eye(2)[self.predict(X)])

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        if self.constant_ is None:
            return np.asarray(self.estimator_.decision_function(X))
        return np.asarray(2.0 * self.predict(X) - 1)
