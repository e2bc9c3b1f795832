"""The unlabelled items in order of their likeness to one class, quickly enough for every answer.

One linear support vector machine does it, since a committee's round would take too long.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from qbc_labeling.kinds import giving
from qbc_labeling.learners import batches, queueing
from qbc_labeling.learners.base import RoundInput
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.ranking_features import RankingFeatures
from qbc_labeling.ledger.reading import LIKELY
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.views import Array, sample_of
from qbc_plugin.arrays import Ints
from qbc_storage.records import Ask

_COST = 0.6
_FINDS_WEIGH = 40  # together, against all the other examples together
# Few unread items are of a rare class, so some stand in for the examples that are still lacking.
_PRESUMED, _PRESUMED_WEIGHT = 100, 0.05
_VOTE = 0.5  # a vote's value as a feature, where a text's words have a length of about 1
_MOST_TYPICAL = 400
_MOST_EXAMPLES = 1500  # of either side, which keeps a long session's rounds quick


class Ranker:
    """It keeps a pool's features from round to round."""

    def __init__(self, pool: StoredPool) -> None:
        self.pool = pool
        self._features: RankingFeatures | None = None

    def rank(self, given: RoundInput, sought: int | None, description: str) -> list[Ask]:
        """With no find, description or voter, the class's name takes turns with typical items."""
        with one_thread():
            if sought is None:
                return self._explore(given, sought)
            finds = given.items[given.answer_type.holds(given.labels, sought)]
            if not (len(finds) or description or given.voters):
                return self._explore(given, sought)
            return self._likeliest(given, sought, finds, description) or self._explore(
                given, sought
            )

    def _explore(self, given: RoundInput, sought: int | None) -> list[Ask]:
        few = replace(given, queue_size=min(given.queue_size, _MOST_TYPICAL))
        typical = queueing.cold_start(self.pool, few, queueing.DEFAULT_STRATEGY)
        if sought is None:
            return typical
        name = given.class_texts[given.classes.tolist().index(sought)]
        ways = [self._likeliest(given, sought, given.items[:0], name), typical]
        asks = {ask.item_id: ask for way in ways for ask in way}
        # Only a queue's first few may be asked, so the turns follow the count of labels.
        rows = [[ask.item_id for ask in way] for way in ways][:: 1 - 2 * (len(given.items) % 2)]
        return [asks[row] for row in batches.interleave(rows)[: given.queue_size]]

    def _likeliest(
        self, given: RoundInput, sought: int, finds: Ints, description: str
    ) -> list[Ask]:
        """Empty if there is nothing to go by."""
        if not (len(finds) or given.voters or giving("ngrams", self.pool.columns)):
            return []
        if self._features is None or self._features.embedded != given.embedded:
            self._features = RankingFeatures(self.pool, embedded=given.embedded)
        features, rng = self._features, np.random.default_rng([given.seed, len(given.items)])
        unread = np.union1d(given.pool, given.carried)
        if features.keeps_all:
            unread = np.setdiff1d(self.pool.originals, given.items)
        finds = _some(finds, _MOST_EXAMPLES, rng)
        wanted = [features.of(finds)] if len(finds) else []
        if description and features.has_text:
            wanted += [row for row in [features.of_description(description)] if row.nnz]
        rows = rng.permutation(np.setdiff1d(unread, given.excluded))  # so ties fall by chance
        if not ((wanted or given.voters) and len(rows)):
            return []
        lacking = given.knowing(sought) & ~given.answer_type.holds(given.labels, sought)
        others = _some(given.items[lacking], _MOST_EXAMPLES, rng)
        weights = np.repeat([1, _PRESUMED_WEIGHT], [len(others), len(rows[:_PRESUMED])])
        others = np.concatenate([others, rows[:_PRESUMED]])
        if given.voters:
            said = partial(self._votes_for, sought, given)
            scores = _scores_with_votes(features, said, wanted, finds, others, weights, rows)
        else:
            direction = _separate(sp.vstack(wanted), features.of(others), weights)
            scores = features.scores(rows, direction)
        best = np.argsort(-scores, kind="stable")[: given.queue_size]
        return [Ask(int(rows[i]), LIKELY, float(scores[i])) for i in best]

    def _votes_for(self, sought: int, given: RoundInput, rows: Ints) -> Array:
        return _VOTE * given.answer_type.holds(self.pool.votes(given.voters, rows).votes, sought)


def _scores_with_votes(
    features: RankingFeatures,
    said: Callable[[Ints], Array],
    wanted: list[sp.csr_array],
    finds: Ints,
    others: Ints,
    weights: Array,
    rows: Ints,
) -> Array:
    """Each voter is one more column, and a row that has all their votes stands in for a find."""
    unwanted, against = features.of(others), said(others)
    examples = sp.vstack([*wanted, sp.csr_array((1, unwanted.shape[1]))])
    backing = np.zeros((examples.shape[0], against.shape[1]))
    backing[: len(finds)], backing[-1] = said(finds), _VOTE
    direction = _separate(sp.hstack([examples, backing]), sp.hstack([unwanted, against]), weights)
    usual, by_voter = np.split(direction, [unwanted.shape[1]])
    return np.asarray(features.scores(rows, usual) + said(rows) @ by_voter)


def _some(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    return rows[sample_of(len(rows), most, rng)]


def _separate(wanted: sp.csr_array, unwanted: sp.csr_array, weights: Array) -> Array:
    """The direction from the unwanted rows, which have ``weights``, to the wanted ones."""
    from sklearn.svm import LinearSVC

    finds = wanted.shape[0]
    weights = np.append(np.full(finds, _FINDS_WEIGH * weights.sum() / finds), weights)
    rows = sp.vstack([wanted, unwanted], format="csr")
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    machine = LinearSVC(C=_COST, dual=True, intercept_scaling=0.3, tol=0.05, random_state=0)
    machine.fit(rows, np.arange(len(weights)) < finds, weights / weights.mean())
    return np.asarray(machine.coef_[0])
