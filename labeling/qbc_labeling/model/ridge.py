"""Kernel ridge regression on one-hot targets, whose leave-one-out outputs come with the fit."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs
from threadpoolctl import ThreadpoolController

from qbc_labeling.model.views import Array, squared_distances

Shape = Literal["gaussian", "exponential"]

_SMOOTHING = 1e-4  # hides the rounding of tiny distances from the square root
_CHUNK_ROWS = 2048


def one_thread() -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a BLAS. Their threads fight over many small calls, and a fit
    takes several times as long as on one thread."""
    limits: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limits


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def kernel(rows: Array, others: Array, shape: Shape, gamma: float) -> Array:
    values = squared_distances(rows, others)
    if shape == "exponential":
        values += _SMOOTHING
        np.sqrt(values, out=values)
    values *= -gamma
    return np.exp(values, out=values)


def solve(gram: Array, targets: Array, ridge: float, landmarks: Any) -> tuple[Array, Array]:
    """The landmarks' coefficients, and the leave-one-out outputs.

    ``gram`` is the kernel between rows and landmarks; ``slice(None)`` makes every row one.
    """
    if not isinstance(landmarks, slice):
        return _solve_on_landmarks(gram, targets, ridge, landmarks)
    root = _inverse_root(gram, ridge)
    coefficients = root.T @ (root @ targets)
    held_out = targets - coefficients / np.einsum("ij,ij->j", root, root)[:, None]
    return coefficients.astype(gram.dtype), held_out


def _solve_on_landmarks(
    gram: Array, targets: Array, ridge: float, landmarks: Array
) -> tuple[Array, Array]:
    """Nyström's approximation, whose cost is linear in the rows."""
    basis = _inverse_root(gram[landmarks], 1e-3).T.astype(gram.dtype)
    features = gram @ basis
    moments = np.zeros(basis.shape)
    for start in range(0, len(gram), _CHUNK_ROWS):
        chunk = features[start : start + _CHUNK_ROWS]
        moments += chunk.T @ chunk
    root = _inverse_root(moments, ridge).T.astype(gram.dtype)
    features = features @ root
    weights = features.T @ targets
    slack = np.maximum(1 - np.einsum("ij,ij->i", features, features), 1e-3)
    return basis @ (root @ weights), targets - (targets - features @ weights) / slack[:, None]


def _inverse_root(gram: Array, ridge: float) -> Array:
    """The inverse of the lower Cholesky factor of ``gram + ridge·I``."""
    matrix = gram.astype(float).T
    matrix[np.diag_indices(len(matrix))] += ridge
    try:
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:  # rounding in the kernel outweighed the ridge
        if ridge > 1e6:
            raise
        return _inverse_root(gram, 10 * ridge)
    return np.asarray(get_lapack_funcs("trtri", [factor])(factor, lower=1, overwrite_c=1)[0])
