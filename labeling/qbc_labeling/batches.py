"""The order of a queue: items that are in doubt, stand for many others, and differ."""

from __future__ import annotations

import numpy as np

from qbc_labeling.model.views import Array, Views, squared_distances

KNOBS = dict(
    layout=("blend", "topics", "meaning"),
    short=100,
    width=1.0,
    mode="cover",
    power=1.0,
    cold=1.0,
    explore=5,
)


def layout(views: Views) -> Array:
    """The coordinates in which items count as alike."""
    return views.side_by_side(KNOBS["layout"])


def covering_order(points: Array, known: Array, weights: Array, count: int, width: float) -> Array:
    """Positions in ``points``, each covering the most weight that is not yet covered."""
    similarity = np.exp(-squared_distances(points, points) / width)
    covered = np.zeros(len(points), points.dtype)
    if len(known):
        covered = np.exp(-squared_distances(points, known).min(axis=1) / width)
    order: list[int] = []
    weights = weights.astype(points.dtype)
    for _ in range(min(count, len(points))):
        gains = np.maximum(similarity, covered) @ weights
        gains[order] = -np.inf
        order.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[order[-1]])
    return np.array(order, dtype=np.intp)
