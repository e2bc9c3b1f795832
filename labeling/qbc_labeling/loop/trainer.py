"""The default trainer: grow a committee, prune it, score the pool and order a queue."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from qbc_labeling.loop import queueing
from qbc_labeling.loop.pool_features import PoolFeatures
from qbc_labeling.loop.training import NO_CLASS, Floats, Ints, Member, Outcome, Pool, Task, Votes
from qbc_labeling.model.lesson import Names
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.views import Array, Views
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import top_two_margin

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from qbc_labeling.model.committee import CommitteeClassifier

_RANKED_CLASSES = 5
_CHUNK_ROWS = 8000


class CommitteeTrainer:
    """Trains on a pool's labels, round after round. Each result depends on its task alone.

    Args:
        pool: the session's rows.
        committee: "mixed" or "trees".
        prune: whether EAP_Log prunes the committee.
        strategy: "logistic_disagreement", "random", the name of another measure in qbc_plugin,
            or a modAL-style ``strategy(committee, X, n_instances=n)``.
    """

    def __init__(
        self,
        pool: Pool,
        *,
        committee: str = "mixed",
        prune: bool = True,
        strategy: str | Callable[..., Any] = queueing.DEFAULT_STRATEGY,
    ) -> None:
        if committee not in ("mixed", "trees"):
            raise QbcError(f"The committee must be 'mixed' or 'trees', not {committee!r}.")
        self.pool = pool
        self.committee = committee
        self.prune = prune
        self.strategy = queueing.checked_strategy(strategy)
        self._features: PoolFeatures | None = None
        self._trained: tuple[Task, CommitteeClassifier] | None = None

    def train(self, task: Task) -> Outcome:
        with one_thread():
            return self._round(task)

    def _round(self, task: Task) -> Outcome:
        if len(np.unique(task.labels)) < 2:
            return Outcome(queueing.cold_start(self.pool, task, self.strategy))
        labelled = self.features(task, task.items)
        rows = np.concatenate([task.pool, task.carried]).astype(np.intp)
        views = self.features(task, rows)
        committee = self._fit(task, labelled, views[: len(task.pool)])
        self._trained = task, committee
        outputs = committee.qbc_members().mean(views, "proba")
        ranking = committee.classes_[np.argsort(-outputs, axis=1)[:, :_RANKED_CLASSES]]
        margin = top_two_margin(outputs)
        scored = queueing.Scored(committee, labelled, rows, views, outputs, margin, ranking)
        recipe = {"committee": self.committee, "pruned": self.prune, "views": [*views.matrices]}
        return Outcome(
            queueing.after_round(task, self.strategy, scored),
            _votes(task, committee, scored),
            _members(committee),
            recipe | self._pool_features(task).space.recipe(),
        )

    def features(self, task: Task, rows: Ints) -> Views:
        """What CommitteeClassifier reads of the pool's ``rows``. Index it by row to resample."""
        return self._pool_features(task).of(np.asarray(rows, dtype=np.intp))

    def fit(self, task: Task) -> CommitteeClassifier:
        """The task's committee. It reads ``features`` and predicts class ids."""
        if self._trained is not None and self._trained[0] is task:
            return self._trained[1]
        if len(np.unique(task.labels)) < 2:
            raise QbcError("A model needs examples of at least two classes; label some more items.")
        return self._fit(task, self.features(task, task.items), self.features(task, task.pool))

    def predict(self, task: Task, rows: Ints) -> tuple[Ints, Floats]:
        """The class id and calibrated confidence for each of the pool's own ``rows``."""
        committee = self.fit(task)
        classes, confidence = np.empty(len(rows), np.int64), np.empty(len(rows))
        for start in range(0, len(rows), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            outputs = committee.qbc_members().mean(self.features(task, rows[part]), "proba")
            classes[part] = committee.classes_[outputs.argmax(axis=1)]
            confidence[part] = committee.calibration_.confidence(outputs)
        return classes, confidence

    def model(self, task: Task) -> Pipeline:
        """A fitted pipeline from raw rows to class ids."""
        from sklearn.pipeline import Pipeline

        from qbc_labeling.model.featurizer import Featurizer
        from qbc_labeling.model.parsing import CellParser

        committee, columns = self.fit(task), list(self.pool.columns)
        featurizer = Featurizer(columns, self.pool.embed_model if task.embedded else None)
        featurizer.space_ = self._pool_features(task).space
        return Pipeline(
            [("cells", CellParser(columns)), ("features", featurizer), ("committee", committee)]
        )

    def _pool_features(self, task: Task) -> PoolFeatures:
        kept = self._features
        if kept is None or (kept.size, kept.embedded) != (len(self.pool), task.embedded):
            kept = self._features = PoolFeatures(self.pool, embedded=task.embedded)
        return kept

    def _fit(self, task: Task, labelled: Views, unlabelled: Views) -> CommitteeClassifier:
        # Imported late: a cold start should not wait for scikit-learn.
        from qbc_labeling.model.committee import CommitteeClassifier

        names = None
        if len(task.class_texts) and labelled.has(["ngrams"]):
            names = Names(task.classes, self._pool_features(task).of_names(task.class_texts))
        committee = CommitteeClassifier(self.committee, prune=self.prune, random_state=task.seed)
        return committee.fit(labelled, task.labels, unlabelled, audited=task.audited, names=names)


def _members(committee: CommitteeClassifier) -> list[Member]:
    seen = committee.evidence_
    return [
        Member(name, None if np.isnan(error) else float(error), float(weight))
        for name, error, weight in zip(seen.names, seen.errors, seen.weights, strict=True)
    ]


def _votes(task: Task, committee: CommitteeClassifier, scored: queueing.Scored) -> Votes:
    seen, pool = committee.evidence_, slice(len(task.pool))
    ids = np.append(committee.classes_, NO_CLASS)  # so that position −1 is no class
    return Votes(
        items=task.items,
        labels=task.labels,
        votes=ids[seen.votes],
        predicted=np.where(seen.held_out.any(axis=1), ids[seen.held_out.argmax(axis=1)], NO_CLASS),
        margin=top_two_margin(seen.held_out),
        confidence=committee.calibration_.confidence(seen.held_out),
        support=_support(seen.held_out, task.labels[:, None] == committee.classes_),
        pool=task.pool,
        pool_copies=task.pool_copies,
        pool_ranking=scored.ranking[pool],
        pool_margin=scored.margin[pool],
        pool_confidence=committee.calibration_.confidence(scored.outputs[pool]),
        sample=seen.sample,
        sample_votes=ids[seen.sample_votes],
    )


def _support(outputs: Array, is_label: Array) -> Floats:
    return np.asarray(outputs[is_label] - np.where(is_label, 0, outputs).max(axis=1))
