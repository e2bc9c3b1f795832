"""The members of ensembles that don't keep them as a list of classifiers that are averaged."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier

from qbc_plugin.arrays import Floats
from qbc_plugin.members import Members, Output


class ComputedMembers(Members):
    """``compute(X)`` yields each member's ``native`` output, from which the others follow."""

    def __init__(
        self, model: Any, count: int, native: Output, compute: Callable[[Any], Iterable[Floats]]
    ) -> None:
        offers: list[Output] = [native, "proba", "label"]
        super().__init__(model.classes_, np.ones(count), [*dict.fromkeys(offers)])
        self.model, self._compute = model, compute

    def each(self, features: Any, output: Output) -> Iterator[NDArray[Any]]:
        for values in self._compute(features):
            columns = values.reshape(len(values), -1).astype(float)
            columns = columns * [-0.5, 0.5] if columns.shape[1] == 1 else columns
            if output == "label":
                yield columns.argmax(axis=1)
            else:
                yield columns if output == self.offers[0] else softmax(columns, axis=1)


class StackMembers(ComputedMembers):
    """A stack's first layer. Its probabilities are joined by the final estimator, not averaged."""

    def combine(self, features: Any, output: Output) -> Floats:
        if output == "proba":
            return np.asarray(self.model.predict_proba(features))
        return super().combine(features, output)


def offered_members(model: Any) -> Members | None:
    """None unless ``model`` is a fitted classifier of one of these kinds."""
    classes = getattr(model, "classes_", None)
    if classes is None or len(classes) < 2 or np.ndim(classes[0]):
        return None
    if isinstance(model, CalibratedClassifierCV):
        folds = model.calibrated_classifiers_
        return ComputedMembers(model, len(folds), "proba", partial(_probabilities, model, folds))
    if isinstance(model, StackingClassifier) and hasattr(model, "predict_proba"):
        layer = model.estimators_
        return StackMembers(model, len(layer), "proba", partial(_probabilities, model, layer))
    if getattr(model, "boosting_type", None) in ("rf", "random_forest"):
        count = model.booster_.current_iteration()
        return ComputedMembers(model, count, "score", partial(_lightgbm_scores, model, count))
    count = model.get_xgb_params().get("num_parallel_tree") if hasattr(model, "get_booster") else 0
    if count and count > 1 and model.get_booster().num_boosted_rounds() == 1:
        nodes = model.get_booster().trees_to_dataframe()
        leaves = nodes.pivot(index="Tree", columns="Node", values="Gain")
        table = leaves.reindex(columns=range(nodes["Node"].max() + 1)).to_numpy()
        return ComputedMembers(model, count, "score", partial(_xgboost_scores, model, count, table))
    return None


def _probabilities(model: Any, members: Iterable[Any], X: Any) -> Iterator[Floats]:
    for member in members:
        if hasattr(member, "predict_proba"):
            yield member.predict_proba(X)
        else:  # a stack fits its members on the positions of the classes
            yield np.eye(len(model.classes_))[member.predict(X)]


def _lightgbm_scores(model: Any, count: int, X: Any) -> Iterator[Floats]:
    return (
        model.predict(X, raw_score=True, start_iteration=i, num_iteration=1) for i in range(count)
    )


def _xgboost_scores(model: Any, count: int, leaves: Floats, X: Any) -> Floats:
    """The trees lie class by class, and each leaf holds its share of the forest's mean."""
    total = model.predict(X, output_margin=True)
    reached = model.apply(X).reshape(len(total), -1).astype(np.intp)
    shares = leaves[np.arange(len(leaves)), reached].reshape(len(total), -1, count)
    start = total.reshape(len(total), -1) - shares.sum(axis=2)
    return np.asarray(start + count * np.moveaxis(shares, 2, 0))
