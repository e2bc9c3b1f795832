"""Losses on outputs that have a column for each class.

A signed two-class output f is the pair (−f/2, f/2), on which each loss here is the paper's.
``truth`` is one-hot, and broadcasts against the outputs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.measures import DECIMALS, logsumexp

SignedLoss = Callable[[Floats, Floats], ArrayLike]


@dataclass(frozen=True)
class Loss:
    value: Callable[[Floats, Floats], Floats]  # (outputs, truth)
    # (outputs, step, truth): the second derivative along ``step``, which is l''·step² when signed
    curvature: Callable[[Floats, Floats, Floats], Floats] | None
    label_free: bool = False  # whether its ambiguity is the same for every label
    convex: bool = False


def _less_truth(outputs: Floats, truth: Floats) -> Floats:
    return np.asarray(outputs - (outputs * truth).sum(axis=-1, keepdims=True))


def _spread(values: Floats) -> Floats:
    return np.asarray(2 * values.shape[-1] * values.var(axis=-1))


def _logistic_curvature(outputs: Floats, step: Floats, truth: Floats) -> Floats:
    softmax = np.exp(outputs - logsumexp(outputs)[..., None])
    return np.asarray((softmax * _less_truth(step, softmax) ** 2).sum(axis=-1))


def _rivals(outputs: Floats, truth: Floats) -> Floats:
    return np.asarray(np.exp(_less_truth(outputs, truth)) * (1 - truth))


def _zero_one(outputs: Floats, truth: Floats) -> Floats:
    """The chance of being wrong when a tie is settled by lot."""
    leaders = (outputs.max(axis=-1, keepdims=True) - outputs).round(DECIMALS) == 0
    return np.asarray(1 - (leaders * truth).sum(axis=-1) / leaders.sum(axis=-1))


ZERO_ONE = Loss(_zero_one, None)
LOSSES = {
    "square": Loss(
        lambda outputs, truth: _spread(outputs - truth),
        lambda outputs, step, truth: 2 * _spread(step),
        label_free=True,
        convex=True,
    ),
    "logistic": Loss(
        lambda outputs, truth: logsumexp(_less_truth(outputs, truth)),
        _logistic_curvature,
        label_free=True,
        convex=True,
    ),
    "exponential": Loss(
        lambda outputs, truth: _rivals(outputs, truth).sum(-1),
        lambda outputs, step, truth: (_rivals(outputs, truth) * _less_truth(step, truth) ** 2).sum(
            -1
        ),
        convex=True,
    ),
    "zero_one": ZERO_ONE,
    "0-1": ZERO_ONE,
}
LOSSES["squared"] = LOSSES["square"]  # as bias_variance spells it


def find_loss(loss: str | SignedLoss, second_derivative: SignedLoss | None) -> Loss:
    if callable(loss):
        return _own_loss(loss, second_derivative or _differenced(loss))
    check_choice("loss, unless it is a function loss(f, y),", loss, LOSSES)
    if second_derivative is not None:
        raise QbcError(f"The {loss} loss has its own second derivative. Leave out yours.")
    return LOSSES[loss]


def _own_loss(loss: SignedLoss, second_derivative: SignedLoss) -> Loss:
    def call(function: SignedLoss, outputs: Floats, truth: Floats) -> Floats:
        f, y = np.broadcast_arrays(_signed(outputs), _signed(truth))
        values = np.asarray(function(f, y), dtype=float)
        if values.shape != f.shape and (values.ndim or function is loss):
            raise QbcError(
                f"A loss must work elementwise on arrays: for shape {f.shape}, yours gave "
                f"{values.shape}."
            )
        return values

    return Loss(
        lambda outputs, truth: call(loss, outputs, truth),
        lambda outputs, step, truth: call(second_derivative, outputs, truth) * _signed(step) ** 2,
    )


def _signed(columns: Floats) -> Floats:
    if columns.shape[-1] != 2:
        raise QbcError(
            f"A loss of your own takes two classes, not {columns.shape[-1]}. Use a named loss."
        )
    return np.asarray(columns[..., 1] - columns[..., 0])


def _differenced(loss: SignedLoss) -> SignedLoss:
    def second_derivative(f: Floats, y: Floats) -> Floats:
        # The fourth root of the machine's epsilon balances truncation against rounding.
        step = 1e-4 * np.maximum(1, np.abs(f))
        below, at, above = (np.asarray(loss(f + side * step, y)) for side in (-1, 0, 1))
        return np.asarray((below - 2 * at + above) / step**2)

    return second_derivative
