"""The last step of an exported model, which answers with class names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone


class NamedClasses(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose classes are sorted by name, as scikit-learn's metrics expect."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def around(cls, fitted: Any, names: Mapping[int, str]) -> Self:
        """Wrap a classifier that was fitted on class ids."""
        named = cls(clone(fitted))
        return named._set_estimator(
            fitted, np.array([names[class_id] for class_id in fitted.classes_])
        )

    def fit(self, X: Any, y: Any) -> Self:
        fitted = clone(self.estimator).fit(X, y)
        return self._set_estimator(fitted, fitted.classes_)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self.estimator_.predict_proba(X)[:, self.order_])

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _set_estimator(self, fitted: Any, names: NDArray[Any]) -> Self:
        self.estimator_ = fitted
        self.order_ = np.argsort(names)
        self.classes_ = names[self.order_]
        return self
