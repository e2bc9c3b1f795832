"""The members of a committee for tags. Each tag of each row is a question with two classes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from qbc_labeling.model.training_set import Model, TrainingSet
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_plugin.members import Members, Output

# Normal priors for the weights in a member's log-odds, as mean and deviation. In order: the
# constant, the tag's own log-odds, the score, the row's best score, and score × log-odds.
_PRIORS = [(-1.5, 1.5), (0.4, 0.3), (5.0, 3.0), (-1.0, 1.5), (0.0, 1.0)]
_MOST_PAIRS = 50_000  # a few weights need no more
_NEWTON_STEPS, _LONGEST_STEP = 12, 4.0  # the latter in log-odds
_SURE = 1e-6


class Hint(NamedTuple):
    """What is known of each tag on each row without a model, and the prior of its weight."""

    values: Array  # (rows, tags)
    prior: tuple[float, float]


class TagGroup(NamedTuple):
    """Tags that are learned together, from the rows on which they are all known."""

    tags: Array
    rows: Array
    training: TrainingSet


class TagMember:
    """A model's scores for every tag, turned into probabilities by one logit that all tags share.

    So a tag with two examples, or none, borrows from the others what a score is worth.
    """

    def __init__(self, name: str, model: Model | None) -> None:
        self.name = name
        self.model = model  # None for a member that goes by the hints alone

    def fit(
        self, views: Views, present: Array, groups: Sequence[TagGroup], hints: Sequence[Hint]
    ) -> Array:
        """``present`` is 1, 0, or negative where unknown. Returns held-out probabilities."""
        scores = np.zeros(present.shape, np.float32)
        self.parts: list[tuple[Array, Model]] = []
        for tags, rows, training in groups if self.model else ():
            assert self.model is not None
            model, others = copy.copy(self.model), np.setdiff1d(np.arange(len(views)), rows)
            scores[np.ix_(rows, tags)] = model.fit(training)
            if len(others):
                scores[np.ix_(others, tags)] = model.scores(views[others])
            self.parts.append((tags, model))
        known, there = present >= 0, present > 0
        self.odds = _log_odds(there.sum(axis=0), known.sum(axis=0), present)
        odds = _log_odds(there.sum(axis=0) - there, known.sum(axis=0) - known, present)
        inputs = _inputs(scores, odds, hints)
        pairs = np.flatnonzero(known)[sample_of(int(known.sum()), _MOST_PAIRS)]
        table = np.column_stack([np.broadcast_to(x, scores.shape).ravel()[pairs] for x in inputs])
        priors = np.array([*_PRIORS, *(hint.prior for hint in hints)])
        self.weights = _likeliest(table.astype(float), there.ravel()[pairs], *priors.T)
        return self._chances(inputs)

    def probabilities(self, views: Views, hints: Sequence[Hint]) -> Array:
        scores = np.zeros((len(views), len(self.odds)), np.float32)
        for tags, model in self.parts:
            scores[:, tags] = model.scores(views)
        return self._chances(_inputs(scores, self.odds, hints))

    def _chances(self, inputs: Sequence[Array]) -> Array:
        odds = sum(weight * x for weight, x in zip(self.weights.tolist(), inputs, strict=True))
        return np.asarray(expit(odds).clip(_SURE, 1 - _SURE))


class TagMembers(Members):
    """The committee as strategies read it: a row for each tag of each item."""

    def __init__(
        self, chances: Callable[[Any], Iterator[Array]], weights: Array, n_tags: int
    ) -> None:
        super().__init__([0, 1], weights, offers=("proba", "label"))
        self._chances, self.n_tags = chances, n_tags

    def each(self, features: Any, output: Output) -> Iterator[Array]:
        for chances in map(np.ravel, self._chances(features)):
            yield (chances > 0.5).astype(np.intp) if output == "label" else as_two_classes(chances)

    def by_item(self, merits: Array) -> Array:
        return np.asarray(merits.reshape(-1, self.n_tags).mean(axis=1))


def as_two_classes(chances: Array) -> Array:
    return np.stack([1 - chances, chances], axis=-1)


def _log_odds(examples: Array, rows: Array, present: Array) -> Array:
    """Of each tag on a row about which nothing else is known, smoothed towards the usual tag's."""
    usual = (np.sum(present > 0) + 1) / (np.sum(present >= 0) + 2)
    return np.asarray(np.log((examples + 2 * usual + 0.3) / (rows - examples + 2)), np.float32)


def _inputs(scores: Array, odds: Array, hints: Sequence[Hint]) -> list[Array]:
    best = scores.max(axis=1, keepdims=True)
    return [np.ones(1, "f"), odds, scores, best, scores * odds, *(hint.values for hint in hints)]


def _likeliest(inputs: Array, truth: Array, mean: Array, deviation: Array) -> Array:
    """Logistic regression under normal priors, which scikit-learn cannot centre away from 0."""
    weights, precision = mean.copy(), deviation**-2
    for _ in range(_NEWTON_STEPS):
        chances = expit(inputs @ weights)
        slope = inputs.T @ (chances - truth) + precision * (weights - mean)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        length = np.abs(inputs @ step).max(initial=0)
        weights -= step / max(1, length / _LONGEST_STEP)
        if length < 0.05:
            break
    return weights
