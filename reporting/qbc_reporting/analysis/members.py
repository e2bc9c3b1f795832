"""What pruning kept, and what it cost."""

from collections.abc import Sequence

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_reporting.analysis.intervals import SIGNED, clipped
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.findings import MemberFigures, Pruning
from qbc_reporting.terms import summarise, tally


def pruning(sample: RoundSample, names: Sequence[str]) -> Pruning:
    votes, weights = sample.votes, sample.weights
    members = [
        MemberFigures(name, float(weight), sample.error(1 - sample.right(cast)))
        for name, weight, cast in zip(names, weights, votes.votes.T, strict=True)
    ]
    members.sort(key=lambda member: (-member.weight, member.error or (1,)))
    kept = int((weights > 0).sum())
    if kept == len(members):
        return Pruning(members, kept, None, None)
    pruned, whole = (summarise(votes.votes, sample.labels[:, None], w) for w in (weights, None))
    cost, changed = sample.mean(whole.unbiased - pruned.unbiased, SIGNED), _changed(sample)
    if cost and changed and sample.audited:
        cost = clipped(cost, changed.high)
    return Pruning(members, kept, cost, changed)


def _changed(sample: RoundSample) -> Estimate | None:
    """Where all members tie, the kept ones' choice is a change in part."""
    votes = sample.votes
    if not len(votes.sample):
        return None
    classes = 1 + int(votes.sample_votes.max(initial=0))
    chosen = tally(votes.sample_votes, classes, sample.weights).argmax(axis=1)
    same = summarise(votes.sample_votes, chosen[:, None]).unbiased
    return plain_mean(1 - same, weights=votes.pool_copies[votes.sample])
