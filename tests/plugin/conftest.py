import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier


@pytest.fixture(scope="session")
def data():
    """Labelled rows, their labels of three classes, and a pool."""
    X, y = make_classification(260, 6, n_informative=4, n_classes=3, random_state=0)
    return X[:60], y[:60], X[60:]


@pytest.fixture(scope="session")
def bag():
    """Fits trees with mixed leaves on bootstrap samples."""

    def fit(X, y, count=5, leaf=3):
        samples = np.random.default_rng(0).integers(len(y), size=(count, len(y)))
        return [
            DecisionTreeClassifier(min_samples_leaf=leaf, random_state=0).fit(X[rows], y[rows])
            for rows in samples
        ]

    return fit


class Opaque:
    """Hides an estimator's type, which sends it down the plain path."""

    def __init__(self, estimator):
        self._estimator = estimator

    def __getattr__(self, name):
        return getattr(self._estimator, name)


@pytest.fixture(scope="session")
def plain():
    return lambda estimators: [*map(Opaque, estimators)]
