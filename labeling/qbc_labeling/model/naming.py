"""The last step of an exported model, which answers with class names or lists of tags."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from qbc_plugin.errors import QbcError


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

    def answers(self, X: Any) -> tuple[list[Any], NDArray[np.float64]]:
        """Each row's class, and the probability that it is right."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)].tolist(), probabilities.max(axis=1)

    def _set_estimator(self, fitted: Any, names: NDArray[Any]) -> Self:
        self.estimator_ = fitted
        self.order_ = np.argsort(names)
        self.classes_ = names[self.order_]
        return self


class NamedTags(BaseEstimator):  # type: ignore[misc]
    """``predict`` gives each row a list of tags, and ``predict_proba`` each tag a column."""

    @classmethod
    def around(cls, fitted: Any, names: Mapping[int, str]) -> Self:
        """Wrap a committee that was fitted on the tags' ids."""
        named = cls()
        named.estimator_, named.classes_ = fitted, np.array([names[t] for t in fitted.classes_])
        return named

    def fit(self, X: Any, y: Any) -> Self:
        raise QbcError("A model of tags learns only in its session; label there, and export again.")

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self.estimator_.predict_proba(X), float)

    def predict(self, X: Any) -> list[list[str]]:
        return self.answers(X)[0]

    def answers(self, X: Any) -> tuple[list[Any], NDArray[np.float64]]:
        """Each row's tags, and the probability that all of them are right."""
        chances = self.estimator_.predict_proba(X)
        said = chances > self.estimator_.cuts_
        return [self.classes_[row].tolist() for row in said], self.estimator_.confidence(
            chances, said
        )


NAMED: dict[str, type[NamedClasses | NamedTags]] = {"one_class": NamedClasses, "tags": NamedTags}
