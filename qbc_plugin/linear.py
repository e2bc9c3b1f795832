"""The fast path for members that are all scikit-learn linear classifiers."""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.svm import LinearSVC
from sklearn.utils import assert_all_finite

from qbc_plugin.arrays import Floats
from qbc_plugin.estimators import SharedInputMembers
from qbc_plugin.familiar import LINEAR, is_familiar
from qbc_plugin.members import Output

_LINEAR = (LinearSVC, LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier)
_MOST_CELLS = 4_000_000  # in a copy of the coefficients
_BLOCK_CELLS = 250_000  # of scores, so that they stay in the cache


class LinearMembers(SharedInputMembers):
    """Checks the rows once, and scores them for all members in one matrix product."""

    dtypes = (np.float64, np.float32)

    @staticmethod
    def suits(estimator: Any) -> bool:
        if type(estimator) not in _LINEAR or not is_familiar(estimator, LINEAR):
            return False
        if not isinstance(getattr(estimator, "coef_", None), np.ndarray):
            return False
        # These make their probabilities in ways of their own.
        odd = getattr(estimator, "loss", None) == "modified_huber"
        return not odd and getattr(estimator, "multi_class", None) != "multinomial"

    def features(self, X: Any) -> Any:
        X = super().features(X)
        assert_all_finite(X, input_name="X")
        return X

    def each(self, features: Any, output: Output) -> Iterator[NDArray[Any]]:
        for member in self.members:
            estimator = member.estimator
            scores = member.select(features) @ np.atleast_2d(estimator.coef_).T
            scores = _finish((scores + estimator.intercept_).T, output, _is_softmax(estimator))
            if output == "label":
                yield member.positions[scores]
            else:
                yield self.align(scores.T, member, output)

    def combine(self, features: Any, output: Output) -> Floats:
        if self._stack is None:
            return super().combine(features, output)
        used, slopes, intercepts = self._stack
        X = features if len(used) == features.shape[1] else features[:, used]
        step = max(256, _BLOCK_CELLS // intercepts.size)
        products = (X[start : start + step] @ slopes for start in range(0, X.shape[0], step))
        return np.concatenate([self._mean(block, intercepts, output) for block in products])

    def _mean(self, products: Floats, intercepts: Floats, output: Output) -> Floats:
        by_class = products.T.reshape(*intercepts.shape[:2], -1)  # (class, member, row)
        scores = np.add(by_class, intercepts, order="C")
        outputs = _finish(scores, output, _is_softmax(self.members[0].estimator))
        return self.shares(outputs) if output == "label" else (self.weights @ outputs).T

    @cached_property
    def _stack(self) -> tuple[NDArray[np.intp], Floats, Floats] | None:
        """The columns in use, their slopes side by side, and the intercepts; or None if unlike."""
        estimators = [member.estimator for member in self.members]
        everything = np.arange(len(self.classes))
        if len({*map(_is_softmax, estimators)}) > 1 or not all(
            member.inputs is None and np.array_equal(member.positions, everything)
            for member in self.members
        ):
            return None
        # Most words occur in no labelled item. Without them the slopes fit in the cache.
        tables = [np.atleast_2d(estimator.coef_) for estimator in estimators]
        used = np.flatnonzero(reduce(np.logical_or, (table.any(axis=0) for table in tables)))
        if not 0 < len(used) * len(tables) * len(tables[0]) <= _MOST_CELLS:
            return None
        slopes = np.stack([table[:, used].T for table in tables], axis=2).reshape(len(used), -1)
        intercepts = [np.broadcast_to(each.intercept_, len(tables[0])) for each in estimators]
        return used, np.ascontiguousarray(slopes), np.stack(intercepts, axis=1)[:, :, None]


def _is_softmax(estimator: Any) -> bool:
    """Whether probabilities over many classes are a softmax, and not one class against the rest."""
    return (
        isinstance(estimator, LogisticRegression)
        and estimator.solver != "liblinear"
        and getattr(estimator, "multi_class", None) != "ovr"
    )


def _finish(scores: Floats, output: Output, joint: bool) -> NDArray[Any]:
    """Turn decision scores, with the classes on the first axis, into the output."""
    if len(scores) == 1:
        if output == "label":
            return np.asarray(scores[0] > 0, np.uint8)
        if output == "proba":
            positive = expit(scores)
            return np.concatenate([1 - positive, positive])
        return np.concatenate([-scores / 2, scores / 2])
    if output == "label":
        return np.asarray(scores.argmax(axis=0))
    if output == "score":
        return scores
    return np.asarray(softmax(scores if joint else -np.logaddexp(0, -scores), axis=0))
