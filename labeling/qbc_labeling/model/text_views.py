"""Views of text: its n-grams and the pool's topics. And those of embeddings, of images too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_labeling.encoders.names import Encoder
from qbc_labeling.model.neighbours import Neighbours
from qbc_labeling.model.views import DENSE_SHARE, Array, leading_eigenvectors, unit_rows

BY_ENCODER = "meaning by "
_TOPICS = 96
_TOPIC_NGRAMS = 32_000
_LEVELS = 31  # of an axis on either side of 0: as accurate as floats, in a sixth of the space
_CHUNK_ROWS = 1000


class NgramViews:
    """Gives "ngrams" and their latent "topics"; with ``pooled``, also "near topics"."""

    # What a model that was saved without them needs.
    frequent = 0  # so many of the ``common`` n-grams come first, and are multiplied densely
    steps: Array | float = 1.0  # for each n-gram, the unit of its row in ``axes``
    places: Array | slice = slice(None)  # for each n-gram, which row that is

    def __init__(self, ngrams: sp.csr_array, *, pooled: bool, topics: int = _TOPICS) -> None:
        self.length = float(np.sqrt(ngrams.power(2).sum() / ngrams.shape[0])) or 1.0
        ngrams, size = self._scaled(ngrams), ngrams.shape[0]
        rows_with = np.bincount(ngrams.indices, minlength=ngrams.shape[1])
        self.common = np.argsort(-rows_with, kind="stable")[:_TOPIC_NGRAMS].astype(np.int32)
        self.frequent = int(np.sum(rows_with[self.common] > DENSE_SHARE * size))
        frequent, rare = self._split(ngrams)

        def by_ngram(vectors: Array) -> Array:
            return np.vstack([frequent.T @ vectors, rare.T @ vectors])

        def by_row(axes: Array) -> Array:
            return np.asarray(frequent @ axes[: self.frequent] + rare @ axes[self.frequent :])

        def gram(vectors: Array) -> Array:
            product = by_row(by_ngram(vectors - vectors.mean(axis=0)))
            return np.asarray(product - product.mean(axis=0))

        values, vectors = leading_eigenvectors(gram, size, topics, 3, ngrams.dtype)
        axes = by_ngram(vectors * np.where(values > 1e-4, values + 1e-4, np.inf) ** -0.5)
        self.steps = np.maximum(np.abs(axes).max(axis=1, keepdims=True), 1e-12) / _LEVELS
        self.axes, self.places = _distinct_rows(np.rint(axes / self.steps).astype(np.int8))
        placed = by_row(self.axes[self.places] * self.steps)
        self.centre = placed.mean(axis=0)
        self.neighbours = Neighbours(unit_rows(placed - self.centre)) if pooled else None

    def transform(self, ngrams: sp.csr_array) -> dict[str, Any]:
        views = {"ngrams": self._scaled(ngrams)}
        views["topics"] = self._topics(views["ngrams"])
        if self.neighbours:
            views["near topics"] = _near(self.neighbours, views["topics"])
        return views

    def _scaled(self, ngrams: sp.csr_array) -> sp.csr_array:
        return ngrams * (1 / self.length)  # dividing would double the precision, and every cost

    def _topics(self, ngrams: sp.csr_array) -> Array:
        axes, parts = self.axes[self.places] * self.steps, []
        for start in range(0, max(ngrams.shape[0], 1), _CHUNK_ROWS):
            frequent, rare = self._split(ngrams[start : start + _CHUNK_ROWS])
            parts.append(frequent @ axes[: self.frequent] + rare @ axes[self.frequent :])
        return unit_rows(np.vstack(parts) - self.centre)

    def _split(self, ngrams: sp.csr_array) -> tuple[Array, sp.csr_array]:
        frequent, rare = np.split(self.common, [self.frequent])
        return ngrams[:, frequent].toarray(), ngrams[:, rare]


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


class EncoderViews:
    """Gives each encoder's centred vectors, as "meaning by" and its name."""

    def __init__(self, vectors: Mapping[str, Array]) -> None:
        self.centres = {key: rows.mean(axis=0, dtype=np.float32) for key, rows in vectors.items()}
        titles = [Encoder.parse(key).title for key in vectors]
        if len(set(titles)) < len(titles):
            titles = [f"{title} {number}" for number, title in enumerate(titles, 1)]
        self.names = {key: BY_ENCODER + title for key, title in zip(vectors, titles, strict=True)}

    def all_in(self, vectors: Mapping[str, Array]) -> bool:
        return self.names.keys() <= vectors.keys()

    def transform(self, vectors: Mapping[str, Array]) -> dict[str, Array]:
        return {
            name: unit_rows(vectors[key].astype(np.float32) - self.centres[key])
            for key, name in self.names.items()
            if key in vectors
        }


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Them, and the place of each row among them. N-grams of the same texts have the same axes."""
    whole = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()  # axis=0 is far slower
    _, first, places = np.unique(whole, return_index=True, return_inverse=True)
    return rows[first], places.astype(np.uint16)


def _near(neighbours: Neighbours, points: Array) -> Array:
    return unit_rows(neighbours.links(points) @ neighbours.smoothed_anchors())
