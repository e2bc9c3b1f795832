"""Views from the pool's neighbour graph: items in one dense region tend to share a class."""

import numpy as np
import scipy.sparse as sp

from qbc_labeling.model.views import (
    Array,
    leading_eigenvectors,
    sample_of,
    squared_distances,
    unit_rows,
)

ANCHORS = 3000
_NEIGHBOURS = 10
_CHUNK_ROWS = 256
_GROUP = 12
_EIGENVECTORS = 64
_DIFFUSION_STEPS = 10
_RESTART = 0.03


class Neighbours:
    """A sample of the pool, the anchors. Any row, new or not, is placed by its nearest anchors."""

    def __init__(self, points: Array, *, clusters: bool = False) -> None:
        self.anchors = points[sample_of(len(points), ANCHORS)]
        links = self.links(self.anchors)
        self.smoothed = links @ self.anchors
        self.clusters = _diffusion_map(links) if clusters else None

    def links(self, points: Array) -> sp.csr_array:
        """The operator that averages over each row's nearest anchors, shape (rows, anchors)."""
        count = min(_NEIGHBOURS, len(self.anchors))
        # scikit-learn's NearestNeighbors is 2 to 3 times as quick, but breaks ties otherwise: on
        # yes-or-no columns it gives 97% of rows other anchors, so saved models' answers would move.
        nearest = np.empty((len(points), count), np.int32)
        for start in range(0, len(points), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            nearest[rows] = smallest(squared_distances(points[rows], self.anchors), count)
        shares = np.full(nearest.size, 1 / count, points.dtype)
        ends = np.arange(0, nearest.size + 1, count, dtype=np.int32)
        return sp.csr_array((shares, nearest.ravel(), ends), (len(points), len(self.anchors)))


def smallest(values: Array, count: int) -> Array:
    """The columns that np.argpartition gives for each row's ``count`` smallest values.

    It looks only in the groups of columns with the smallest minima, which is twice as quick.
    """
    width = values.shape[1]
    if width % _GROUP or width <= _GROUP * count:
        return np.argpartition(values, count - 1, axis=1)[:, :count]
    groups = width // _GROUP
    minima = values.reshape(-1, _GROUP, groups).min(axis=1)
    best = np.argpartition(minima, count, axis=1)[:, : count + 1]
    columns = (best[:, :, None] + groups * np.arange(_GROUP)).reshape(len(values), -1)
    near = np.take_along_axis(values, columns, axis=1)
    order = np.argpartition(near, count, axis=1)[:, : count + 1]
    found = np.take_along_axis(columns, order[:, :count], axis=1)
    near = np.take_along_axis(near, order, axis=1)
    tied = near[:, :count].max(axis=1) == near[:, count]
    found[tied] = np.argpartition(values[tied], count - 1, axis=1)[:, :count]
    return found


def _diffusion_map(links: sp.csr_array) -> Array:
    """Coordinates in which anchors joined by many short paths lie close together."""
    graph = links + links.T
    scale = sp.diags_array(graph.sum(axis=1) ** -0.5)
    walk = (scale @ graph @ scale).tocsr()

    def diffuse(vectors: Array) -> Array:
        for _ in range(_DIFFUSION_STEPS):
            vectors = (walk @ vectors + 0.3 * vectors) / 1.3  # staying put damps oscillation
        return vectors

    _, vectors = leading_eigenvectors(diffuse, links.shape[0], _EIGENVECTORS, 3, links.dtype)
    roughness = np.maximum(1 - np.einsum("ij,ij->j", vectors, walk @ vectors), 0)
    return unit_rows(vectors / (roughness + _RESTART))
