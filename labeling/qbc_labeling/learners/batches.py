"""Orders of items in which any first few make a good batch. All return positions in ``points``.

The plugin's k-means batches (``qbc_plugin.diversity``) would not do for a queue: they take no
account of the items already labelled, and are varied only when taken whole.
"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from qbc_labeling.model.ridge import kernel
from qbc_labeling.model.views import Array, Views, squared_distances

_GAMMA = 0.7
_NOISE = 0.07
_KNOWN_ROWS = 400


def layout(views: Views) -> Array:
    """The coordinates in which items count as alike."""
    return views.side_by_side(("blend", "topics", "meaning"))


def informative_order(points: Array, known: Array, doubt: Array, count: int) -> list[int]:
    """Each next item is the one whose label would say most about the other doubtful ones.

    Under a Gaussian process that has seen ``known`` and the earlier picks, it lowers the
    ``doubt``-weighted variance of ``points`` most. A near-duplicate of a pick waits till last.
    """
    if len(known) > _KNOWN_ROWS:  # distant labels tell the process next to nothing
        known = known[np.unique(squared_distances(points, known).argmin(axis=1))]
    cross = kernel(known, points, "exponential", _GAMMA)
    prior = kernel(known, known, "exponential", _GAMMA) + _NOISE * np.eye(len(known), dtype="f")
    covariance = kernel(points, points, "exponential", _GAMMA)
    covariance -= cross.T @ np.linalg.solve(prior, cross)
    alike = squared_distances(points, points) < min(0.1, 0.002 * points.shape[1])
    doubt = doubt.astype(points.dtype)
    waiting = np.zeros(len(points))
    order = []
    for _ in range(min(count, len(points))):
        variance = np.abs(covariance.diagonal()) + _NOISE
        gains = doubt * (covariance**2 @ doubt) / variance
        best = int(np.where(waiting == waiting.min(), gains, -np.inf).argmax())
        order.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
        waiting += alike[best]
        waiting[best] = np.inf
    return order


def covering_order(points: Array, known: Array, count: int) -> list[int]:
    """Each next item is typical of the largest region that nothing so far is close to."""
    similarity = kernel(points, points, "gaussian", 1)
    covered = np.exp(-_nearest(points, known))
    order: list[int] = []
    for _ in range(min(count, len(points))):
        gains = np.maximum(similarity, covered) @ np.ones_like(covered)
        gains[order] = -np.inf
        order.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[order[-1]])
    return order


def farthest_order(points: Array, known: Array, count: int) -> list[int]:
    """Each next item is the least like any so far, which finds small, distinct classes."""
    distances = _nearest(points, known)
    order: list[int] = []
    for _ in range(min(count, len(points))):
        order.append(int(distances.argmax()))
        distances = np.minimum(distances, ((points - points[order[-1]]) ** 2).sum(axis=1))
        distances[order] = -1
    return order


def likeliest_order(affinity: Array, count: int) -> list[int]:
    """The best item for each class in turn, then each one's second best, and so on.

    ``affinity`` has shape (items, classes); an item with none for a class is not picked for it.
    """
    depth = -(-count // max(affinity.shape[1], 1))
    best = np.argsort(-affinity, axis=0, kind="stable")[:depth]
    return interleave([rows[affinity[rows, k] > 0].tolist() for k, rows in enumerate(best.T)])


def interleave(orders: Sequence[Sequence[int]]) -> list[int]:
    """One from each order in turn, without repeats."""
    turns = zip_longest(*orders)
    return list(dict.fromkeys(item for turn in turns for item in turn if item is not None))


def _nearest(points: Array, known: Array) -> Array:
    return np.asarray(squared_distances(points, known).min(axis=1, initial=np.inf))
