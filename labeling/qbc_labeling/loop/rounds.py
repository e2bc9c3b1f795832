"""One round: read a snapshot, fit, let the goal plan, and save the queue and the record."""

import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from qbc_labeling.goals.base import Plan
from qbc_labeling.learners.base import ColdStart, Fit, Learner, Pool
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.ledger.round_votes import pack_votes, thin_votes
from qbc_labeling.loop.schedule import round_lock
from qbc_labeling.loop.snapshots import Snapshot, SnapshotReader
from qbc_labeling.loop.voter_rounds import voter_figures
from qbc_plugin.arrays import Ints
from qbc_storage.records import Ask, Round
from qbc_storage.store import Store

_LOCK_POLL_SECONDS = 0.2


class RoundResult(NamedTuple):
    snapshot: Snapshot
    fit: Fit
    plan: Plan
    record: Round  # not saved, so it has no id


class RoundRunner:
    """Runs a session's rounds, keeping the learner and the last result between them."""

    def __init__(
        self,
        store: Store,
        make_learner: Callable[[Pool], Learner] | None = None,
        *,
        holder: str | None = None,
        notify: Callable[[str], None] = warnings.warn,
    ) -> None:
        self._store, self._make_learner = store, make_learner
        self._holder = holder or uuid4().hex
        self._learner: tuple[Pool, Learner] | None = None
        self.snapshots = SnapshotReader(store, notify)
        self.last: RoundResult | None = None
        self._earlier: tuple[Snapshot, Fit] | None = None
        self._fitting = threading.Lock()  # a screen's thread may go on after it was dismissed

    def run(self, *, wait: bool = True) -> Round | None:
        """Run a round. Unless told to ``wait``, yield to another process and to slow embedding."""
        while True:
            with round_lock(self._store, self._holder) as held:
                if held:
                    start, snapshot = time.perf_counter(), self.snapshots.read(embed=wait)
                    return self._save(self._round(snapshot), start)
            if not wait:
                return None
            time.sleep(_LOCK_POLL_SECONDS)

    def current(self, *, embed: bool = True) -> RoundResult:
        """A round on today's labels, in memory: the last one, if nothing has changed since.

        Its learner is of the kind that made the session's figure. Where that was a user's own and
        is not here, the default committee stands in.
        """
        with self._fitting:
            snapshot = self.snapshots.read(embed=embed, repeatable=True)
            if self.last and _same_labels(self.last.snapshot, snapshot):
                return self.last
            return self._fit(snapshot, self._learner_of_figure(snapshot.pool))

    def fit_on(self, items: Ints) -> tuple[Snapshot, Fit]:
        """Like `current`, on the labels of only these originals: an earlier round's fit again."""
        with self._fitting:
            snapshot = self.snapshots.read(embed=True, repeatable=True, only=items)
            if not (
                (known := self._earlier)
                and _same_labels(known[0], snapshot)
                and np.array_equal(known[0].given.items, snapshot.given.items)
            ):
                fit = self._learner_of_figure(snapshot.pool).fit(snapshot.given)
                known = self._earlier = snapshot, fit
            return known

    def whole_queue(self) -> list[Ask]:
        """Every unlabelled item, skipped ones too, in the order that a round would give them."""
        snapshot = self.snapshots.read(embed=True, repeatable=True)
        given, pool = snapshot.given, snapshot.pool
        rest = np.setdiff1d(pool.originals, given.items)
        none = rest[:0]
        given = replace(
            given,
            pool=rest,
            pool_copies=pool.copies[rest],
            carried=none,
            excluded=none,
            queue_size=len(rest),
        )
        last = self.last
        queue = self._round(replace(snapshot, given=given)).plan.queue()
        self.last = last  # that fit's pool was not a round's
        return queue

    def made(self, record: Round) -> bool:
        """Whether a saved round is by this runner's kind of learner."""
        recipe = self._learner_on(self.snapshots.pool).recipe
        return all(record.committee["recipe"].get(name) == recipe[name] for name in recipe)

    def _learner_of_figure(self, pool: Pool) -> Learner:
        with self._store.read() as tx:
            latest = tx.rounds.latest()
        if latest and self._make_learner is None and not self.made(latest):
            return CommitteeLearner.like(latest.committee["recipe"], pool)
        return self._learner_on(pool)

    def _learner_on(self, pool: Pool) -> Learner:
        if self._learner is None or self._learner[0] is not pool:
            self._learner = pool, (self._make_learner or CommitteeLearner)(pool)
        return self._learner[1]

    def _round(self, snapshot: Snapshot) -> RoundResult:
        """A goal's own ranking spares the committee's fit. A user's learner is always fitted."""
        learner = self._learner_on(snapshot.pool)
        if snapshot.ranking is None or not isinstance(learner, CommitteeLearner):
            return self._fit(snapshot, learner)
        ranked = partial(snapshot.ranking, snapshot.given)
        return self._planned(snapshot, ColdStart(snapshot.given, ranked, learner.recipe))

    def _fit(self, snapshot: Snapshot, learner: Learner) -> RoundResult:
        self.last = self._planned(snapshot, learner.fit(snapshot.given))
        return self.last

    def _planned(self, snapshot: Snapshot, fit: Fit) -> RoundResult:
        plan = snapshot.plan(fit)
        plan = plan._replace(figures=plan.figures | voter_figures(snapshot.pool, fit))
        committee: dict[str, Any] = {
            "members": [member._asdict() for member in fit.members],
            "recipe": fit.recipe,
            "embedded": snapshot.given.embedded,
            "versions": _versions(),
        }
        if snapshot.given.embedded:
            at_hand = snapshot.pool.at_hand
            committee["encoders"] = snapshot.pool.embed_model
            committee["encoded_rows"] = None if at_hand is None else len(at_hand)
        counts = snapshot.revision, snapshot.labelled, len(snapshot.pool)
        return RoundResult(snapshot, fit, plan, Round(0, 0, 0, *counts, plan.figures, committee))

    def _save(self, result: RoundResult, start: float) -> Round:
        queue, save_more, votes = result.plan.queue(), result.plan.prepare(), result.fit.votes
        record = result.record._replace(seconds=time.perf_counter() - start)
        arrays = None if votes is None else pack_votes(votes)
        with self._store.write() as tx:
            latest = tx.rounds.latest()
            # This process stalled and lost the lock, and another has saved newer work.
            if latest is not None and latest.revision > record.revision:
                return latest
            save_more(tx)
            tx.queue.replace(queue)
            record = tx.rounds.add(record, arrays)
            if arrays is not None:
                thin_votes(tx)
        return record


def _same_labels(*snapshots: Snapshot) -> bool:
    seen = [(id(s.pool), s.revision, s.given.embedded, s.given.class_texts) for s in snapshots]
    return seen[0] == seen[1]


@cache
def _versions() -> dict[str, Any]:
    return {name: version(name) for name in ("qbc-plugin", "scikit-learn", "numpy", "scipy")}
