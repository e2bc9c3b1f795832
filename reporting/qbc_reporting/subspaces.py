"""Rozmus's committees: unpruned trees, each grown on its own random subset of the features."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin.measures import Floats
from qbc_reporting.terms import Codes

MEMBERS = 100
MEMBER_COUNTS = range(10, MEMBERS + 1, 10)


def subspace_votes(
    train: Floats, labels: Codes, test: Floats, features: int, rng: np.random.Generator
) -> Codes:
    """The votes on ``test`` of trees that see ``features`` columns each: (len(test), MEMBERS)."""
    train, test = np.asarray(train, np.float32), np.asarray(test, np.float32)
    votes = np.empty((len(test), MEMBERS), np.int64)
    for member in range(MEMBERS):
        seen = rng.choice(train.shape[1], features, replace=False)
        tree = DecisionTreeClassifier(random_state=int(rng.integers(2**31)))
        votes[:, member] = tree.fit(train[:, seen], labels).predict(test[:, seen])
    return votes
