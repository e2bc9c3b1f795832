"""Means of per-item values: for the unlabelled rows where the audit allows, or else as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.pool_means import plain_mean, pool_mean
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.results.latest_round import FEWEST_HELD_OUT, RoundWithVotes
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.analysis.intervals import SIGNED, complement, with_widest_interval
from qbc_reporting.findings import Basis
from qbc_storage.records import Draw, Round


def saved_votes(view: SessionView, rounds: Sequence[Round]) -> list[RoundWithVotes]:
    kept = view.kept_votes()
    return [RoundWithVotes(record, kept[record.id]) for record in rounds if record.id in kept]


@dataclass(frozen=True)
class RoundSample:
    """One round's votes, and what figures made from them can speak of."""

    votes: Votes
    weights: Floats  # the members', 0 for a pruned one
    labels: Ints  # NO_CLASS where the class is gone; an audit item has its first blind answer
    audited: AuditedSample | None  # None with too few audit items
    accuracy: Estimate | None  # the round's own figure, where it is audited

    @classmethod
    def of(cls, record: Round, votes: Votes | None, audit: Sequence[Draw]) -> Self | None:
        """None with too few held-out votes to say anything."""
        if votes is None:
            return None
        weights = np.array([member["weight"] for member in record.committee["members"]])
        if audited := RoundWithVotes(record, votes).audited(audit):
            return cls(votes, weights, audited.labels, audited, Estimate.saved(record.figures))
        sample = cls(votes, weights, votes.labels, None, None)
        return sample if sample.held_out.sum() >= FEWEST_HELD_OUT else None

    @property
    def basis(self) -> Basis:
        return "unlabelled" if self.audited else "labelled"

    @property
    def held_out(self) -> NDArray[np.bool_]:
        return np.asarray((self.votes.predicted != NO_CLASS) & (self.labels != NO_CLASS))

    def right(self, predicted: Ints) -> Floats:
        """1 where a held-out vote is the label, 0 where not, and NaN without either."""
        known = (predicted != NO_CLASS) & (self.labels != NO_CLASS)
        return np.where(known, predicted == self.labels, np.nan)

    def mean(self, values: Floats, bounds: tuple[float, float] = (0, 1)) -> Estimate | None:
        """``values`` follow the labelled items, and are NaN where unknown."""
        if self.audited:
            return pool_mean(self.audited, values, bounds)
        return plain_mean(values, bounds)

    def error(self, wrong: Floats) -> Estimate | None:
        """The mean of an error like the committee's own, in step with the round's accuracy.

        That figure comes from a finer model than a mean, so only the gap to it is measured here.
        """
        found = self.mean(wrong)
        gap = self.mean(wrong - (1 - self.right(self.votes.predicted)), SIGNED)
        if found is None or gap is None or self.accuracy is None:
            return found
        own = complement(self.accuracy)
        return with_widest_interval(own.estimate + gap.estimate, found, own)
