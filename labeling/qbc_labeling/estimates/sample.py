"""A round's labelled items as a sample of its unlabelled rows, by the audit's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qbc_labeling.ledger.round_votes import Votes
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_storage.records import Draw


@dataclass(frozen=True)
class AuditedSample:
    """The arrays follow ``votes.items``."""

    votes: Votes
    labels: Ints  # for an audit item its first blind answer, whatever became of it later
    drawn: Floats  # what each counts for as a random draw; 0 if it was none
    unknown: float  # the share of the pool of which the draws say nothing
    population: int  # unlabelled rows, at the last draw
    # By the usable items. A report takes some twenty means of each round with the same ones.
    known_weights: dict[bytes, Floats] = field(default_factory=dict, init=False, compare=False)

    @property
    def draws(self) -> float:
        """How many plain random draws the audit items are worth."""
        return float(self.drawn.sum())

    @cached_property
    def pool_shares(self) -> Floats:
        return np.asarray(self.votes.pool_copies / self.votes.pool_copies.sum())

    def widened(self, low: float, high: float) -> tuple[float, float]:
        """An interval within 0 and 1, given that the unknown rows could be at either end."""
        return low * (1 - self.unknown), high + (1 - high) * self.unknown


def audited_sample(votes: Votes, audit: Sequence[Draw]) -> AuditedSample | None:
    """None without an unlabelled row, or an answered audit item that has a held-out vote."""
    places = {item: place for place, item in enumerate(votes.items.tolist())}
    answered = [
        draw
        for draw in audit
        if draw.answer is not None
        and draw.item_id in places
        and votes.predicted[places[draw.item_id]] != NO_CLASS
    ]
    if not answered or not len(votes.pool):
        return None
    pool_chances = _chances(votes.pool, audit)
    reach = votes.pool_copies * (pool_chances > 0)
    if not reach.any():
        return None
    # Rows that came late had fewer chances of a draw, which makes the sample worth less.
    evenness = 1 / (
        np.average(pool_chances, weights=reach)
        * np.average(1 / np.maximum(pool_chances, 1e-300), weights=reach)
    )
    # A draw lands on a row, so it has counted the item's copies already.
    weights = 1 / _chances(np.array([draw.item_id for draw in answered]), audit)
    where = [places[draw.item_id] for draw in answered]
    drawn = np.bincount(where, weights, len(places)) * evenness * len(answered) / weights.sum()
    labels = votes.labels.copy()
    labels[where] = np.array([draw.answer for draw in answered])
    heard = weights.sum() / (1 / _chances(np.array([draw.item_id for draw in audit]), audit)).sum()
    known = heard * reach.sum() / votes.pool_copies.sum()
    return AuditedSample(votes, labels, drawn, max(0.0, float(1 - known)), audit[-1].population)


def _chances(rows: Ints, audit: Sequence[Draw]) -> Floats:
    """Each row's chance of being drawn, summed over the draws made since it was added."""
    counts, populations = np.array(sorted((d.item_count, d.population) for d in audit)).T
    from_here_on = np.append(np.cumsum(1 / populations[::-1])[::-1], 0)
    return from_here_on[np.searchsorted(counts, rows, side="right")]
