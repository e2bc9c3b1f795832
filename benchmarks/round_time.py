"""How long rounds take: beside the peer, with and without pruning, and as labels grow."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from modAL.uncertainty import margin_sampling

from benchmarks import replay
from benchmarks.common import load, median_seconds, parser, print_table
from qbc_labeling import Session
from qbc_labeling.learners.base import RoundInput
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_plugin import ActiveLearner

ROWS, LABELS = 10_000, 200
SETS = ["pendigits", "magic", "adult", "banking77", "ag-news-test"]  # the last has only 7,600 rows


def timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def session_rounds(frame, y):
    """A real session's first round with features to make, its later rounds, and its last task."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Session.create(Path(folder) / "s.qbc", frame, classes=sorted(set(y)), seed=0) as session,
    ):
        times = []
        for count in [10, 30, 30, 30, 30, 30, 30, *[2] * 5]:
            for _ in range(count):
                item = session.next()
                session.label(item, y[item.row])
            times.append(timed(session.retrain))
        return times[0], np.median(times[-5:])


def peer_round(data):
    X, model = replay.peer_model(data)
    first = slice(LABELS - 10)
    learner = ActiveLearner(model, margin_sampling, X_training=X[first], y_training=data.y[first])
    rest, times = X[LABELS:], []
    for start in range(LABELS - 10, LABELS, 2):
        batch = slice(start, start + 2)
        teach = timed(partial(learner.teach, X[batch], data.y[batch]))
        times.append(teach + timed(partial(learner.query, rest, n_instances=10)))
    return np.median(times)


def task_of(y, labels, pool):
    items, rest = np.arange(labels), np.arange(labels, min(labels + pool, len(y)))
    none, ones = replay.NONE, np.ones(len(rest), int)
    return RoundInput(np.unique(y), items, y[items], items < 0, rest, ones, none, none, 40, 0)


def scoring_times(data):
    """Seconds to score the pool, pruned and not, summed over committees at three sizes."""
    trainer, totals = CommitteeLearner(replay.MemoryPool(data.frame)), np.zeros(2)
    for labels in (LABELS - 20, LABELS, LABELS + 20):
        task = task_of(data.y, labels, ROWS)
        views = trainer.features(task, task.pool)
        for position, trainer.prune in enumerate([True, False]):
            members = trainer.fit(task).qbc_members()
            totals[position] += median_seconds(partial(members.mean, views), 3)
    return totals / 3


def beside_peer(folder):
    rows = []
    for name in SETS:
        frame, labels = load(folder, name, ROWS)
        data = replay.split(folder, name, 0, ROWS)
        first, ours = session_rounds(frame, labels)
        peer, (pruned, whole) = peer_round(data), scoring_times(data)
        times = [f"{1000 * seconds:.0f} ms" for seconds in (ours, peer, first, pruned, whole)]
        rows.append([name, *times[:2], f"{peer / ours:.1f}×", *times[2:], f"{whole / pruned:.1f}×"])
    header = [
        "data",
        "round",
        "modAL",
        "speed-up",
        "first round",
        "scoring",
        "unpruned",
        "speed-up",
    ]
    print_table(header, rows)


def as_labels_grow(folder):
    sizes, rows = [20, 200, 2000, 20_000], []
    adult, banking = (
        replay.split(folder, "adult", 0, None),
        replay.split(folder, "banking77", 0, None),
    )
    many = np.unique(
        adult.frame.iloc[:, 0] * 3 + adult.y + adult.frame.index % 2, return_inverse=True
    )
    cases = {
        "adult": (adult.frame, adult.y),
        "adult, 200 made-up classes": (adult.frame, many[1] % 200),
        "banking77 (at most 12,000)": (banking.frame, banking.y),
    }
    for name, (frame, y) in cases.items():
        trainer = CommitteeLearner(replay.MemoryPool(frame))
        trainer.features(task_of(y, 20, 5000), np.arange(2))
        tasks = [task_of(y, min(size, 12_000 if size > len(y) else size), 5000) for size in sizes]
        rows.append([name, *(f"{timed(partial(trainer.train, task)):.1f} s" for task in tasks)])
    print_table(["labels", *(f"{size:,}" for size in sizes)], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=["peer", "growth"])
    options = arguments.parse_args()
    for part in options.parts:
        {"peer": beside_peer, "growth": as_labels_grow}[part](options.data)
