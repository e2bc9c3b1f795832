"""The committee's fit where an answer is one class, with voters and without."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qbc_labeling.learners import queueing
from qbc_labeling.learners.base import MemberVotes, RoundInput
from qbc_labeling.learners.pool_fit import PoolFit, SetUp, member_records
from qbc_labeling.model.training_set import ClassNames
from qbc_labeling.model.views import Views
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

if TYPE_CHECKING:
    from qbc_labeling.learners.vote_features import VoteFeatures
    from qbc_labeling.model.committee import CommitteeClassifier


def fit_classes(learner: SetUp, given: RoundInput, votes: VoteFeatures | None) -> PoolFit:
    return VoteFit(learner, given, votes) if votes else CommitteeFit(learner, given)


class CommitteeFit(PoolFit):
    committee: CommitteeClassifier

    def outputs_on(self, views: Views) -> Floats:
        return self.committee.qbc_members().mean(views, "proba")

    def confidence(self, outputs: Floats) -> Floats:
        return self.committee.calibration_.confidence(outputs)

    @property
    def held_out(self) -> Floats:
        return self.committee.evidence_.held_out

    @cached_property
    def member_votes(self) -> MemberVotes:
        seen, ids = self.committee.evidence_, np.append(self.classes, NO_CLASS)
        records = member_records(seen.names, seen.errors, seen.weights)
        return MemberVotes(records, ids[seen.votes], seen.sample, ids[seen.sample_votes])

    def _votes_on(self, views: Views) -> Ints:
        return self.classes[self.committee.qbc_members().votes(views)]

    def _grow(self, pool: Views, names: Views | None) -> CommitteeClassifier:
        # Imported late: a cold start should not wait for scikit-learn.
        from qbc_labeling.model.committee import CommitteeClassifier

        given, learner = self.given, self._learner
        return CommitteeClassifier(
            learner.committee, prune=learner.prune, random_state=given.seed
        ).fit(self._labelled, given.labels, pool, audited=given.audited, names=self._named(names))

    def _named(self, names: Views | None) -> ClassNames | None:
        return None if names is None else ClassNames(self.given.classes, names)


class VoteFit(CommitteeFit):
    """It needs no label."""

    has_learned = True
    vote_features: VoteFeatures

    def vote_chances(self, votes: Ints, outputs: Floats) -> Floats:
        chances = self.committee.calibration_.probabilities(outputs)
        return np.take_along_axis(chances, np.searchsorted(self.classes, votes), axis=1)

    def _scored(self) -> queueing.Scored:
        scored, votes = super()._scored(), self.vote_features
        voted = votes.voted.tolist() if votes.views.confirmed else []
        return replace(scored, classes_met=scored.classes_met + voted)

    @property
    def _views_read(self) -> set[str]:
        taught = self.vote_features.views.committee
        return self.committee.views_read() | (taught.views_read() if taught else set())

    def _grow(self, pool: Views, names: Views | None) -> CommitteeClassifier:
        from qbc_labeling.model.vote_committee import VoteCommittee

        given, learner = self.given, self._learner
        committee = VoteCommittee(learner.committee, prune=learner.prune, random_state=given.seed)
        return committee.fit_with_votes(
            self._labelled,
            given.labels,
            pool,
            audited=given.audited,
            names=self._named(names),
            voters=given.voters.each,
            votes=self.vote_features.views,
        )
