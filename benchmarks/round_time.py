"""How long rounds take: beside the peer, with and without pruning, and as labels grow."""

import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from modAL.uncertainty import margin_sampling

from benchmarks import peers
from benchmarks.common import load, median_seconds, parser, print_table
from qbc_labeling import Session
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_plugin import ActiveLearner

ROWS, LABELS = 10_000, 200
SETS = ["pendigits", "magic", "adult", "banking77", "ag-news-test"]  # the last has only 7,600 rows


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


def round_at(frame, y, labels):
    with with_labels(frame, y, 12_000 if labels > len(y) else labels) as session:
        session.retrain()  # the first round learns how to make the features
        return timed(session.retrain)


def as_labels_grow(options):
    adult, income = load(options.data, "adult")
    mixed = adult.iloc[:, 0] * 3 + np.unique(income, return_inverse=True)[1] + adult.index % 2
    cases = {
        "adult": (adult, income),
        "adult, 200 made-up classes": (adult, np.unique(mixed, return_inverse=True)[1] % 200),
        "banking77 (at most 12,000)": load(options.data, "banking77"),
    }
    rows = [
        [name, *(f"{round_at(frame, y, labels):.1f} s" for labels in options.labels)]
        for name, (frame, y) in cases.items()
    ]
    print_table(["labels", *(f"{labels:,}" for labels in options.labels)], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=["peer", "growth"])
    arguments.add_argument("--sets", nargs="+", default=SETS, help="beside the peer")
    arguments.add_argument("--labels", type=int, nargs="+", default=[20, 200, 2000, 20_000])
    options = arguments.parse_args()
    for part in options.parts:
        {"peer": beside_peer, "growth": as_labels_grow}[part](options)
