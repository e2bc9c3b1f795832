"""Members that are fitted estimators, asked through their public methods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.utils.validation import check_array, validate_data

from qbc_plugin.errors import QbcError
from qbc_plugin.members import Members, Output
from qbc_plugin.rows import count_rows, sliceable, take_rows
from qbc_plugin.thresholds import Threshold, threshold_of
from qbc_plugin.wrappers import unwrap

METHODS: dict[Output, str] = {
    "proba": "predict_proba",
    "score": "decision_function",
    "label": "predict",
}


@dataclass(frozen=True)
class AlignedEstimator:
    """A fitted estimator, with how its classes and columns line up with the committee's."""

    estimator: Any
    positions: NDArray[np.intp]  # of its classes among the committee's
    inputs: NDArray[np.intp] | None = None  # the feature columns that it reads; None for all

    def has(self, output: Output) -> bool:
        if output == "score" and len(self.positions) > 2 and _scores_pairs(self.estimator):
            return False  # they can have just as many columns as there are classes
        if self.threshold is not None and output not in ("label", self.threshold.output):
            return False
        return hasattr(self.estimator, METHODS[output])

    @cached_property
    def threshold(self) -> Threshold | None:
        return threshold_of(self.estimator)

    def select(self, X: Any) -> Any:
        return X if self.inputs is None else X[:, self.inputs]


Estimators: TypeAlias = Sequence[AlignedEstimator]


class EstimatorMembers(Members):
    """The plain path, which works for any classifier."""

    def __init__(self, members: Estimators, classes: ArrayLike, weights: ArrayLike) -> None:
        offers = [output for output in METHODS if all(member.has(output) for member in members)]
        super().__init__(classes, weights, offers)
        self.members = members

    def each(self, features: Any, output: Output) -> Iterable[NDArray[Any]]:
        for member in self.members:
            if output == "proba" and len(member.positions) == 1:  # some give it two columns
                values = np.ones((count_rows(features), 1))
            else:
                values = np.asarray(self.ask(member, METHODS[output], features))
            if output == "label":
                yield member.positions[locate(values.ravel(), member.estimator.classes_)]
            else:
                yield self.align(values, member, output)

    def ask(self, member: AlignedEstimator, method: str, features: Any) -> Any:
        return getattr(member.estimator, method)(member.select(features))

    def agree(self, features: Any, rows: NDArray[np.intp], output: Output) -> bool:
        return super().agree(take_rows(sliceable(features), rows), rows, output)

    def align(self, values: NDArray[Any], member: AlignedEstimator, output: Output) -> NDArray[Any]:
        """Spread a member's probabilities or scores over the committee's classes."""
        values = values.astype(float, copy=False).reshape(len(values), -1)
        if output == "score" and values.shape[1] == 1 and len(member.positions) == 2:
            values = values * [-0.5, 0.5]
        if values.shape[1] != len(member.positions):
            raise QbcError(
                f"{type(member.estimator).__name__}.{METHODS[output]} gave {values.shape[1]} "
                f"columns for {len(member.positions)} classes. Use output='label'."
            )
        if member.threshold is not None:
            values = member.threshold.centre(values)
        if np.array_equal(member.positions, np.arange(len(self.classes))):
            return values
        aligned = np.zeros((len(values), len(self.classes)))
        if output == "score":
            # A class that the member never saw ranks last, by a finite step.
            aligned += values.min(axis=1, keepdims=True) - 1
        aligned[:, member.positions] = values
        return aligned


class ForestMembers(EstimatorMembers):
    """The trees of a forest that may recode its rows, asked as its ``predict_proba`` asks them."""

    def ask(self, member: AlignedEstimator, method: str, features: Any) -> Any:
        return getattr(member.estimator, method)(features, check_input=False)


class SharedInputMembers(EstimatorMembers):
    """The base of the fast paths: members of known types, for which one check of the rows does."""

    dtypes: tuple[type, ...]  # that the members read; any other becomes the first

    def features(self, X: Any) -> Any:
        first = self.members[0].estimator
        plain = type(X) is np.ndarray and not hasattr(first, "feature_names_in_")
        if plain and X.dtype.kind == "f" and X.shape[1:] == (first.n_features_in_,):
            # On a small pool the checks would take longer than the members.
            return X if X.dtype in self.dtypes else X.astype(self.dtypes[0])
        options = {"accept_sparse": "csr", "dtype": self.dtypes, "ensure_all_finite": False}
        if any(member.inputs is not None for member in self.members):
            return check_array(X, **options)  # their ensemble has checked the columns
        return validate_data(first, X, reset=False, **options)


def _scores_pairs(model: Any) -> bool:
    """Whether it is an SVC that scores pairs of classes, or hands on the scores of one."""
    core = unwrap(model)[0]
    if hasattr(core, "estimator") and not isinstance(
        core, OneVsRestClassifier | OneVsOneClassifier
    ):
        return _scores_pairs(core.estimator)
    return getattr(core, "decision_function_shape", None) == "ovo"


def locate(labels: ArrayLike, classes: ArrayLike) -> NDArray[np.intp]:
    """The position of each label in ``classes``, which need not be sorted."""
    labels, classes = np.asarray(labels), np.asarray(classes)
    order = np.argsort(classes)
    positions = order[np.searchsorted(classes[order], labels).clip(max=len(classes) - 1)]
    strangers = labels[classes[positions] != labels]
    if len(strangers):
        raise QbcError(
            f"A member predicted {strangers.tolist()[0]!r}, which is not among its classes "
            f"{classes.tolist()}. Members must be classifiers with one label for each item."
        )
    return np.asarray(positions)


def as_array(core: Any, X: Any) -> Any:
    """What the ensemble hands to its members, once it has checked the columns."""
    options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
    return validate_data(core, X, reset=False, **options)
