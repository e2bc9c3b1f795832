"""The training that a report does, all of it in memory."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_labeling.learners.batches import layout
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.loop.snapshots import Snapshot
from qbc_labeling.results.latest_round import own_learner
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import Floats, Ints, shuffled_by_class
from qbc_reporting.analysis.intervals import SIGNED
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.subpool import Subpool
from qbc_reporting.findings import Resampling

FEWEST_TO_RESAMPLE = 20
_ROWS = 500
_SMALL_POOL = 2000
_REFITS = 3, 8
_SMALLEST_PART, _MOST_PARTS = 500, 4
# In all, which keeps a large session's report quick. The more labels, the less refits vary.
_LABELS_REFITTED = 3000
_PRUNING_ROWS = 200  # a fit asks every member about its pool, and only the kept ones about more
# Votes that share their training labels err together, and the held-out ones chose the members.
# With a plain interval, labels drawn at random often seem to gain from doubling.
_WIDENING = 2


class Refitter:
    """The session's own kind of committee. A user's own learner is not in the session."""

    def __init__(self, view: SessionView) -> None:
        self._view, rounds = view, view.rounds()
        latest = rounds[-1] if rounds else None
        self.possible = own_learner(latest) is None
        self._recipe = latest.committee["recipe"] if latest else {}

    def second_opinion(self) -> Votes | None:
        """The default committee's votes, for a session of bagged trees.

        A few trees are unanimous on many hard items, which would pass for wrong labels.
        """
        if not self.possible or self._recipe.get("committee") != "trees":
            return None
        return CommitteeLearner(self._snapshot.pool).fit(self._snapshot.given).votes

    def on_halves(self, sample: RoundSample) -> tuple[Resampling | None, Estimate | None]:
        """The committee's variance and, where no audit can tell, what the last doubling gained.

        Two random halves of the labels differ about as much as two whole sets of labels would.
        Unlike a bootstrap sample, a half holds no repeats to spoil the members' held-out votes.
        With many labels, smaller sets that overlap more do the same, sooner.
        """
        items, labels = sample.votes.items[sample.held_out], sample.labels[sample.held_out]
        if not self.possible or len(items) < FEWEST_TO_RESAMPLE:
            return None, None
        rng = np.random.default_rng(self._view.settings.seed)
        places = np.sort(rng.permutation(len(sample.votes.pool))[:_ROWS])
        rows, copies = sample.votes.pool[places], sample.votes.pool_copies[places]
        # The last doubling needs each item to be left out by some refit, so it takes twice as many.
        refits = int(np.clip(_LABELS_REFITTED * (2 - bool(sample.audited)) // len(items), *_REFITS))
        parts = np.clip(len(items) // _SMALLEST_PART, 2, _MOST_PARTS) if sample.audited else 2
        halves = training_sets(labels, refits, int(parts), rng)
        if any(len(np.unique(labels[half])) < 2 for half in halves):
            return None, None
        audited = np.isin(items, [draw.item_id for draw in self._view.draws()])
        used = np.unique(np.concatenate(halves)) if sample.audited else np.arange(len(items))
        learner, numbered = self._narrowed(np.union1d(items[used], rows))
        few = rng.permutation(len(rows))[:_PRUNING_ROWS]
        given = replace(
            self._snapshot.given,
            pool=numbered(rows[few]),
            pool_copies=copies[few],
            carried=rows[:0],
        )
        predictions = []
        right = np.full((refits, len(items)), np.nan)  # on the items that a refit did not learn
        for half, row in zip(halves, right, strict=True):
            learned = numbered(items[half])
            fit = learner.fit(
                replace(given, items=learned, labels=labels[half], audited=audited[half])
            )
            if len(rows):
                predictions.append(fit.predict(numbered(rows))[0])
            if not sample.audited:
                rest = np.setdiff1d(np.arange(len(items)), half)
                row[rest] = fit.predict(numbered(items[rest]))[0] == labels[rest]
        gain = _gain(right, sample.right(sample.votes.predicted)[sample.held_out])
        if not predictions:
            return None, gain
        return Resampling(refits, len(rows), _variance(predictions, copies)), gain

    def features(self, rows: Ints) -> Floats:
        """The columns that the committee's trees read. Text is its topics or its embedding."""
        columns = layout(self._learner.features(self._snapshot.given.embedded).of(rows))
        varied = np.ptp(columns, axis=0) > 0
        return columns[:, varied] if varied.any() else columns

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._view.snapshot()

    @cached_property
    def _learner(self) -> CommitteeLearner:
        return CommitteeLearner.like(self._recipe, self._snapshot.pool)

    def _narrowed(self, needed: Ints) -> tuple[CommitteeLearner, Callable[[Ints], Ints]]:
        """A learner that spares a large pool's other rows, and what gives its numbers for these."""
        pool = self._snapshot.pool
        if len(pool) <= _SMALL_POOL:
            return self._learner, np.asarray
        learner = CommitteeLearner.like(self._recipe, Subpool(pool, needed))
        return learner, lambda rows: np.searchsorted(needed, rows)


def training_sets(labels: Ints, count: int, parts: int, rng: np.random.Generator) -> list[Ints]:
    """Positions of 1/``parts`` of each class, of which any two sets differ in 1/``parts``.

    The variance between two sets goes with the share that they differ in over their size, so it
    is that between two whole sets of labels, whatever ``parts`` is. A sole example is in them all.
    """
    base: Ints = np.arange(len(labels))
    if parts > 2:
        base = shuffled_by_class(labels, rng)[:: parts - 1]
    alone = np.flatnonzero(np.bincount(labels)[labels] == 1)
    sets: list[Ints] = []
    for _ in range(count):
        order = base[shuffled_by_class(labels[base], rng)]
        left_out = slice((rng.integers(parts) + 1) % parts, None, parts)
        sets.append(np.union1d(np.delete(order, left_out), alone))
    return sets


def _gain(halves: Floats, whole: Floats) -> Estimate | None:
    """The accuracy with all labels less that with half, item by item. NaN is no vote."""
    voted = ~np.isnan(halves).all(axis=0)
    found = plain_mean(whole[voted] - np.nanmean(halves[:, voted], axis=0), SIGNED)
    if found is None:
        return None
    ends = found.estimate + _WIDENING * (np.array(found) - found.estimate)
    return Estimate(*np.clip(ends, *SIGNED).tolist())


def _variance(predictions: list[Ints], copies: Ints) -> Estimate:
    """Kohavi and Wolpert's variance is half the chance that two refits disagree.

    The interval allows for the sample of rows and, by the jackknife, for the few refits.
    """
    pairs = np.array([*itertools.combinations(range(len(predictions)), 2)])
    halves = np.array([predictions[i] != predictions[j] for i, j in pairs]) / 2
    found = plain_mean(halves.mean(axis=0), (0, 0.5), copies)
    assert found is not None
    by_pair = np.average(halves, axis=1, weights=copies)
    without = [by_pair[(pairs != k).all(axis=1)].mean() for k in range(len(predictions))]
    reach = 2 * np.std(without) * (len(predictions) - 1) ** 0.5
    down, up = np.hypot([found.estimate - found.low, found.high - found.estimate], reach).tolist()
    return Estimate(found.estimate, max(found.estimate - down, 0.0), found.estimate + up)
