"""Kernel ridge regression on one-hot targets, whose leave-one-out outputs come with the fit."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy.linalg import cholesky, get_blas_funcs, get_lapack_funcs
from threadpoolctl import ThreadpoolController

from qbc_labeling.model.views import Array, squared_distances, squared_lengths

Shape = Literal["gaussian", "exponential"]

FEW_LABELS = 500  # up to here a solve is too quick for single precision or any shortcut to pay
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
    return kernel_of(squared_distances(rows, others), shape, gamma)


def kernel_of(values: Array, shape: Shape, gamma: float) -> Array:
    """Turns squared distances into the kernel, in place."""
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


def solve_on_features(features: Array, targets: Array, ridge: float) -> tuple[Array, Array]:
    """The features' weights, and the leave-one-out outputs. The cost is linear in the rows."""
    moments = np.zeros((features.shape[1],) * 2)
    for start in range(0, len(features), _CHUNK_ROWS):
        chunk = features[start : start + _CHUNK_ROWS]
        moments += chunk.T @ chunk
    root = _inverse_root(moments, ridge).astype(features.dtype)
    whitened = _times_transposed(features, root)
    weights = whitened.T @ targets
    slack = np.maximum(1 - squared_lengths(whitened), 1e-3)
    return root.T @ weights, targets - (targets - whitened @ weights) / slack[:, None]


def _solve_on_landmarks(
    gram: Array, targets: Array, ridge: float, landmarks: Array
) -> tuple[Array, Array]:
    """Nyström's approximation, which turns the kernel into one feature for each landmark."""
    root = _inverse_root(gram[landmarks].astype(float), 1e-3).astype(gram.dtype)
    weights, held_out = solve_on_features(_times_transposed(gram, root), targets, ridge)
    return root.T @ weights, held_out


def _times_transposed(rows: Array, lower: Array) -> Array:
    """``rows @ lower.T``, in half the time because ``lower`` is triangular."""
    return np.asarray(get_blas_funcs("trmm", [rows])(1, lower, rows.T, lower=1).T)


def _inverse_root(gram: Array, ridge: float) -> Array:
    """The inverse of the lower Cholesky factor of ``gram + ridge·I``."""
    matrix = gram.astype(float if len(gram) <= FEW_LABELS else gram.dtype).T
    matrix[np.diag_indices(len(matrix))] += ridge
    try:
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:  # rounding in the kernel outweighed the ridge
        if ridge > 1e6:
            raise
        return _inverse_root(gram, 10 * ridge)
    return np.asarray(get_lapack_funcs("trtri", [factor])(factor, lower=1, overwrite_c=1)[0])
