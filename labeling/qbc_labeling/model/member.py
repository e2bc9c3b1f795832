"""A fitted member, and the members of a committee as strategies and pruning read them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from qbc_labeling.model.training_set import Model, TrainingSet
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_plugin.members import Members, Output

_SHARPNESS = (2.0, 3.0, 4.5, 7.0, 10.0, 15.0, 22.0)
_TUNING_ROWS = 1000


class FittedMember:
    """A model whose scores become probabilities through a softmax tuned on held-out scores."""

    def __init__(self, name: str, model: Model, *, tuned: bool) -> None:
        self.name = name
        self.model = model
        self.tuned = tuned

    def fit(self, training: TrainingSet) -> Array:
        """Returns held-out probabilities; a row of zeros where the member has none."""
        scores = self.model.fit(training).astype(np.float32)
        if not self.tuned:
            return scores
        rows = sample_of(len(training), _TUNING_ROWS)
        tried = _softmax(np.multiply.outer(np.array(_SHARPNESS, np.float32), scores[rows]))
        self.sharpness = _SHARPNESS[
            ((tried - training.targets[rows]) ** 2).sum(axis=(1, 2)).argmin()
        ]
        return _softmax(self.sharpness * scores)

    def probabilities(self, views: Views) -> Array:
        scores = self.model.scores(views)
        return _softmax(self.sharpness * scores) if self.tuned else scores


def _softmax(scores: Array) -> Array:
    # NumPy reduces slowly along a short last axis. Clipping does the job of subtracting the top.
    powers = np.exp(np.clip(scores, -80, 80))
    return np.asarray(powers / (powers @ np.ones(powers.shape[-1], powers.dtype))[..., None])


class CommitteeMembers(Members):
    def __init__(
        self,
        members: Sequence[FittedMember],
        classes: Array,
        weights: Array,
        to_views: Callable[[Any], Views],
    ) -> None:
        super().__init__(classes, weights, offers=("proba", "label"))
        self._members = members
        self._to_views = to_views

    def features(self, X: Any) -> Views:
        return self._to_views(X)

    def each(self, features: Views, output: Output) -> Iterator[Array]:
        for member in self._members:
            probabilities = member.probabilities(features)
            yield probabilities.argmax(axis=1) if output == "label" else probabilities
