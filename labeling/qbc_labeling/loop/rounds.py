"""One round: read the labels, train, estimate, and save the queue and the record."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import uuid4

import numpy as np

from qbc_labeling.audit import AuditItem, audit_items
from qbc_labeling.classes import ClassSet
from qbc_labeling.estimates.advice import halfway_votes
from qbc_labeling.loop.embedding_plan import EmbeddingPlan
from qbc_labeling.loop.figures import round_figures
from qbc_labeling.loop.pool import StoredPool
from qbc_labeling.loop.saved_votes import pack_votes, thin_votes
from qbc_labeling.loop.schedule import queue_size, round_lock
from qbc_labeling.loop.trainer import CommitteeTrainer
from qbc_labeling.loop.training import Ints, Outcome, Pool, Task, Trainer, Votes
from qbc_labeling.settings import Settings
from qbc_labeling.states import labels_of_originals
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask, Round
from qbc_storage.store import Store, Transaction

WHOLE_POOL = 10_000  # the most items that every round scores in full
POOL_SAMPLE = 5_000
_LOCK_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Snapshot:
    """All that a round reads, from one transaction."""

    task: Task
    revision: int
    labelled: int
    audit: Sequence[AuditItem]
    earlier: Sequence[Round]
    halfway: Votes | None  # at about half the labels


class Rounds:
    """Runs a session's rounds, keeping the trainer and its cached features between them."""

    def __init__(
        self,
        store: Store,
        make_trainer: Callable[[Pool], Trainer] | None = None,
        *,
        holder: str | None = None,
        notify: Callable[[str], None] = warnings.warn,
    ) -> None:
        self._store = store
        self._make_trainer = make_trainer or CommitteeTrainer
        self._holder = holder or uuid4().hex
        self._notify = notify
        self.embeddings: EmbeddingPlan | None = None
        self._start_afresh()

    def run(self, *, wait: bool = True) -> Round | None:
        """Run a round. Unless told to ``wait``, yield to another process and to slow embedding."""
        while True:
            with round_lock(self._store, self._holder) as held:
                if held:
                    start = time.perf_counter()
                    snapshot = self.snapshot(embed=wait)
                    return self._save(snapshot, self.trainer.train(snapshot.task), start)
            if not wait:
                return None
            time.sleep(_LOCK_POLL_SECONDS)

    def committee(self) -> tuple[CommitteeTrainer, Task]:
        """What predicts from the current labels, whichever trainer chose the items."""
        task = self.snapshot(embed=True, repeatable=True).task
        if isinstance(self.trainer, CommitteeTrainer):
            return self.trainer, task
        return CommitteeTrainer(self.pool), task

    def snapshot(self, *, embed: bool = False, repeatable: bool = False) -> Snapshot:
        """The session as it is now. ``embed`` first waits for the embeddings that rounds need."""
        self.follow_session()
        while embed and self.embeddings and not self.embeddings.ready:
            self.embed_more()
        with self._store.read() as tx:
            states = [state for state in tx.states.labelled() if state.original < len(self.pool)]
            audit = audit_items(tx)
            labels = labels_of_originals(states)
            snapshot = Snapshot(
                self._task(tx, labels, audit, repeatable),
                tx.events.revision(),
                len(states),
                audit,
                tx.rounds.all(),
                halfway_votes(tx, len(states)),
            )
        if snapshot.task.embedded and not self._try_embedding(snapshot.task.items):
            return self.snapshot()
        return snapshot

    def follow_session(self) -> None:
        """Notice added rows and changed settings."""
        with self._store.read() as tx:
            same = tx.items.count() == len(self.pool) and Settings.load(tx) == self.pool.settings
        if not same:
            self._start_afresh()

    def embed_more(self) -> None:
        self._try_embedding(None)

    def _try_embedding(self, rows: Ints | None) -> bool:
        assert self.embeddings is not None
        try:
            if rows is None:
                self.embeddings.advance()
            else:
                self.pool.vectors(rows)
        except QbcError as error:
            self.embeddings = None
            self._notify(f"{error} Going on without embeddings.")
        return self.embeddings is not None

    def _start_afresh(self) -> None:
        self.pool = StoredPool(self._store)
        self.trainer: Trainer = self._make_trainer(self.pool)
        self.embeddings = None
        if self.pool.embed_model:
            needed = WHOLE_POOL if len(self.pool.originals) <= WHOLE_POOL else POOL_SAMPLE
            self.embeddings = EmbeddingPlan(self._store, self.pool, needed)

    def _task(
        self, tx: Transaction, labels: dict[int, int], audit: Sequence[AuditItem], repeatable: bool
    ) -> Task:
        items = np.array(sorted(labels), dtype=np.int64)
        embedded = self.embeddings is not None and self.embeddings.ready
        candidates = self.pool.originals
        if self.embeddings and embedded:
            candidates = np.sort(self.embeddings.rows(needed_only=repeatable))
        pool = self._sample(candidates, items)
        queued = np.array([ask.item_id for ask in tx.queue.all()], dtype=np.int64)
        carried = np.setdiff1d(queued, np.concatenate([items, pool]))
        barred = {state.original for state in tx.states.skipped()} | tx.leases.live().keys()
        classes = ClassSet(tx).active
        return Task(
            classes=np.array([stored.id for stored in classes], dtype=np.int64),
            items=items,
            labels=np.array([labels[item] for item in items.tolist()], dtype=np.int64),
            audited=np.isin(items, [entry.item for entry in audit if entry.answer is not None]),
            pool=pool,
            pool_copies=self.pool.copies[pool],
            carried=carried[carried < len(self.pool)],
            barred=np.array(sorted(barred), dtype=np.int64),
            queue_size=queue_size(len(items)),
            seed=self.pool.settings.seed,
            embedded=embedded,
            class_texts=[". ".join(filter(None, (c.name, c.description))) for c in classes],
        )

    def _sample(self, candidates: Ints, labelled: Ints) -> Ints:
        """The unlabelled items, or a sample that turns with each label and costs the same."""
        if len(candidates) <= WHOLE_POOL + len(labelled):
            return np.setdiff1d(candidates, labelled, assume_unique=True)
        rng = np.random.default_rng([self.pool.settings.seed, len(labelled)])
        drawn = rng.choice(candidates, POOL_SAMPLE + len(labelled), replace=False)
        return np.sort(drawn[~np.isin(drawn, labelled)][:POOL_SAMPLE])

    def record(self, snapshot: Snapshot, outcome: Outcome, start: float) -> Round:
        """A round's record, not yet saved. ``start`` is by ``time.perf_counter``."""
        figures = round_figures(
            snapshot.task, outcome, snapshot.audit, snapshot.earlier, snapshot.halfway
        )
        committee = {
            "members": [asdict(member) for member in outcome.members],
            "recipe": outcome.recipe,
            "embedded": snapshot.task.embedded,
            "versions": _versions(),
        }
        seconds = time.perf_counter() - start
        return Round(
            0, 0, seconds, snapshot.revision, snapshot.labelled, len(self.pool), figures, committee
        )

    def _save(self, snapshot: Snapshot, outcome: Outcome, start: float) -> Round:
        record = self.record(snapshot, outcome, start)
        arrays = None if outcome.votes is None else pack_votes(outcome.votes)
        with self._store.write() as tx:
            latest = tx.rounds.latest()
            # This process stalled and lost the lock, and another has saved newer work.
            if latest is not None and latest.revision > record.revision:
                return latest
            tx.queue.replace([Ask(p.item, p.reason, p.score, p.ranking) for p in outcome.queue])
            record = tx.rounds.add(record, arrays)
            if arrays is not None:
                thin_votes(tx)
        return record


@cache
def _versions() -> dict[str, Any]:
    return {name: version(name) for name in ("qbc-plugin", "scikit-learn", "numpy", "scipy")}
