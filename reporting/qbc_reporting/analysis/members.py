"""What pruning kept, and what it cost."""

from collections.abc import Sequence

import numpy as np

from qbc_reporting.analysis.scope import SIGNED, Scope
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
    return Pruning(
        members, kept, scope.mean(whole.unbiased - pruned.unbiased, SIGNED), _changed(scope)
    )


def _changed(scope: Scope) -> float | None:
    votes = scope.votes
    if not len(votes.sample):
        return None
    classes = 1 + int(votes.sample_votes.max(initial=0))
    pruned, whole = (tally(votes.sample_votes, classes, w) for w in (scope.weights, None))
    differs = whole[np.arange(len(whole)), pruned.argmax(axis=1)] < whole.max(axis=1)
    return float(np.average(differs, weights=votes.pool_copies[votes.sample]))
