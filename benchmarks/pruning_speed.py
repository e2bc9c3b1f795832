"""The greedy search's time and memory, beside the time that the members take to predict."""

import tracemalloc
from functools import partial

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import cpu_seconds, encode, load, parser, print_table
from qbc_pruning import order_members, prune

TRAINING_ROWS, ROWS, MEMBERS, KEPT = 1000, 5000, 101, 21


def milliseconds(*calls):
    return [f"{1000 * seconds:.0f}" for seconds in cpu_seconds(dict(enumerate(calls)), 7).values()]


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f}"


def fitted(X, y, leaf=1, members=MEMBERS):
    tree = DecisionTreeClassifier(min_samples_leaf=leaf)
    bagging = BaggingClassifier(tree, members, random_state=0)
    return bagging.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])


def ask(ensemble, pool, method="predict"):
    return [getattr(member, method)(pool) for member in ensemble.estimators_]


def against_prediction(X, y, output):
    """Fully grown trees give labels, and trees with leaves of five give probabilities."""
    leaf, method = (1, "predict") if output == "label" else (5, "predict_proba")
    ensemble, pool = fitted(X, y, leaf), X[-ROWS:]
    search = partial(order_members, np.stack(ask(ensemble, pool, method), axis=1), size=KEPT)
    calls = [
        partial(ask, ensemble, pool, method),
        search,
        partial(search, features=pool),
        partial(prune, ensemble, pool, size=KEPT, output=output),
    ]
    return [len(ensemble.classes_), output, *milliseconds(*calls)]


def growth(X, y):
    ensemble, rng = fitted(X, y, members=10 * MEMBERS), np.random.default_rng(0)
    for rows, members in (ROWS, MEMBERS), (10 * ROWS, MEMBERS), (ROWS, 10 * MEMBERS):
        pool = rng.choice(X[TRAINING_ROWS:], rows)
        votes = np.column_stack([each.predict(pool) for each in ensemble.estimators_[:members]])
        search = partial(order_members, votes, size=KEPT, features=pool)
        yield rows, members, *milliseconds(search), peak_megabytes(search)


def main():
    data = parser(__doc__).parse_args().data
    tables = {}
    for name in "magic", "pendigits":
        frame, y = load(data, name)
        tables[name] = encode(frame), y
    print_table(
        ["table", "classes", "output", "members predict", "search", "with features", "`prune`"],
        [
            [name, *against_prediction(X, y, output)]
            for output in ("label", "proba")
            for name, (X, y) in tables.items()
        ],
    )
    print_table(["rows", "members", "ms", "peak MB"], growth(*tables["pendigits"]))


if __name__ == "__main__":
    main()
