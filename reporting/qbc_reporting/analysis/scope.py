"""Means of per-item values: for the unlabelled rows where the audit allows, or else as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.pool_means import pool_mean
from qbc_labeling.estimates.sample import AuditedSample, audited_sample
from qbc_labeling.ledger.round_votes import Votes
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.findings import Basis
from qbc_storage.records import Draw, Round

FEWEST_HELD_OUT = 10
SIGNED = (-1.0, 1.0)


@dataclass(frozen=True)
class Scope:
    """One round's votes, and what figures made from them can speak of."""

    votes: Votes
    weights: Floats  # the members', 0 for a pruned one
    labels: Ints  # NO_CLASS where the class is gone; an audit item has its first blind answer
    sample: AuditedSample | None
    accuracy: Estimate | None  # the round's own figure, where there is a sample

    @classmethod
    def of(cls, record: Round, votes: Votes | None, audit: Sequence[Draw]) -> Self | None:
        """None with too few held-out votes to say anything."""
        if votes is None:
            return None
        weights = np.array([member["weight"] for member in record.committee["members"]])
        accuracy = Estimate.saved(record.figures)
        if accuracy and (sample := audited_sample(votes, _seen_by(record, votes, audit))):
            scope = cls(votes, weights, sample.labels, sample, accuracy)
        else:
            scope = cls(votes, weights, votes.labels, None, None)
        return scope if scope.held_out.sum() >= FEWEST_HELD_OUT else None

    @property
    def basis(self) -> Basis:
        return "unlabelled" if self.sample else "labelled"

    @property
    def held_out(self) -> NDArray[np.bool_]:
        return np.asarray((self.votes.predicted != NO_CLASS) & (self.labels != NO_CLASS))

    def right(self, predicted: Ints) -> Floats:
        """1 where a held-out vote is the label, 0 where not, and NaN without either."""
        known = (predicted != NO_CLASS) & (self.labels != NO_CLASS)
        return np.where(known, predicted == self.labels, np.nan)

    def mean(self, values: Floats, bounds: tuple[float, float] = (0, 1)) -> Estimate | None:
        """``values`` follow the labelled items, and are NaN where unknown."""
        if self.sample:
            return pool_mean(self.sample, values, bounds)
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
        return spanning(own.estimate + gap.estimate, found, own)


def complement(figure: Estimate) -> Estimate:
    return Estimate(1 - figure.estimate, 1 - figure.high, 1 - figure.low)


def told_apart(one: Estimate, other: Estimate) -> bool:
    """Whether the gap between two figures is more than their intervals allow together."""
    lower, upper = sorted([one, other])
    reach = np.hypot(upper.estimate - upper.low, lower.high - lower.estimate)
    return bool(upper.estimate - lower.estimate > reach)


def moved(figure: Estimate, estimate: float) -> Estimate:
    """Another estimate with an interval as wide, but for what a share cannot be."""
    floor = -1.0 if figure.low < 0 else 0.0
    ends = np.array(figure) + np.clip(estimate, floor, 1) - figure.estimate
    return Estimate(*np.clip(ends, floor, 1).tolist())


def spanning(estimate: float, *figures: Estimate) -> Estimate:
    """An estimate whose interval reaches as far, on each side, as that of any of the figures."""
    estimates, lows, highs = zip(*(moved(figure, estimate) for figure in figures), strict=True)
    return Estimate(estimates[0], min(lows), max(highs))


def within(figure: Estimate, size: float) -> Estimate:
    """A figure that is known to lie between −``size`` and ``size``."""
    return Estimate(*np.clip(figure, -size, size).tolist())


def plain_mean(
    values: Floats, bounds: tuple[float, float] = (0, 1), weights: Floats | Ints | None = None
) -> Estimate | None:
    """The mean of a random sample, with Wilson's interval narrowed to the values' own spread."""
    known = ~np.isnan(values)
    if not known.any():
        return None
    floor, span = bounds[0], bounds[1] - bounds[0]
    scaled = (values[known] - floor) / span
    shares = np.ones(len(scaled)) if weights is None else weights[known]
    shares = shares / shares.sum()
    mean, count = float(np.clip(shares @ scaled, 0, 1)), 1 / (shares @ shares)
    coin = mean * (1 - mean)
    spread = (count * shares @ (scaled - mean) ** 2 + coin) / (count + 1)
    low, high = wilson(mean, count * coin / spread if coin > 1e-9 else count)
    return Estimate(*(floor + span * value for value in (mean, low, high)))


def _seen_by(record: Round, votes: Votes, audit: Sequence[Draw]) -> list[Draw]:
    items = set(votes.items.tolist())
    earlier = (draw for draw in audit if draw.revision < record.revision)
    return [draw for draw in earlier if draw.answer is None or draw.item_id in items]
