"""What a round reads: the labels at one revision, and the items to score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qbc_labeling.encoders import progress
from qbc_labeling.goals import goal_of, is_ranked
from qbc_labeling.goals.base import Plan, Ranking
from qbc_labeling.kinds import need_vectors
from qbc_labeling.learners.base import Fit, RoundInput
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.stored_vectors import EncoderError
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.draws import all_draws
from qbc_labeling.ledger.states import codes_of_originals, unknown_on_originals
from qbc_labeling.ledger.voters import read_voters
from qbc_labeling.loop.embedding_plan import EmbeddingPlan
from qbc_labeling.settings import Settings
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError
from qbc_storage.records import State
from qbc_storage.store import Store, Transaction

WHOLE_POOL = 10_000  # the most items that every round scores in full
POOL_SAMPLE = 5_000
# Rounds use embeddings once so many rows have them: sooner where nothing else can be learned from.
_FIRST_SAMPLE, _FIRST_SAMPLE_OF_IMAGES = 512, 128
_SHORTEST_QUEUE, _LONGEST_QUEUE = 40, 400  # between them, the answers of two rounds


@dataclass(frozen=True)
class Snapshot:
    """From one transaction."""

    pool: StoredPool
    given: RoundInput
    revision: int
    labelled: int  # rows with a label of their own
    plan: Callable[[Fit], Plan]
    ranking: Ranking | None


class SnapshotReader:
    """Follows a session's rows, settings and embeddings from round to round."""

    pool: StoredPool

    def __init__(self, store: Store, notify: Callable[[str], None]) -> None:
        self._store, self._notify = store, notify
        self.embeddings: EmbeddingPlan | None = None
        self._failure = ""  # why the last encoder was left out
        self._start_afresh()

    def read(
        self, *, embed: bool = False, repeatable: bool = False, only: Ints | None = None
    ) -> Snapshot:
        """``embed`` first waits for the embeddings that rounds need.

        ``repeatable`` ignores those made beyond that, whose number depends on the time taken.
        With ``only``, the labels of all other originals are ignored.
        """
        self.follow_session()
        while self.embeddings and (not self.embeddings.ready if embed else self.awaits_vectors):
            self._try_embedding(None, quietly=True)
            if self.embeddings:
                progress.report(*self.embeddings.progress)
        if self.awaits_vectors:
            failure = self._failure
            self._start_afresh()  # so that the next call tries again
            raise QbcError(failure)
        self._follow_embeddings()
        with self._store.read() as tx:
            states = [state for state in tx.states.labelled() if state.original < len(self.pool)]
            if only is not None:
                wanted = set(only.tolist())
                states = [state for state in states if state.original in wanted]
            given = self._input(tx, states, repeatable)
            plan = self.goal.planner(tx, len(states))
            ranking = self.goal.ranking(tx, self.pool)
            snapshot = Snapshot(self.pool, given, tx.events.revision(), len(states), plan, ranking)
        if given.embedded and not self._try_embedding(np.union1d(given.items, given.carried)):
            return self.read(embed=embed, repeatable=repeatable, only=only)
        return snapshot

    @property
    def awaits_vectors(self) -> bool:
        """Whether a round would have nothing to learn from yet."""
        return need_vectors(self.pool.columns) and not (self.embeddings and self.embeddings.usable)

    def follow_session(self) -> None:
        """Notice added rows and changed settings."""
        with self._store.read() as tx:
            same = tx.items.count() == len(self.pool) and Settings.load(tx) == self.pool.settings
        if not same:
            self._start_afresh()

    def embed_more(self) -> None:
        self._try_embedding(None)

    def _try_embedding(self, rows: Ints | None, *, quietly: bool = False) -> bool:
        """An encoder that fails is left out from then on."""
        assert self.embeddings is not None
        try:
            if rows is None:
                self.embeddings.advance()
            else:
                self.pool.vectors(rows)
        except EncoderError as error:
            self.pool, self._failure = self.pool.changed(without=error.encoder), str(error)
            self._plan_embeddings()
            if self.embeddings:
                self._notify(f"{error} Going on without {error.encoder.title}.")
            elif not need_vectors(self.pool.columns):
                self._notify(f"{error} Going on without embeddings.")
            elif not quietly:
                self._notify(f"{error} Until then, items come in random order.")
            return False
        if faults := self.pool.stored.faults:
            more = f", and without {len(faults) - 1:,} more" * (len(faults) > 1)
            self._notify(f"The model goes without {faults[0].path}, which {faults[0].fault}{more}.")
            faults.clear()
        return True

    def _start_afresh(self) -> None:
        self.pool = StoredPool(self._store)
        self.goal = goal_of(self.pool.settings)
        self._plan_embeddings()

    def _plan_embeddings(self) -> None:
        pool, self.embeddings = self.pool, None
        if not pool.encoders:
            return
        needed = WHOLE_POOL if len(pool.originals) <= WHOLE_POOL else POOL_SAMPLE
        with self._store.read() as tx:
            has_voters = bool(read_voters(tx, pool.settings.columns))
        fewest = _FIRST_SAMPLE_OF_IMAGES if need_vectors(pool.columns) else _FIRST_SAMPLE
        # Votes are weighed on all rows, and a rare class is sooner found among all by its words.
        if has_voters or (is_ranked(pool.settings) and not need_vectors(pool.columns)):
            fewest = needed
        self.embeddings = EmbeddingPlan(self._store, pool, needed, fewest)

    def _follow_embeddings(self) -> None:
        plan, before = self.embeddings, self.pool.at_hand
        now = plan.rows() if plan and plan.usable and not plan.ready else None
        if (0 if now is None else len(now)) != (0 if before is None else len(before)):
            self.pool = self.pool.changed(at_hand=now)

    def _input(self, tx: Transaction, states: list[State], repeatable: bool) -> RoundInput:
        classes = ClassSet(tx)
        labels = codes_of_originals(states, classes)
        drawn = [draw.item_id for draw in all_draws(tx) if draw.answer is not None]
        items = np.array(sorted(labels), dtype=np.int64)
        embedded = self.embeddings is not None and self.embeddings.usable > 0
        candidates = self.pool.originals
        if self.embeddings and embedded:
            candidates = np.sort(self.embeddings.rows(needed_only=repeatable))
        pool = self._sample(candidates, items)
        queued = np.array([ask.item_id for ask in tx.queue.all()], dtype=np.int64)
        size = min(max(_SHORTEST_QUEUE, 2 * (len(items) // 25)), _LONGEST_QUEUE)
        carried = np.setdiff1d(queued[:size], np.concatenate([items, pool]))
        excluded = {state.original for state in tx.states.skipped()} | tx.leases.live().keys()
        return RoundInput(
            classes=np.array([stored.id for stored in classes.active], dtype=np.int64),
            items=items,
            labels=classes.answer_type.codes(labels[item] for item in items.tolist()),
            audited=np.isin(items, drawn),
            pool=pool,
            pool_copies=self.pool.copies[pool],
            carried=carried[carried < len(self.pool)],
            excluded=np.array(sorted(excluded), dtype=np.int64),
            queue_size=size,
            seed=self.pool.settings.seed,
            embedded=embedded,
            class_texts=[". ".join(filter(None, (c.name, c.description))) for c in classes.active],
            answer_type=classes.answer_type,
            voters=read_voters(tx, self.pool.settings.columns),
            unknown=unknown_on_originals(states, classes),
        )

    def _sample(self, candidates: Ints, labelled: Ints) -> Ints:
        """The unlabelled items, or a sample that turns with each label and costs the same."""
        if len(candidates) <= WHOLE_POOL + len(labelled):
            return np.setdiff1d(candidates, labelled, assume_unique=True)
        rng = np.random.default_rng([self.pool.settings.seed, len(labelled)])
        drawn = rng.choice(candidates, POOL_SAMPLE + len(labelled), replace=False)
        return np.sort(drawn[~np.isin(drawn, labelled)][:POOL_SAMPLE])
