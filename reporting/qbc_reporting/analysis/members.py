"""What pruning kept, and what it cost."""

from collections.abc import Sequence

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.analysis.scope import SIGNED, Scope, plain_mean, within
from qbc_reporting.findings import MemberFigures, Pruning
from qbc_reporting.terms import summarise, tally


def pruning(scope: Scope, names: Sequence[str]) -> Pruning:
    votes, weights = scope.votes, scope.weights
    members = [
        MemberFigures(name, float(weight), scope.error(1 - scope.right(cast)))
        for name, weight, cast in zip(names, weights, votes.votes.T, strict=True)
    ]
    members.sort(key=lambda member: (-member.weight, member.error or (1,)))
    kept = int((weights > 0).sum())
    if kept == len(members):
        return Pruning(members, kept, None, None)
    pruned, whole = (summarise(votes.votes, scope.labels[:, None], w) for w in (weights, None))
    cost, changed = scope.mean(whole.unbiased - pruned.unbiased, SIGNED), _changed(scope)
    if cost and changed and scope.sample:
        cost = within(cost, changed.high)
    return Pruning(members, kept, cost, changed)


def _changed(scope: Scope) -> Estimate | None:
    """Where all members tie, the kept ones' choice is a change in part."""
    votes = scope.votes
    if not len(votes.sample):
        return None
    classes = 1 + int(votes.sample_votes.max(initial=0))
    chosen = tally(votes.sample_votes, classes, scope.weights).argmax(axis=1)
    same = summarise(votes.sample_votes, chosen[:, None]).unbiased
    return plain_mean(1 - same, weights=votes.pool_copies[votes.sample])
