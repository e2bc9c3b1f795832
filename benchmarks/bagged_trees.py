"""The pruning paper's protocol: 101 bagged trees, and thirds to train, validate and test on."""

import pickle
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import BaggingClassifier

from benchmarks.common import encode, load

MEMBERS = 101
ROW_CAP = 3000


@dataclass
class Split:
    ensemble: BaggingClassifier
    X: list  # training, validation and test rows
    y: list

    def votes(self, X):
        trees = zip(self.ensemble.estimators_, self.ensemble.estimators_features_, strict=True)
        votes = [tree.predict(X[:, columns], check_input=False) for tree, columns in trees]
        return np.column_stack(votes).astype(np.intp)


def splits(data, table, seeds, cache=None):
    """One split for each seed. Fitting is most of the cost, so ``cache`` can keep the trees."""
    frame, labels = load(data, table)
    X, y = encode(frame), np.unique(labels, return_inverse=True)[1]
    for seed in seeds:
        thirds = np.array_split(np.random.default_rng(seed).permutation(len(y))[:ROW_CAP], 3)
        path = cache and cache / f"{table}-{seed}.pickle"
        if path and path.exists():
            ensemble = pickle.loads(path.read_bytes())
        else:
            ensemble = BaggingClassifier(n_estimators=MEMBERS, random_state=seed)
            ensemble.fit(X[thirds[0]], y[thirds[0]])
            if path:
                cache.mkdir(parents=True, exist_ok=True)
                path.write_bytes(pickle.dumps(ensemble))
        yield Split(ensemble, [X[rows] for rows in thirds], [y[rows] for rows in thirds])
