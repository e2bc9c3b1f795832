"""The round that a result's figures rest on: the saved one, or a new one if that is old."""

from collections.abc import Sequence
from typing import NamedTuple

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.sample import AuditedSample, audited_sample
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import NO_CLASS
from qbc_storage.records import Draw, Round

FEWEST_HELD_OUT = 10
OLD_SHARE = 0.1  # a round is old once this share of the labels came after it


class RoundWithVotes(NamedTuple):
    record: Round
    votes: Votes | None

    def audited(self, audit: Sequence[Draw]) -> AuditedSample | None:
        """With the draws that the round knew of. None where they can't speak for its pool."""
        if self.votes is None or Estimate.saved(self.record.figures) is None:
            return None
        items = set(self.votes.items.tolist())
        earlier = (draw for draw in audit if draw.revision < self.record.revision)
        sample = audited_sample(
            self.votes, [draw for draw in earlier if draw.answer is None or draw.item_id in items]
        )
        if sample is None:
            return None
        held_out = (self.votes.predicted != NO_CLASS) & (sample.labels != NO_CLASS)
        return sample if held_out.sum() >= FEWEST_HELD_OUT else None


def own_learner(latest: Round | None) -> str | None:
    """The kind of learner that made the round, if it was the user's own."""
    name: str | None = latest.committee["recipe"].get("learner") if latest else None
    return name


def fresh_round(view: SessionView) -> RoundWithVotes | None:
    """A round on today's labels, in memory, if the saved one is missing or old."""
    with view.at_one_moment() as still, still.read() as tx:
        latest, status, voters = tx.rounds.latest(), still.status(), still.voters()
        current = (
            latest is not None
            and latest.item_count == status.items
            and status.labels_since <= OLD_SHARE * status.labelled
            and latest.labels <= (1 + OLD_SHARE) * status.labelled
            and not still.regrouped_since(latest.revision)
            and [v.name for v in status.voters] == [v.name for v in voters.each]
        )
        several = still.classes().answer_type.several
    can_learn = bool(voters) or sum(map(bool, status.classes.values())) + several > 1
    if current or not can_learn or own_learner(latest):
        return None
    result = view.current_round(embed=False)
    return RoundWithVotes(result.record, result.fit.votes)
