"""The time to pick the top 10 of a pool, beside modAL and scikit-activeml on the same members."""

import tracemalloc
from functools import partial

import modAL
import numpy as np
import scipy.sparse as sp
from modAL import disagreement, uncertainty
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import QueryByCommittee
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.utils import resample

import qbc_plugin as qbc
from benchmarks import common
from benchmarks.common import cpu_seconds

ROWS, MEMBERS, BATCH = 100_000, 25, 10
# labels, leaf size, rows
FORESTS = [(200, 1, ROWS), (1000, 1, ROWS), (5000, 1, ROWS), (1000, 5, ROWS), (200, 1, 4000)]
FASTEST = "modAL margin_sampling on the forest"


class Opaque:
    """Hides an estimator's type, so that it is asked through its public methods."""

    def __init__(self, estimator):
        self.classes_ = estimator.classes_
        self.predict, self.predict_proba = estimator.predict, estimator.predict_proba


def modal_peers(members, pool):
    committee = modAL.Committee([modAL.ActiveLearner(member) for member in members])
    names = ["vote_entropy_sampling", "consensus_entropy_sampling", "max_disagreement_sampling"]
    return {
        f"modAL {name}": partial(getattr(disagreement, name), committee, pool, BATCH)
        for name in names
    }


def forest_peers(forest, X, y, pool):
    wrapped = SklearnClassifier(forest, classes=forest.classes_)
    options = {"fit_ensemble": False, "candidates": pool, "batch_size": BATCH}
    peers = {
        f"scikit-activeml {method}": partial(
            QueryByCommittee(method, random_state=0).query, X, y, wrapped, **options
        )
        for method in ("vote_entropy", "variation_ratios", "KL_divergence")
    }
    # Not a committee strategy, but it ranks a forest's probabilities just as we do.
    margin = partial(uncertainty.margin_sampling, modAL.ActiveLearner(forest), pool, BATCH)
    return peers | {FASTEST: margin}


def ours(members, pool):
    query = partial(qbc.logistic_disagreement_sampling, members, pool, BATCH)
    score = partial(qbc.logistic_disagreement, members, pool)
    return {
        "logistic_disagreement_sampling": partial(query, n_jobs=2),
        "the same, one thread": partial(query, n_jobs=1),
        "the same on labels": partial(query, output="label", n_jobs=2),
        "vote_entropy_sampling": partial(qbc.vote_entropy_sampling, members, pool, BATCH, n_jobs=2),
        "logistic_disagreement of every row": partial(score, n_jobs=2),
        "every row, one thread": partial(score, n_jobs=1),
    }


def check_against_plain_path(members, pool):
    plain = qbc.logistic_disagreement([*map(Opaque, members)], pool)
    np.testing.assert_allclose(qbc.logistic_disagreement(members, pool), plain, atol=1e-11, rtol=0)
    picks, scores = qbc.logistic_disagreement_sampling(members, pool, BATCH)
    for expected in (plain[picks], np.sort(plain)[::-1][:BATCH]):
        np.testing.assert_allclose(scores, expected, atol=1e-11, rtol=0)


def race(members, pool, peers):
    check_against_plain_path(members, pool)
    times = {name: common.median_seconds(call, 3) for name, call in peers.items()}
    mine = {name: common.median_seconds(call, 7) for name, call in ours(members, pool).items()}
    cells = {name: f"{1000 * seconds:.0f}" for name, seconds in times.items()}
    for name, seconds in mine.items():
        cells[name] = f"{1000 * seconds:.1f} ({min(times.values()) / seconds:.1f}×)"
    return cells


def synthetic(rows):
    X, y = make_classification(rows + 5000, 20, n_informative=10, n_classes=5, random_state=0)
    return X[:5000], y[:5000], np.ascontiguousarray(X[5000:])


def grow(X, y, leaf):
    return RandomForestClassifier(MEMBERS, min_samples_leaf=leaf, random_state=0).fit(X, y)


def on_one_thread(members, pool):
    query = partial(qbc.logistic_disagreement_sampling, members, pool, BATCH, n_jobs=1)
    uneven = np.linspace(1, 1.1, len(members))  # so that no votes tie
    return {
        "logistic_disagreement_sampling": query,
        "the same, unequal weights": partial(query, weights=uneven),
        "vote_entropy_sampling": partial(qbc.vote_entropy_sampling, members, pool, BATCH, n_jobs=1),
    }


def trees(data):
    X, y, whole = synthetic(ROWS)
    columns = {}
    for labels, leaf, rows in FORESTS:
        forest, pool = grow(X[:labels], y[:labels], leaf), whole[:rows]
        check_against_plain_path(forest.estimators_, pool)
        peers = modal_peers(forest.estimators_, pool)
        peers |= forest_peers(forest, X[:labels], y[:labels], pool)
        mine = on_one_thread(forest.estimators_, pool)
        close = {FASTEST: peers.pop(FASTEST)} | mine
        times = cpu_seconds(peers, 1) | cpu_seconds(close, 5)
        best = min(seconds for name, seconds in times.items() if name not in mine)
        columns[f"{labels} labels, leaf {leaf}, {rows} rows"] = {
            name: f"{1000 * seconds:.1f}" + f" ({best / seconds:.1f}×)" * (name in mine)
            for name, seconds in times.items()
        }
    return columns


def text(data):
    """scikit-activeml takes no sparse pool, so modAL is the only peer."""
    frame, classes = common.load(data, "ag-news-test")
    X, y = (
        TfidfVectorizer().fit_transform(frame["text"]),
        np.unique(classes, return_inverse=True)[1],
    )
    samples = (resample(X[:500], y[:500], random_state=seed) for seed in range(MEMBERS))
    members = [LogisticRegression().fit(*sample) for sample in samples]
    pool = sp.vstack([X[500:]] * 15, format="csr")[:ROWS]
    return {f"{X.shape[1]} words": race(members, pool, modal_peers(members, pool))}


def scale(data):
    X, y, pool = synthetic(10 * ROWS)
    forest = grow(X[:1000], y[:1000], leaf=1)
    columns = {}
    for rows in (ROWS, 3 * ROWS, 10 * ROWS):
        cells = columns[f"{rows} rows"] = {}
        for name, call in on_one_thread(forest.estimators_, pool[:rows]).items():
            seconds = cpu_seconds({name: call}, 1)[name]
            tracemalloc.start()
            call()
            cells[name] = f"{1000 * seconds:.0f}, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
            tracemalloc.stop()
    return columns


def main():
    parts = {part.__name__: part for part in (trees, text, scale)}
    parser = common.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for part in options.parts:
        columns = parts[part](options.data)
        names = next(iter(columns.values()))
        rows = [[name, *(cells[name] for cells in columns.values())] for name in names]
        common.print_table([f"{part}: ms (× the fastest peer)", *columns], rows)


if __name__ == "__main__":
    main()
