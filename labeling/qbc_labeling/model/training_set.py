"""The labelled rows as members learn from them, with the work that members share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import safe_sparse_dot

from qbc_labeling.model.ridge import FEW_LABELS
from qbc_labeling.model.views import Array, Views
from qbc_plugin.arrays import shuffled_by_class

# N-grams span more directions than a table's columns do, so they need more landmarks.
TABLE_LANDMARKS, TEXT_LANDMARKS = 1000, 2000
_ROWS_PER_LANDMARK = 2.1  # with fewer rows, the exact solution is the quicker one
# Of the rows. Higher than `DENSE_SHARE`, since here both factors are made dense.
_COMMON_SHARE = 0.1
FOLDS = 4


@dataclass(frozen=True)
class ClassNames:
    """The names of some classes, seen as if they were items' text."""

    classes: Array
    views: Views


class TrainingSet:
    """Rows and their classes, as positions below ``n_classes``.

    Rows with tags have ``targets`` of their own, and ``truth`` only spreads them over the folds.
    """

    def __init__(
        self,
        views: Views,
        truth: Array,
        n_classes: int,
        rng: np.random.Generator,
        names: ClassNames | None = None,
        targets: Array | None = None,
    ) -> None:
        self.views = views
        self.truth = truth
        one_hot = np.eye(n_classes, dtype=np.float32)
        self.one_class = targets is None
        self.targets = one_hot[truth] if targets is None else targets
        self.seed = int(rng.integers(2**31))
        by_class = shuffled_by_class(truth, rng)
        self.folds = np.argsort(by_class) % FOLDS
        self.landmarks: Any = slice(None)
        count = TEXT_LANDMARKS if views.has(["ngrams"]) else TABLE_LANDMARKS
        if len(truth) > _ROWS_PER_LANDMARK * count:
            # Evenly along the classes, and the first of each, so that none is left out.
            spaced = np.linspace(0, len(truth) - 1, count)
            firsts = np.unique(truth, return_index=True)[1]
            self.landmarks = np.union1d(by_class[spaced.astype(int)], firsts)
        self.with_names: TrainingSet | None = None  # the same, with each name as one more example
        if names is not None:
            both = Views.stack([views, names.views])
            longer = None if targets is None else np.vstack([targets, one_hot[names.classes]])
            self.with_names = TrainingSet(
                both, np.concatenate([truth, names.classes]), n_classes, rng, targets=longer
            )
        self._products: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.truth)

    def products(self, name: str) -> Array:
        """Inner products of the rows with the landmarks, in one view."""
        if name not in self._products:
            rows = self.views.matrices[name]
            multiply = _sparse_products if sp.issparse(rows) else _dense_products
            self._products[name] = multiply(rows, self.landmarks)
        return self._products[name]


def _dense_products(rows: Array, landmarks: Any) -> Array:
    return np.asarray(rows @ rows[landmarks].T)


def _sparse_products(rows: sp.csr_array, landmarks: Any) -> Array:
    """The n-grams that many rows hold are quicker to multiply as dense columns."""
    if rows.shape[0] <= FEW_LABELS:
        return np.asarray(safe_sparse_dot(rows, rows[landmarks].T, dense_output=True))
    common = np.bincount(rows.indices, minlength=rows.shape[1]) > _COMMON_SHARE * rows.shape[0]
    products, rare = _dense_products(rows[:, common].toarray(), landmarks), rows[:, ~common]
    products += safe_sparse_dot(rare, rare[landmarks].T, dense_output=True)
    return products


class Model(Protocol):
    """What a member computes: a score for each class, near 1 for the likeliest and 0 otherwise."""

    def reads(self) -> list[str]:
        """The views that it uses."""

    def fit(self, training: TrainingSet) -> Array:
        """Learn, and return each row's scores as they would be had it been left out."""

    def scores(self, views: Views) -> Array: ...
