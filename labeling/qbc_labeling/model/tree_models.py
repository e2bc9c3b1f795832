"""The members that are trees."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from qbc_labeling.model.training_set import TrainingSet
from qbc_labeling.model.views import Array, Views

_TREE_VIEWS = ("blend", "topics", "meaning")
_LEAF_CELLS = 200_000  # leaves × classes in one tree, which bounds its memory
_SMALL_CELLS = 1500  # rows × classes
_FOLDS = 6


def _rows(views: Views) -> Array:
    return np.ascontiguousarray(views.side_by_side(_TREE_VIEWS), dtype=np.float32)


def _grow(rows: Array, training: TrainingSet, drawn: Array, **options: Any) -> Any:
    """A tree on the ``drawn`` rows.

    Regression on one-hot targets splits as the Gini index does, and skips checks that take longer
    than growing a small tree. With many classes it is the slower way.
    """
    classes = training.targets.shape[1]
    leaves = max(_LEAF_CELLS // classes, 2)
    kind, y = DecisionTreeRegressor, training.targets
    if training.one_class and classes * len(drawn) > _SMALL_CELLS:
        kind, y = DecisionTreeClassifier, training.truth
    tree = kind(max_leaf_nodes=leaves if len(drawn) > leaves else None, **options)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        tree.fit(rows[drawn], y[drawn], check_input=False)
    tree.random_state = None  # an exported model holds no generator
    return tree


def _shares(trees: list[Any], rows: Array, n_classes: int) -> Array:
    shares = np.zeros((len(rows), n_classes))
    for tree in trees:
        known = getattr(tree, "classes_", range(n_classes))
        columns = slice(None) if len(known) == n_classes else known
        shares[:, columns] += tree.tree_.predict(rows).reshape(len(rows), len(known))
    return (shares / len(trees)).astype(np.float32)


class ExtraTrees:
    """Extremely randomised trees. Each leaves out a sixth of the rows, and so judges them."""

    def reads(self) -> list[str]:
        return [*_TREE_VIEWS]

    def fit(self, training: TrainingSet) -> Array:
        rows, random = _rows(training.views), np.random.RandomState(training.seed)
        self.n_classes = training.targets.shape[1]
        self.trees = []
        held_out = np.zeros_like(training.targets)
        features = int(np.clip(rows.shape[1] // 3, 1, 64))
        options = {"splitter": "random", "max_features": features, "random_state": random}
        folds = random.permutation(len(rows)) % _FOLDS
        for fold in np.unique(folds):
            left_out = folds == fold
            drawn = np.flatnonzero(~left_out | (len(rows) == 1))
            self.trees.append(_grow(rows, training, drawn, **options))
            held_out[left_out] = _shares(self.trees[-1:], rows[left_out], self.n_classes)
        return held_out

    def scores(self, views: Views) -> Array:
        return _shares(self.trees, _rows(views), self.n_classes)


class BaggedTree:
    """One tree on a bootstrap sample. A row in the sample has no held-out output: all zeros."""

    def __init__(self, number: int) -> None:
        self.number = number

    def reads(self) -> list[str]:
        return [*_TREE_VIEWS]

    def fit(self, training: TrainingSet) -> Array:
        rows, rng = _rows(training.views), np.random.default_rng([training.seed, self.number])
        drawn = rng.integers(len(rows), size=len(rows))
        self.n_classes = training.targets.shape[1]
        self.tree = _grow(rows, training, drawn, random_state=int(rng.integers(2**31)))
        held_out = _shares([self.tree], rows, self.n_classes)
        held_out[drawn] = 0
        return held_out

    def scores(self, views: Views) -> Array:
        return _shares([self.tree], _rows(views), self.n_classes)
