"""Replays of labeling against known labels, for our trainer and for the peers.

A data set is cut to 3,000 rows, and each seed holds a different third out. Nothing is learned
from the held-out rows, not even their features. Labels come in batches of 10.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from modAL.uncertainty import margin_sampling
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

from benchmarks.common import encode, load
from qbc_labeling.columns import Column
from qbc_labeling.learners.base import RoundInput
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.model.embedding import DEFAULT_MODEL, shared_embedder
from qbc_plugin import ActiveLearner

ROWS, BATCH, AUDIT_SHARE = 3000, 10, 0.15
NONE = np.empty(0, int)


@dataclass
class Split:
    frame: pd.DataFrame
    y: np.ndarray  # positions in names
    names: list[str]
    pool: np.ndarray
    test: np.ndarray
    seed: int

    @property
    def is_text(self):
        return list(self.frame) == ["text"]

    def checkpoints(self, budget):
        """Every 10 labels up to 200, and every 50 from there."""
        counts = [*range(BATCH, 200, BATCH), *range(200, budget + 1, 50)]
        return [count for count in counts if count <= min(budget, len(self.pool))]

    def measure(self, labelled, predicted):
        truth = self.y[self.test]
        return {
            "labels": len(labelled),
            "accuracy": 100 * float(np.mean(predicted == truth)),
            "balanced": 100
            * recall_score(truth, predicted, labels=np.unique(truth), average="macro"),
            "rarest_found": int(np.sum(self.y[labelled] == np.bincount(self.y).argmin())),
            "classes_found": len(np.unique(self.y[labelled])),
        }


def split(data, name, seed, rows=ROWS):
    frame, labels = load(data, name, rows)
    names, y = np.unique(labels, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(y))
    return Split(frame, y, names.tolist(), order[len(y) // 3 :], order[: len(y) // 3], seed)


@cache
def embeddings(texts):
    return shared_embedder(DEFAULT_MODEL).embed(texts)


class MemoryPool:
    """What a session would hand to the trainer, without the database."""

    def __init__(self, frame, vectors=None):
        self._frame, self._vectors = frame, vectors
        self.embed_model = None if vectors is None else DEFAULT_MODEL
        self.columns = [Column(name, kind=_kind(frame[name])) for name in frame]

    def __len__(self):
        return len(self._frame)

    def frame(self, rows):
        return self._frame.iloc[rows]

    def vectors(self, rows):
        return self._vectors[rows]


def _kind(column):
    if column.name == "text":
        return "text"
    return "number" if pd.api.types.is_numeric_dtype(column) else "category"


def replay_ours(data, budget, *, embed=False, names=True, **options):
    """A session's loop: copies are asked once, and 15% of the labels after the first ten are
    random audit items. With one class seen so far, that class is the prediction."""
    vectors = embeddings(tuple(data.frame["text"])) if embed else None
    frame, y = data.frame.iloc[data.pool], data.y[data.pool]
    trainer = CommitteeLearner(MemoryPool(frame, vectors[data.pool] if embed else None), **options)
    _, firsts, group = np.unique(
        pd.util.hash_pandas_object(frame, index=False), return_index=True, return_inverse=True
    )
    original, rng = firsts[group], np.random.default_rng([data.seed, 1])
    labelled, audited, curve, test = [], [], [], None

    def train(count=0):
        items = np.array(sorted(labelled), int)
        pool = np.setdiff1d(original, items)
        task = RoundInput(
            np.arange(len(data.names)), items, y[items], np.isin(items, audited), pool,
            np.bincount(original)[pool], NONE, NONE, max(40, count), data.seed, embed,
            data.names if names else (),
        )  # fmt: skip
        return task, [pick.item for pick in trainer.train(task).queue]

    task, queue = train()
    for count in data.checkpoints(budget):
        while len(labelled) < min(count, len(firsts)):
            if len(audited) < AUDIT_SHARE * (len(labelled) + 1 - BATCH):
                audited.append(rng.choice(original[~np.isin(original, labelled)]))
                labelled.append(audited[-1])
            else:
                labelled.append(next(item for item in queue if item not in labelled))
        task, queue = train(60 if count >= 200 else 0)
        predicted = np.full(len(data.test), task.labels[0])
        if len(set(task.labels)) > 1:
            if test is None:
                space = trainer.model(task)["features"].space_
                held_out = vectors[data.test] if embed else None
                test = space.transform(data.frame.iloc[data.test], held_out)
            predicted = trainer.fit(task).predict(test)
        curve.append(data.measure(data.pool[labelled], predicted))
    return curve


def peer_model(data):
    """The expert's features and classifier: a forest for tables, TF-IDF and regression for text."""
    if not data.is_text:
        return encode(data.frame), RandomForestClassifier(100, random_state=data.seed)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    X = words.fit(data.frame["text"].iloc[data.pool]).transform(data.frame["text"])
    return X, LogisticRegression(C=10, class_weight="balanced", max_iter=300)


def replay_modal(data, budget):
    X, model = peer_model(data)
    learner = ActiveLearner(model, margin_sampling)
    labelled, curve = NONE, []
    for count in data.checkpoints(budget):
        rest, wanted = data.pool[~np.isin(data.pool, labelled)], count - len(labelled)
        picks = np.arange(wanted)  # the pool is shuffled, so these are random
        if len(set(data.y[labelled])) > 1 and wanted < len(rest):
            picks = learner.query(X[rest], n_instances=wanted)[0]
        labelled = np.concatenate([labelled, rest[picks]])
        predicted = np.full(len(data.test), data.y[labelled[0]])
        if len(set(data.y[labelled])) > 1:
            predicted = learner.fit(X[labelled], data.y[labelled]).predict(X[data.test])
        curve.append(data.measure(labelled, predicted))
    return curve


def replay_skactiveml(data, budget):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    X, model = peer_model(data)
    if data.is_text:  # it takes dense rows only
        X = X.astype(np.float32).toarray()
    classes = np.arange(len(data.names))
    learner = SklearnClassifier(model, classes=classes, random_state=data.seed)
    strategy = UncertaintySampling("margin_sampling", random_state=data.seed)
    pool, known, curve = X[data.pool], np.full(len(data.pool), np.nan), []
    for count in data.checkpoints(budget):
        picks = np.arange(count)
        if curve:
            wanted = count - curve[-1]["labels"]
            picks = strategy.query(pool, known, learner, fit_clf=False, batch_size=wanted)
        known[picks] = data.y[data.pool[picks]]
        predicted = learner.fit(pool, known).predict(X[data.test])
        curve.append(data.measure(data.pool[~np.isnan(known)], predicted))
    return curve
