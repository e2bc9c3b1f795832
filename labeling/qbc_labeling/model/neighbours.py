"""Views from the pool's neighbour graph: items in one dense region tend to share a class."""

import numpy as np
import scipy.sparse as sp

from qbc_labeling.model.views import (
    Array,
    distance_blocks,
    leading_eigenvectors,
    sample_of,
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

    smoothed: Array | None = None  # what earlier releases saved in place of the far smaller graph

    def __init__(self, points: Array, *, clusters: bool = False) -> None:
        self.anchors = points[sample_of(len(points), ANCHORS)]
        self.graph = self.links(self.anchors)
        self.clusters = _diffusion_map(self.graph) if clusters else None

    def smoothed_anchors(self) -> Array:
        """Each anchor as the mean of its nearest ones."""
        return np.asarray(self.graph @ self.anchors) if self.smoothed is None else self.smoothed

    def links(self, points: Array) -> sp.csr_array:
        """The operator that averages over each row's nearest anchors, shape (rows, anchors)."""
        count = min(_NEIGHBOURS, len(self.anchors))
        # scikit-learn's NearestNeighbors is 2 to 3 times as quick, but breaks ties otherwise: on
        # yes-or-no columns it gives 97% of rows other anchors, so saved models' answers would move.
        blocks = distance_blocks(points, self.anchors, _CHUNK_ROWS)
        nearest = np.concatenate([smallest(block, count) for block in blocks], dtype=np.int32)
        shares = np.full(nearest.size, 1 / count, points.dtype)
        ends = np.arange(0, nearest.size + 1, count, dtype=np.int32)
        return sp.csr_array((shares, nearest.ravel(), ends), (len(points), len(self.anchors)))


def smallest(values: Array, count: int) -> Array:
    """The columns that np.argpartition gives for each row's ``count`` smallest values.

    The minima of groups of columns bound them, and few values are under that bound. Sorting only
    those is about four times as quick.
    """
    height, width = values.shape
    if width % _GROUP or width <= _GROUP * count:
        return np.argpartition(values, count - 1, axis=1)[:, :count]
    minima = values.reshape(height, _GROUP, width // _GROUP).min(axis=1)
    bound = np.sort(minima)[:, count : count + 1]
    rows, columns = np.divmod(np.flatnonzero(values < bound), width)
    columns = columns[np.lexsort((values[rows, columns], rows))]
    enough = np.bincount(rows, minlength=height) >= count
    starts = np.searchsorted(rows, np.flatnonzero(enough))
    found = np.zeros((height, count), np.intp)
    found[enough] = columns[starts[:, None] + np.arange(count)]
    up_to_last = values[rows, columns] <= values[rows, found[rows, -1]]
    tied = ~enough | (np.bincount(rows[up_to_last], minlength=height) > count)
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
