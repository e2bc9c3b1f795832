"""Rozmus's committees: unpruned trees, each grown on its own random subset of the features."""

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin.arrays import Floats, Ints

MEMBERS = 100
MEMBER_COUNTS = range(10, MEMBERS + 1, 10)


def subspace_votes(
    train: Floats, labels: Ints, test: Floats, features: int, rng: np.random.Generator
) -> Ints:
    """The votes on ``test`` of trees that see ``features`` columns each: (len(test), MEMBERS)."""
    train, test = np.asarray(train, np.float32), np.asarray(test, np.float32)
    votes = np.empty((len(test), MEMBERS), np.int64)
    for member in range(MEMBERS):
        seen = rng.choice(train.shape[1], features, replace=False)
        tree = DecisionTreeClassifier(random_state=int(rng.integers(2**31)))
        # On a session's few labels, the checks would take longer than the trees.
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(train.take(seen, axis=1), labels, check_input=False)
            votes[:, member] = tree.predict(test.take(seen, axis=1), check_input=False)
    return votes
