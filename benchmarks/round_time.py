"""How long rounds take: beside the peer, with and without pruning, and as labels grow."""

import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from modAL.uncertainty import margin_sampling
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.common import cpu_seconds, load, median_seconds, parser, print_table
from qbc_labeling import Session
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_plugin import ActiveLearner

ROWS, LABELS = 10_000, 200
SETS = ["pendigits", "magic", "adult", "banking77", "ag-news-test"]  # the last has only 7,600 rows
GROWTH = {
    "adult": [500, 1000, 2000, 4000, 10_000, 20_000],
    "ag-news-test": [1000, 2000],
    "banking77": [1000, 2000],
}


def timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def session_rounds(frame, y):
    """A real session's first round with features to make, and its later rounds."""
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


def peer_round(frame, y):
    model, X, _ = peers.set_up(frame, frame[:1], 0)
    first = slice(LABELS - 10)
    learner = ActiveLearner(model, margin_sampling, X_training=X[first], y_training=y[first])
    rest, times = X[LABELS:], []
    for start in range(LABELS - 10, LABELS, 2):
        batch = slice(start, start + 2)
        teach = timed(partial(learner.teach, X[batch], y[batch]))
        times.append(teach + timed(partial(learner.query, rest, n_instances=10)))
    return np.median(times)


@contextmanager
def with_labels(frame, y, labels):
    """A session that has imported the labels of its first rows."""
    known = frame.assign(label=np.where(np.arange(len(y)) < labels, y.astype(str), ""))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "s.qbc"
        with Session.create(path, known, label_column="label", seed=0) as session:
            yield session


def scoring_times(frame, y):
    """Seconds to score the unlabelled rows, pruned and not: the mean at three label counts."""
    totals = np.zeros(2)
    for labels in (LABELS - 20, LABELS, LABELS + 20):
        with with_labels(frame, y, labels) as session:
            snapshot = session.view.snapshot()
            learner = CommitteeLearner(snapshot.pool)
            for position, learner.prune in enumerate([True, False]):
                fit = learner.fit(snapshot.given)
                members, views = (
                    fit.committee.qbc_members(),
                    fit.features.of(np.arange(labels, len(y))),
                )
                totals[position] += median_seconds(partial(members.mean, views), 3)
    return totals / 3


def beside_peer(options):
    rows = []
    for name in options.sets:
        frame, labels = load(options.data, name, ROWS)
        first, ours = session_rounds(frame, labels)
        peer, (pruned, whole) = peer_round(frame, labels), scoring_times(frame, labels)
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


def rounds_at(frame, y, labels):
    """CPU seconds of a round, and of the peer's fit and its scores for as many rows."""
    model, X, _ = peers.set_up(frame, frame[:1], 0)

    def peer():
        model.fit(X[:labels], y[:labels]).predict_proba(X[labels:][:ROWS])

    with with_labels(frame, y, labels) as session, threadpool_limits(1):
        session.retrain()  # the first round learns how to make the features
        return cpu_seconds({"qbc": session.retrain, "peer": peer}, 2).values()


def as_labels_grow(options):
    rows = []
    for name, counts in GROWTH.items():
        for labels in counts:
            frame, y = load(options.data, name, ROWS if labels < ROWS / 2 else labels + ROWS)
            ours, peer = rounds_at(frame, y, labels)
            rows.append([name, labels, f"{ours:.2f} s", f"{peer:.2f} s", f"{ours / peer:.1f}×"])
    print_table(["data", "labels", "round", "peer", "ratio"], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=["peer", "growth"])
    arguments.add_argument("--sets", nargs="+", default=SETS, help="beside the peer")
    options = arguments.parse_args()
    for part in options.parts:
        {"peer": beside_peer, "growth": as_labels_grow}[part](options)
