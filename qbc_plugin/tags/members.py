"""The members of a committee that predicts tags."""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.estimators import METHODS
from qbc_plugin.members import Members, Output
from qbc_plugin.tags.models import BOTH, ForestTree, TagModel, known_values, tag_model
from qbc_plugin.wrappers import kind_of, listed, unwrap


class TagMembers(Members):
    """Each tag of each item is a row of its own, with two classes: absent and present."""

    def __init__(self, models: Sequence[TagModel]) -> None:
        offers = [output for output in METHODS if all(model.has(output) for model in models)]
        super().__init__(BOTH, np.ones(len(models)), offers)
        self.models, self.n_tags = models, len(models[0].known)
        if any(len(model.known) != self.n_tags for model in models):
            raise QbcError("The members know different numbers of tags. Fit them on the same tags.")
        by_tag = zip(*(model.known for model in models), strict=True)
        self._varies = np.array([len(set().union(*known)) > 1 for known in by_tag])

    def each(self, features: Any, output: Output) -> Iterator[NDArray[Any]]:
        for model in self.models:
            values = model.ask(features, output).ravel()
            if output == "label":
                yield values.astype(np.intp)
            else:
                values = values.astype(float, copy=False)
                pair = (1 - values, values) if output == "proba" else (-values / 2, values / 2)
                yield np.array(pair).T

    def tells_apart(self) -> bool:
        return bool(self._varies.any())

    def by_item(self, merits: Floats) -> Floats:
        """An item counts as its most disputed tag, among those that have ever varied."""
        return np.asarray(merits.reshape(-1, self.n_tags)[:, self._varies].max(axis=1))

    def by_tag(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a row for each tag of each item, to a row for each item and a last axis of tags."""
        return np.moveaxis(values.reshape(-1, self.n_tags, *values.shape[1:]), 1, -1)


def tag_members(committee: Any, weights: ArrayLike | None = None) -> TagMembers | None:
    """None unless the members predict tags."""
    core, transforms = unwrap(committee)
    estimators = [] if hasattr(core, "qbc_members") else listed(core)
    found = [*map(known_values, estimators)]
    if not any(found):
        return None
    models: list[TagModel] = []
    for estimator, known in zip(estimators, found, strict=True):
        if known is None:
            _refuse(estimator)
        if isinstance(core, RandomForestClassifier | ExtraTreesClassifier):
            models += [ForestTree(tree, known) for tree in core.estimators_]
            transforms.append(core._validate_X_predict)
        else:
            models.append(tag_model(estimator, known))
    weights = getattr(core, "member_weights_", None) if weights is None else weights
    return TagMembers(models).copy(transforms, weights)


def _refuse(estimator: Any) -> NoReturn:
    name = type(estimator).__name__
    if kind_of(estimator) == "classifier" and not hasattr(estimator, "classes_"):
        raise NotFittedError(f"{name} has no classes_. Fit every member first.")
    raise QbcError(
        f"Some members predict tags, but {name} does not. Fit them all on the same columns of "
        "0 and 1."
    )
