"""Reading one fitted model's tags, in whichever of scikit-learn's forms it gives them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.utils.validation import validate_data

from qbc_plugin.estimators import METHODS, AlignedEstimator, EstimatorMembers
from qbc_plugin.members import Output
from qbc_plugin.rows import count_rows
from qbc_plugin.tags.constants import TagClassifier
from qbc_plugin.tags.labels import is_indicator
from qbc_plugin.wrappers import classes_of, unwrap

BOTH = (0, 1)
Known = Sequence[tuple[int, ...]]  # for each tag, the values that it had in training


class TagModel:
    """A model that predicts all its tags at once."""

    def __init__(self, model: Any, known: Known) -> None:
        self.model, self.known = model, known

    def has(self, output: Output) -> bool:
        return hasattr(self.model, METHODS[output])

    def ask(self, X: Any, output: Output) -> NDArray[Any]:
        """Each tag's 0 or 1, its probability or its signed score, shape (n_samples, n_tags)."""
        values = getattr(self.model, METHODS[output])(X)
        if isinstance(values, list):  # a table for each tag, with a column for each known value
            return self._chances(values)
        return np.asarray(values.toarray() if sp.issparse(values) else values)

    def _chances(self, tables: Sequence[Any]) -> NDArray[Any]:
        pairs = zip(tables, self.known, strict=True)
        return np.column_stack([table[:, -1] * known[-1] for table, known in pairs])


class ForestTree(TagModel):
    """A forest's tree. It was fitted on positions among the forest's values for each tag."""

    def ask(self, X: Any, output: Output) -> NDArray[Any]:
        present = self._chances(self.model.predict_proba(X, check_input=False))
        return present > 0.5 if output == "label" else present


class ModelForEachTag(TagModel):
    """Asks each tag's own classifier, because the wrappers mishandle a constant tag.

    One-vs-rest scores an unseen tag as 0, which reads as the greatest doubt, and a chain raises.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        core, self.transforms = unwrap(model)
        self.chain = core if isinstance(core, ClassifierChain) else None
        self.order = getattr(core, "order_", range(len(core.estimators_)))
        self.parts = [*map(_part, core.estimators_)]
        values = [(part,) if isinstance(part, int) else BOTH for part in self.parts]
        self.known = [values[place] for place in np.argsort(self.order)]

    def has(self, output: Output) -> bool:
        return all(isinstance(part, int) or output in part.offers for part in self.parts)

    def ask(self, X: Any, output: Output) -> NDArray[Any]:
        for transform in self.transforms:
            X = transform(X)
        if self.chain is not None:
            X = validate_data(self.chain, X, accept_sparse="csr", reset=False)
        values = np.empty((count_rows(X), len(self.parts)))
        for tag, part in zip(self.order, self.parts, strict=True):
            values[:, tag] = _present(part, X, output)
            if self.chain is not None:  # the next classifier also reads this one's answer
                said = _present(part, X, "label")[:, None]
                X = sp.hstack([X, said], format="csr") if sp.issparse(X) else np.hstack([X, said])
        return values


def _part(estimator: Any) -> EstimatorMembers | int:
    """One tag's classifier as a committee of one, or the tag's value if it is constant."""
    if isinstance(estimator, TagClassifier):
        return _part(estimator.estimator_) if estimator.constant_ is None else estimator.constant_
    # What one-vs-rest puts in for a constant tag has no classes.
    values = estimator.classes_ if hasattr(estimator, "classes_") else estimator.y_
    if len(values) == 1:
        return int(values[0])
    return EstimatorMembers([AlignedEstimator(estimator, np.arange(2))], BOTH, [1])


def _present(part: EstimatorMembers | int, X: Any, output: Output) -> NDArray[Any]:
    if isinstance(part, int):
        return np.full(count_rows(X), 2 * part - 1 if output == "score" else part)
    (values,) = part.each(X, output)
    if output == "label":
        return values
    return np.asarray(values[:, 1] - values[:, 0] if output == "score" else values[:, 1])


def known_values(model: Any) -> Known | None:
    """None unless the model was fitted on a column of 0 and 1 for each tag."""
    core = unwrap(model)[0]
    classes = classes_of(core)
    if classes is None or not len(classes):
        return None
    if np.ndim(classes[0]):
        tables = [*map(np.asarray, classes)]
        return [tuple(map(int, t)) for t in tables] if all(map(is_indicator, tables)) else None
    if hasattr(core, "get_booster"):  # XGBoost lists 0 and 1, however many tags it has
        settings = json.loads(core.get_booster().save_config())["learner"]["learner_model_param"]
        count = int(settings.get("num_target", 1))
        return [BOTH] * count if count > 1 else None
    # Neural networks and ridge classifiers say so nowhere else.
    target = getattr(getattr(core, "_label_binarizer", None), "y_type_", None)
    several = target == "multilabel-indicator" or getattr(core, "multilabel_", False)
    return [BOTH] * len(classes) if several else None


def tag_model(model: Any, known: Known) -> TagModel:
    core = unwrap(model)[0]
    # A subclass may predict in its own way, and a chain may hand on more than its answers.
    plain = type(core) in (OneVsRestClassifier, MultiOutputClassifier, ClassifierChain)
    plain = plain and getattr(core, "chain_method_", "predict") == "predict"
    if plain and all(hasattr(each, "classes_") or hasattr(each, "y_") for each in core.estimators_):
        return ModelForEachTag(model)
    return TagModel(model, known)
