"""The labelled rows as members learn from them, with the work that members share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from qbc_labeling.model.views import Array, Views
from qbc_plugin.arrays import shuffled_by_class

EXACT_LABELS = 2000  # beyond this, kernel members keep only some rows as landmarks
_TABLE_WORK, _TEXT_WORK = 7e9, 3e10  # rows × landmarks², which a fit's time follows
FOLDS = 4


@dataclass(frozen=True)
class ClassNames:
    """The names of some classes, seen as if they were items' text."""

    classes: Array
    views: Views


class TrainingSet:
    """Rows and their classes, as positions below ``n_classes``."""

    def __init__(
        self,
        views: Views,
        truth: Array,
        n_classes: int,
        rng: np.random.Generator,
        names: ClassNames | None = None,
    ) -> None:
        self.views = views
        self.truth = truth
        self.targets = np.eye(n_classes, dtype=np.float32)[truth]
        self.seed = int(rng.integers(2**31))
        by_class = shuffled_by_class(truth, rng)
        self.folds = np.argsort(by_class) % FOLDS
        self.landmarks: Any = slice(None)
        if len(truth) > EXACT_LABELS:
            # Evenly along the classes, and the first of each, so that none is left out.
            spaced = np.linspace(0, len(truth) - 1, _landmark_count(views))
            firsts = np.unique(truth, return_index=True)[1]
            self.landmarks = np.union1d(by_class[spaced.astype(int)], firsts)
        self.with_names: TrainingSet | None = None  # the same, with each name as one more example
        if names is not None:
            both = Views.stack([views, names.views])
            self.with_names = TrainingSet(
                both, np.concatenate([truth, names.classes]), n_classes, rng
            )
        self._products: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.truth)

    def products(self, name: str) -> Array:
        """Inner products of the rows with the landmarks, in one view."""
        if name not in self._products:
            rows = self.views.matrices[name]
            product = rows @ rows[self.landmarks].T
            self._products[name] = product.toarray() if sp.issparse(product) else product
        return self._products[name]


def _landmark_count(views: Views) -> int:
    work = _TEXT_WORK if views.has(["ngrams"]) else _TABLE_WORK
    return min(int((work / len(views)) ** 0.5), EXACT_LABELS)


class Model(Protocol):
    """What a member computes: a score for each class, near 1 for the likeliest and 0 otherwise."""

    def fit(self, training: TrainingSet) -> Array:
        """Learn, and return each row's scores as they would be had it been left out."""

    def scores(self, views: Views) -> Array: ...
