"""Views of text: its n-grams, the pool's topics and, if there are any, its embeddings."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_labeling.model.neighbours import Neighbours
from qbc_labeling.model.views import Array, leading_eigenvectors, unit_rows

_TOPICS = 96
_TOPIC_NGRAMS = 32_000


class NgramViews:
    """Gives "ngrams" and their latent "topics"; with ``pooled``, also "near topics"."""

    def __init__(self, ngrams: sp.csr_array, *, pooled: bool, topics: int = _TOPICS) -> None:
        self.length = float(np.sqrt(ngrams.power(2).sum() / ngrams.shape[0])) or 1.0
        rows_with = np.bincount(ngrams.indices, minlength=ngrams.shape[1])
        self.common = np.sort(np.argsort(-rows_with, kind="stable")[:_TOPIC_NGRAMS])
        common = ngrams[:, self.common] / self.length

        def gram(vectors: Array) -> Array:
            product = common @ (common.T @ (vectors - vectors.mean(axis=0)))
            return np.asarray(product - product.mean(axis=0))

        values, vectors = leading_eigenvectors(gram, common.shape[0], topics, 3, common.dtype)
        self.axes = common.T @ (vectors * np.where(values > 1e-4, values + 1e-4, np.inf) ** -0.5)
        self.centre = common.mean(axis=0).astype(common.dtype) @ self.axes
        self.neighbours = Neighbours(self._topics(ngrams / self.length)) if pooled else None

    def transform(self, ngrams: sp.csr_array) -> dict[str, Any]:
        views = {"ngrams": ngrams / self.length}
        views["topics"] = self._topics(views["ngrams"])
        if self.neighbours:
            views["near topics"] = _near(self.neighbours, views["topics"])
        return views

    def _topics(self, ngrams: sp.csr_array) -> Array:
        return unit_rows(ngrams[:, self.common] @ self.axes - self.centre)


class MeaningViews:
    """Gives centred embeddings, "meaning"; with ``pooled``, also "near meaning"."""

    def __init__(self, vectors: Array, *, pooled: bool) -> None:
        self.centre = vectors.mean(axis=0)
        self.neighbours = Neighbours(unit_rows(vectors - self.centre)) if pooled else None

    def transform(self, vectors: Array) -> dict[str, Array]:
        views = {"meaning": unit_rows(vectors - self.centre)}
        if self.neighbours:
            views["near meaning"] = _near(self.neighbours, views["meaning"])
        return views


def _near(neighbours: Neighbours, points: Array) -> Array:
    return unit_rows(neighbours.links(points) @ neighbours.smoothed)
