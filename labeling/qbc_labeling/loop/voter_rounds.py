"""What a round says of the voters."""

from typing import Any

from qbc_labeling.estimates.voter_accuracy import Labelled, Unlabelled, judge_voters
from qbc_labeling.learners.base import Fit
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_fit import PoolFit
from qbc_plugin.arrays import NO_CLASS


def voter_figures(pool: StoredPool, fit: Fit) -> dict[str, Any]:
    """As JSON, for `VoterFigures.saved`."""
    given = fit.given
    if not given.voters:
        return {}
    from qbc_labeling.model.vote_table import borne_out

    on_items, on_pool = (pool.votes(given.voters, rows).votes for rows in (given.items, given.pool))
    agreed = borne_out(given.voters, on_items, given.labels)
    seen = Labelled(on_items, pool.copies[given.items], agreed, given.audited)
    rows = given.pool_copies * (len(pool) - seen.copies.sum()) / max(given.pool_copies.sum(), 1)
    names = [voter.name for voter in given.voters.each]
    chances, changed = None, {}
    if isinstance(fit, PoolFit) and fit.vote_features:
        chances = fit.vote_chances(on_pool, fit.pool_outputs)
        predicted = given.answer_type.decide(fit.pool_outputs, fit.classes).codes
        overruled = (on_pool != NO_CLASS) & ~borne_out(given.voters, on_pool, predicted)
        counts = seen.copies @ ((on_items != NO_CLASS) & ~agreed) + rows @ overruled
        changed = dict(zip(names, map(round, counts.tolist()), strict=True))
    found = judge_voters(names, seen, Unlabelled(on_pool, rows, chances))
    voters = [[*f[:4], f.accuracy and [*f.accuracy], f.wrong] for f in found]
    return {"voters": voters, "changed_votes": changed}
