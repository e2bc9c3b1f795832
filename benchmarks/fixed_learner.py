"""A learner whose predictions and confidence are given, to put the guarantee to a hard test."""

import numpy as np

from qbc_labeling.learners.base import MemberRecord, MemberVotes, ModelFit
from qbc_storage.records import Ask


class FixedLearner:
    def __init__(self, predicted, confidence):
        """For two classes, by row."""
        self.recipe = {"learner": "fixed"}
        self.outputs = np.where(predicted[:, None] == [0, 1], 1, -1) * (confidence[:, None] - 0.5)
        self.outputs += 0.5

    def fit(self, given):
        return _FixedFit(self, given)


class _FixedFit(ModelFit):
    def __init__(self, learner, given):
        self.given, self.classes, self.recipe = given, given.classes, learner.recipe
        self._outputs = learner.outputs

    def outputs(self, rows):
        return self._outputs[rows]

    def confidence(self, outputs):
        return outputs.max(axis=1)

    @property
    def held_out(self):
        return self.outputs(self.given.items)

    @property
    def member_votes(self):
        votes, none = self.held_out.argmax(axis=1)[:, None], np.empty(0, int)
        return MemberVotes([MemberRecord("fixed", None, 1.0)], votes, none, none[:, None])

    def most_informative(self):
        free = np.setdiff1d(self.given.pool, self.given.excluded)
        free = np.random.default_rng(self.given.seed).permutation(free)
        order = np.argsort(self.confidence(self.outputs(free)), kind="stable")
        return [Ask(int(row), "disagreement") for row in free[order][: self.given.queue_size]]
