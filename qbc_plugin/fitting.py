"""Fitting any estimator on the few, uneven labels that active learning starts with."""

import re
import warnings
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.multioutput import MultiOutputClassifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from qbc_plugin.committees import members_of
from qbc_plugin.errors import QbcError
from qbc_plugin.members import Members
from qbc_plugin.rows import take_rows
from qbc_plugin.tags.teaching import allowing_constant_tags, has_tags
from qbc_plugin.wrappers import kind_of

_PLENTY = 50  # labels of each class, with which no model's refusal is put down to their number


class EncodedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Any labels for a model that takes only 0, 1, 2 and so on, as XGBoost does.

    Pickles name this class, so it stays at this path.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        classes, codes = np.unique(np.ravel(y), return_inverse=True)
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(X, codes, **options)
        self.classes_ = classes
        return self

    def predict(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        return self.classes_[self.estimator_.predict(X, **options)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X, **options)

    def qbc_members(self) -> Members:
        check_is_fitted(self)
        members = members_of(self.estimator_).copy()
        members.classes = self.classes_[members.classes]
        return members


def has_classes(estimator: Any, y: NDArray[Any]) -> bool:
    """Whether each item has one class, and not a number or several tags."""
    if y.size != len(y) or kind_of(estimator) == "regressor":
        return False
    with warnings.catch_warnings(action="ignore"):  # that so few labels have so many classes
        return y.dtype == object or type_of_target(y) != "continuous"


def are_alike(estimator: Any, y: NDArray[Any]) -> bool:
    """Whether all the items have the same label, or the same tags."""
    return len(np.unique(y, axis=0 if has_tags(estimator, y) else None)) < 2


def every_class(estimator: Any, y: NDArray[Any], classes: Any) -> dict[str, Any]:
    """The option by which ``partial_fit`` learns of the classes or tags to come."""
    if has_tags(estimator, y):
        by_tag = isinstance(estimator, MultiOutputClassifier)
        return {"classes": [np.arange(2)] * y.shape[1] if by_tag else np.arange(y.shape[1])}
    if classes is None and kind_of(estimator) == "classifier":
        raise QbcError("incremental=True needs every class in advance. Give them as classes=.")
    return {} if classes is None else {"classes": np.unique(classes)}


def is_weights(option: str) -> bool:
    return option.endswith("sample_weight")  # a pipeline's starts with the name of a step


def options_for(rows: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options of a fit on some of the rows."""
    return {
        name: np.asarray(value)[rows] if is_weights(name) else value
        for name, value in options.items()
    }


def fit_labels(estimator: Any, X: Any, y: NDArray[Any], options: dict[str, Any]) -> Any:
    """``estimator``, fitted; or, if it refuses these labels and takes their codes, a wrapper."""
    try:
        with allowing_constant_tags(estimator, y):
            estimator.fit(X, y, **options)
    except ValueError as error:
        if not has_classes(estimator, y) or isinstance(estimator, EncodedClassifier):
            raise
        try:
            estimator = EncodedClassifier(estimator).fit(X, y, **options)
        except ValueError:
            raise error from None
    if len(y) < _PLENTY and kind_of(estimator):
        estimator.predict(take_rows(X, [0]))  # too few neighbours show only now
    return estimator


def lacks_only_labels(
    estimator: Any, X: Any, y: NDArray[Any], options: dict[str, Any], error: Exception
) -> bool:
    """Whether a fit that raised ``error`` works once each class's rows are repeated many times.

    That tells a model that needs more labels from one that refuses a row.
    """
    _, group, counts = np.unique(_groups(estimator, y), return_inverse=True, return_counts=True)
    rows = np.arange(len(y)).repeat(_PLENTY // counts[group] + 1)
    if has_tags(estimator, y):  # the trial needs both values of every tag
        both, flipped = rows.repeat(2), y[rows].astype(int).repeat(2, axis=0)
        flipped[1::2] ^= 1
        rarest = min((y == value).sum(axis=0).min() for value in (0, 1))
        return bool(rarest < _PLENTY) and _try(estimator, X, both, flipped, options) is not None
    if len(counts) == 1 and has_classes(estimator, y):  # the trial needs a second class
        twice, two = np.tile(rows, 2), np.repeat([0, 1], len(rows))
        said = re.search(r"\bclass(es)?\b", str(error)) and "NaN" not in str(error)
        return bool(said) or _try(estimator, X, twice, two, options) is not None
    return bool(counts.min() < _PLENTY) and _try(estimator, X, rows, y[rows], options) is not None


def fit_if_possible(estimator: Any, X: Any, y: NDArray[Any], options: dict[str, Any]) -> Any:
    """A fitted estimator, or None while the labels are too few. Other refusals are raised.

    Classes that are too rare for the model, as for a search's folds, are left out of the fit.
    """
    try:
        return fit_labels(estimator, X, y, options) if len(y) else None
    except ValueError as error:
        if not lacks_only_labels(estimator, X, y, options, error):
            raise
    classes, counts = np.unique(_groups(estimator, y), return_counts=True)
    for least in np.unique(counts)[1:]:
        rows, rare = np.flatnonzero(np.isin(y, classes[counts >= least])), classes[counts < least]
        if (
            len(classes) - len(rare) > 1
            and (fitted := _try(estimator, X, rows, y[rows], options)) is not None
        ):
            warnings.warn(
                f"The model leaves out {rare.tolist()} until they have more labels.", stacklevel=2
            )
            return fitted
    return None


def _groups(estimator: Any, y: NDArray[Any]) -> NDArray[Any]:
    return y.ravel() if has_classes(estimator, y) else np.zeros(len(y))


def _try(estimator: Any, X: Any, rows: Any, y: NDArray[Any], options: dict[str, Any]) -> Any:
    """A copy that is fitted on ``rows`` and their labels ``y``, or None if it refuses."""
    model, X = clone(estimator, safe=False), take_rows(X, rows)
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        return fit_labels(model, X, y, options_for(rows, options))
    return None
