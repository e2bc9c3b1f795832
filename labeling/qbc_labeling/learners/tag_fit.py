"""The committee's fit where an answer is any number of tags."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qbc_labeling.answers.tags import codes_of, present_in
from qbc_labeling.learners import queueing
from qbc_labeling.learners.base import MemberVotes
from qbc_labeling.learners.pool_fit import PoolFit, member_records
from qbc_labeling.ledger.round_votes import TagVotes, Votes
from qbc_labeling.model.views import Views
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    from qbc_labeling.model.tag_committee import TagCommittee


class TagFit(PoolFit):
    """Its outputs are the tags' probabilities, with the odds scaled so that each cut is at ½."""

    has_learned = True
    committee: TagCommittee
    _present: Ints

    def outputs_on(self, views: Views) -> Floats:
        return self._outputs_of(self.committee.predict_proba(views))

    def confidence(self, outputs: Floats) -> Floats:
        return self.committee.confidence(self._chances(outputs), outputs > 0.5)

    def vote_chances(self, votes: Ints, outputs: Floats) -> Floats:
        chances, named = self._chances(outputs), present_in(votes, self.classes)
        by_voter: list[Floats] = [
            self.committee.confidence(chances, named[:, place])
            if voter.class_id is None
            else (chances * named[:, place]).sum(axis=1)
            for place, voter in enumerate(self.given.voters.each)
        ]
        return np.stack(by_voter, axis=1)

    @property
    def held_out(self) -> Floats:
        """A tag that an answer does not speak of is left out, so that it disputes none."""
        return np.where(self._present == NO_CLASS, 0, self._outputs_of(self._evidence.held_out))

    @cached_property
    def member_votes(self) -> MemberVotes:
        """No figure for tags reads the members' votes on the pool, so none are kept."""
        seen = self._evidence
        records = member_records(seen.names, seen.errors, seen.weights)
        votes = codes_of(seen.votes, self.classes)
        return MemberVotes(records, votes, self.given.pool[:0], votes[:0])

    @cached_property
    def votes(self) -> Votes | None:
        chances = self._evidence.held_out, self._chances(self.pool_outputs)
        by_tag = TagVotes(self.classes, self._present, *chances, self.committee.cuts_)
        votes = super().votes
        return votes and replace(votes, by_tag=by_tag)

    def _scored(self) -> queueing.Scored:
        """An item's logistic disagreement is the mean of its tags', where rare tags weigh more."""
        weights = (np.sum(self._present > 0, axis=0) + 1) ** -0.5
        margins = 2 * self._chances(self._outputs).astype(float) - 1
        mean = np.log(np.cosh(margins / 2)) @ weights / weights.sum()
        return replace(super()._scored(), margin=2 * np.arccosh(np.exp(mean)))

    def _votes_on(self, views: Views) -> Ints:
        chances = np.stack([*self.committee.member_chances(views)], axis=1)
        return codes_of(chances > self.committee.cuts_, self.classes)

    def _grow(self, pool: Views, names: Views | None) -> TagCommittee:
        from qbc_labeling.model.tag_committee import TagCommittee

        given, learner = self.given, self._learner
        if learner.committee != "mixed":
            raise QbcError("Bagged trees give one class, not tags; use the mixed committee.")
        known = np.column_stack([*map(given.knowing, given.classes.tolist())])
        self._present = np.where(known, present_in(given.labels, given.classes), NO_CLASS)
        committee = TagCommittee(prune=learner.prune, random_state=given.seed)
        votes = self.vote_features.views if self.vote_features else None
        self._evidence = committee.grow(
            self._labelled, self._present, tags=given.classes, pool=pool, names=names, votes=votes
        )
        return committee

    def _outputs_of(self, chances: Floats) -> Floats:
        return _scaled_odds(chances, 1 - self.committee.cuts_)

    def _chances(self, outputs: Floats) -> Floats:
        return _scaled_odds(outputs, self.committee.cuts_)


def _scaled_odds(shares: Floats, half_becomes: Floats) -> Floats:
    scaled = shares * half_becomes
    return np.asarray(scaled / (scaled + (1 - shares) * (1 - half_becomes)))
