"""Members that give each item any number of tags."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from qbc_plugin.errors import QbcError
from qbc_plugin.estimators import METHODS
from qbc_plugin.members import Members, Output
from qbc_plugin.wrappers import listed, unwrap


class TagMembers(Members):
    """Each tag of each item is a row of its own, with two classes: absent and present."""

    def __init__(self, estimators: Sequence[Any], weights: Any) -> None:
        offers = [each for each in METHODS if all(hasattr(e, METHODS[each]) for e in estimators)]
        super().__init__([0, 1], weights, offers)
        self.estimators, self.n_tags = estimators, len(estimators[0].classes_)
        if any(len(each.classes_) != self.n_tags for each in estimators):
            raise QbcError("The members know different numbers of tags. Fit them on the same tags.")

    def each(self, features: Any, output: Output) -> Iterator[NDArray[Any]]:
        for estimator in self.estimators:
            values = getattr(estimator, METHODS[output])(features)
            values = np.ravel(values.toarray() if sp.issparse(values) else values)
            if output == "label":
                yield values.astype(np.intp)
            else:
                pair = (1 - values, values) if output == "proba" else (-values / 2, values / 2)
                yield np.column_stack(pair)


def predicts_tags(model: Any) -> bool:
    """Whether it is a one-vs-rest classifier or a neural network, fitted on a column a tag."""
    core = unwrap(model)[0]
    network = getattr(core, "out_activation_", None) == "logistic" and core.n_outputs_ > 1
    return network or bool(getattr(core, "multilabel_", False))


def tag_members(committee: Any, weights: Any = None) -> Members | None:
    """None unless every member predicts tags."""
    core, transforms = unwrap(committee)
    estimators = listed(core)
    if not estimators or not all(map(predicts_tags, estimators)):
        return None
    weights = getattr(core, "member_weights_", None) if weights is None else weights
    return TagMembers(estimators, np.ones(len(estimators))).copy(transforms, weights)
