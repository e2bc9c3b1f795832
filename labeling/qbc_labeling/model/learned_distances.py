"""Distances learned from the labels.

Each function returns a map of the rows: a vector of column scales, or a square matrix.
"""

import numpy as np

from qbc_labeling.model.ridge import kernel, solve
from qbc_labeling.model.views import Array, spread


def mapped(rows: Array, metric: Array) -> Array:
    return np.asarray(rows * metric if metric.ndim == 1 else rows @ metric)


def learn_metric(name: str, rows: Array, targets: Array) -> Array:
    """The named metric, scaled so that the mapped rows have a spread of 1."""
    metric = _METRICS[name](rows, targets.astype(rows.dtype)).astype(rows.dtype)
    return np.asarray(metric / spread(mapped(rows, metric)))


def _class_means(rows: Array, targets: Array) -> Array:
    return np.asarray(targets.T @ rows / np.maximum(targets.sum(axis=0), 1)[:, None])


def _within_class(rows: Array, targets: Array) -> Array:
    """Shrink the directions in which items of one class differ."""
    residuals = rows - targets @ _class_means(rows, targets)
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    return np.asarray(axes / np.sqrt(np.abs(variances) / (abs(variances.mean()) + 1e-12) + 0.3))


def _gradient(rows: Array, targets: Array) -> Array:
    """Stretch each column by how much a fitted model's output changes along it, twice over.

    This also finds columns that matter only together with others.
    """
    if targets.shape[1] > 4:  # a few random mixtures of the classes tell as much as all of them
        mixtures = np.random.default_rng(0).standard_normal((targets.shape[1], 4))
        targets = targets @ mixtures.astype(rows.dtype)
    outputs = targets[:, :1] if targets.shape[1] == 2 else targets
    scales = np.ones(rows.shape[1], rows.dtype)
    for _ in range(2):
        points = rows * (scales / spread(rows * scales))
        gram = kernel(points, points, "exponential", 0.5)
        slopes = gram / -np.log(np.clip(gram, 1e-30, 0.995))  # the kernel over the distance
        np.fill_diagonal(slopes, 0)
        energy = np.zeros_like(scales)
        for column in solve(gram + 1, outputs, 0.01, slice(None))[0].T:
            gradients = slopes @ (points * column[:, None]) - (slopes @ column)[:, None] * points
            energy += np.einsum("ij,ij->j", gradients, gradients)
        importance = energy * scales**2
        scales = np.sqrt(importance / (importance.mean() + 1e-20))
    return scales


_METRICS = {"within class": _within_class, "gradient": _gradient}
