"""Disagreement measures on arrays of outputs, with the classes on the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError

# The same votes, added in another order, differ in their last bits and must still tie.
DECIMALS = 12


def normalised_weights(weights: ArrayLike | None, count: int, of: str = "member") -> Floats:
    """``count`` weights that sum to 1; equal ones for None."""
    values = np.ones(count) if weights is None else np.asarray(weights, dtype=float)
    if values.shape != (count,):
        raise QbcError(f"Give one weight for each {of}: {count}, not shape {values.shape}.")
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise QbcError(f"The {of} weights must be finite, not negative and not all 0: {values}.")
    return np.asarray(values / values.sum())


def finite_numbers(values: ArrayLike, name: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise QbcError(f"{name} must hold only finite numbers. Leave out the other rows.")
    return array.astype(float)


def top_two_margin(mean: ArrayLike) -> Floats:
    """|f̄|: the top class's mean output less the runner-up's. Shape (..., n_classes) to (...).

    A lone class has the margin of a unanimous vote, 1.
    """
    columns = np.moveaxis(np.asarray(mean, dtype=float), -1, 0)
    if len(columns) < 2:
        return np.ones(columns.shape[1:])
    # NumPy is slow along a short last axis, so walk the classes instead.
    top, second = np.maximum(columns[0], columns[1]), np.minimum(columns[0], columns[1])
    for column in columns[2:]:
        second = np.maximum(second, np.minimum(top, column))
        top = np.maximum(top, column)
    return np.asarray(top - second)


def margin_disagreement(margin: ArrayLike) -> Floats:
    """Logistic disagreement, −log(e^{f̄/2} + e^{−f̄/2}): Equation 9 of Jiang et al. (2017).

    It is flat near 0, so rank on the margin itself.
    """
    size = np.abs(np.asarray(margin, dtype=float))
    return np.asarray(-size / 2 - np.log1p(np.exp(-size)))


def logsumexp(outputs: Floats) -> Floats:
    """log Σ exp over the last axis. Several times quicker than SciPy's, which allows for more."""
    top = outputs.max(axis=-1, keepdims=True)
    return np.asarray(np.log(np.exp(outputs - top).sum(axis=-1)) + top[..., 0])
