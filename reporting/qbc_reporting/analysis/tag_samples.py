"""A round with tags as the two-class questions that it consists of."""

from dataclasses import dataclass, replace

import numpy as np

from qbc_labeling.answers.tags import present_in
from qbc_labeling.estimates.f1 import first_answers, tag_votes
from qbc_labeling.estimates.intervals import Estimate
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.analysis.round_sample import RoundSample


@dataclass(frozen=True)
class PairSample(RoundSample):
    """Its labels and votes have a row for each tag of each item. A mean is still over items."""

    tags: int

    def mean(self, values: Floats, bounds: tuple[float, float] = (0, 1)) -> Estimate | None:
        by_item = np.ma.masked_invalid(values.reshape(-1, self.tags)).mean(axis=1)
        return super().mean(by_item.filled(np.nan), bounds)


def as_decisions(sample: RoundSample) -> RoundSample:
    """The same round, with a row for each choice that its members make."""
    if (by_tag := sample.votes.by_tag) is None:
        return sample
    members = present_in(sample.votes.votes, by_tag.tags).transpose(0, 2, 1)
    votes = replace(
        sample.votes,
        votes=members.reshape(-1, len(sample.weights)).astype(int),
        predicted=(by_tag.held_out > by_tag.cuts).ravel().astype(int),
    )
    labels = tags_given(sample).ravel()
    return PairSample(votes, sample.weights, labels, sample.audited, None, len(by_tag.tags))


def of_each_tag(sample: RoundSample) -> dict[int, RoundSample]:
    """By id. The pool is cut into bands by the tag's own margin."""
    votes, by_tag, given = sample.votes, tag_votes(sample.votes), tags_given(sample)
    members, samples = present_in(votes.votes, by_tag.tags).astype(int), {}
    for place, (tag, cut) in enumerate(zip(by_tag.tags.tolist(), by_tag.cuts, strict=True)):
        held_out, labels = by_tag.held_out[:, place], given[:, place]
        own = replace(
            votes,
            votes=members[:, :, place],
            predicted=np.where(labels == NO_CLASS, NO_CLASS, held_out > cut),
            margin=_margin(held_out, cut),
            pool_margin=_margin(by_tag.pool[:, place], cut),
        )
        audited = replace(sample.audited, votes=own, labels=labels) if sample.audited else None
        samples[tag] = RoundSample(own, sample.weights, labels, audited, None)
    return samples


def tags_given(sample: RoundSample) -> Ints:
    """Shape (items, tags): 1, 0, or NO_CLASS where an answer is older than the tag."""
    return first_answers(sample.audited) if sample.audited else tag_votes(sample.votes).present


def _margin(chances: Floats, cut: float) -> Floats:
    """1 less twice the chance of a wrong decision, which is greatest just above a low cut."""
    return np.where(chances > cut, 2 * chances - 1, 1 - 2 * chances)
