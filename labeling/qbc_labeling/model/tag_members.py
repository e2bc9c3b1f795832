"""The members of a committee for tags. Each tag of each row is a question with two classes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from qbc_labeling.model.tag_logit import fit_logit, logit_chances
from qbc_labeling.model.training_set import Model, TrainingSet
from qbc_labeling.model.views import Array, Views
from qbc_plugin.members import Members, Output


class Hint(NamedTuple):
    """An input of a member's log-odds, with the mean and deviation of its weight's prior."""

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
        inputs, priors = zip(*_own_hints(scores, odds), *hints, strict=True)
        self.weights = fit_logit(inputs, present, priors)
        return logit_chances(self.weights, inputs)

    def probabilities(self, views: Views, hints: Sequence[Hint]) -> Array:
        scores = np.zeros((len(views), len(self.odds)), np.float32)
        for tags, model in self.parts:
            scores[:, tags] = model.scores(views)
        inputs = [hint.values for hint in (*_own_hints(scores, self.odds), *hints)]
        return logit_chances(self.weights, inputs)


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


def _own_hints(scores: Array, odds: Array) -> Iterator[Hint]:
    yield Hint(np.ones(1, "f"), (-1.5, 1.5))
    yield Hint(odds, (0.4, 0.3))
    yield Hint(scores, (5, 3))
    yield Hint(scores.max(axis=1, keepdims=True), (-1, 1.5))  # tags compete for a row
    yield Hint(scores * odds, (0, 1))  # a rare tag's scores are lower
