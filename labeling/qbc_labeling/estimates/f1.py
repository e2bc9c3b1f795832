"""The F1 of the committee's tags on the unlabelled rows.

The tags' probabilities give an expected F1. The audit items show how far those probabilities are
off, and move the figure the more, the more of them there are.
"""

from typing import NamedTuple, Self

import numpy as np

from qbc_labeling.answers.tags import present_in
from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.pool_means import finite_pool_variance
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.ledger.round_votes import TagVotes, Votes
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

# The probabilities were fitted to all the labels, of which the chosen ones are no fair sample.
_CHOSEN_WORTH, _MOST_WORTH = 0.25, 100  # as random draws: each, and all together
_FEWEST_COMPARED = 50


class Tally(NamedTuple):
    """For each row. F1 is the sum of the first over the sum of the second."""

    twice_right: Floats
    both: Floats  # the tags predicted, and the tags that are there

    @classmethod
    def of(cls, said: Floats, there: Floats) -> Self:
        """``there`` may be probabilities. Both have shape (rows, tags)."""
        return cls(2 * (said * there).sum(axis=1), said.sum(axis=1) + there.sum(axis=1))

    def f1(self, weights: Floats | Ints) -> float:
        return float(weights @ self.twice_right) / max(float(weights @ self.both), 1e-12)

    def excess(self, f1: float) -> Floats:
        return self.twice_right - f1 * self.both


def tag_votes(votes: Votes) -> TagVotes:
    assert votes.by_tag is not None
    return votes.by_tag


def first_answers(sample: AuditedSample) -> Ints:
    """The tags of each labelled item, but for an audit item those of its first, blind answer."""
    by_tag = tag_votes(sample.votes)
    changed = (sample.labels != sample.votes.labels)[:, None] & (by_tag.present != NO_CLASS)
    return np.where(changed, present_in(sample.labels, by_tag.tags), by_tag.present)


def estimate_f1(sample: AuditedSample) -> Estimate:
    by_tag, shares, present = tag_votes(sample.votes), sample.pool_shares, first_answers(sample)
    pool = Tally.of(1.0 * (by_tag.pool > by_tag.cuts), by_tag.pool)
    known = present != NO_CLASS
    said, chances = 1.0 * known * (by_tag.held_out > by_tag.cuts), known * by_tag.held_out
    surprises = Tally(*np.subtract(Tally.of(said, 1.0 * (present > 0)), Tally.of(said, chances)))
    chosen = min(_CHOSEN_WORTH * int(np.sum(sample.drawn == 0)), _MOST_WORTH)
    worth = sample.draws + chosen
    twice_right, size = (
        float(shares @ a + sample.drawn @ b / worth) for a, b in zip(pool, surprises, strict=True)
    )
    size = max(size, 1e-6)
    f1 = float(np.clip(twice_right / size, 0, 1))
    # One row's surprise: as the probabilities have it, or as the audit items show it if larger.
    stakes = np.where(by_tag.pool > by_tag.cuts, 2 - f1, f1) / size
    modelled = shares @ (stakes**2 * by_tag.pool * (1 - by_tag.pool)).sum(axis=1)
    audited = sample.drawn @ (surprises.excess(f1) / size) ** 2 / sample.draws
    spread = max(float(modelled), float(audited), 1e-6)
    # Whatever bias the chosen labels have does not average out, so the interval trusts them less.
    variance = spread * (1 / (sample.draws + chosen / 2) + finite_pool_variance(sample))
    coin = max(f1 * (1 - f1), 1 / worth)
    low, high = wilson(f1, min(coin / variance, 4 * worth * size))
    one_tag = 1 / max(size * sample.population, 1)  # F1 moves in such steps
    return Estimate(f1, *sample.widened(low, min(high + one_tag, 1)))


def baseline_f1(sample: AuditedSample) -> float:
    """What giving the commonest tags to every row would score, with the best number of them."""
    found = np.cumsum(-np.sort(-(sample.pool_shares @ tag_votes(sample.votes).pool)))
    return float((2 * found / (np.arange(1, len(found) + 1) + found[-1])).max())


def f1_gain_since(halfway: Votes, votes: Votes) -> float | None:
    """What today's predictions gain over those made halfway, by today's probabilities."""
    _, now, then = np.intersect1d(votes.pool, halfway.pool, return_indices=True)
    if len(now) < min(_FEWEST_COMPARED, len(votes.pool)):
        return None
    by_tag, copies = tag_votes(votes), votes.pool_copies[now]
    before = present_in(halfway.pool_ranking[then, 0], by_tag.tags)
    chances = by_tag.pool[now]
    old, new = (Tally.of(1.0 * said, chances) for said in (before, chances > by_tag.cuts))
    return max(new.f1(copies) - old.f1(copies), 0)
