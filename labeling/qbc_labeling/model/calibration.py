"""From the committee's mean output to probabilities that can be taken at their word."""

from __future__ import annotations

import numpy as np

from qbc_labeling.model.views import Array

_POWERS = np.geomspace(0.5, 4, 13)


class Calibration:
    """Raises the outputs to the power that suits the held-out ones best. The top class stays.

    Args:
        held_out: the committee's held-out outputs, shape (n, n_classes); zeros where it has none.
        truth: the labels as class positions, shape (n,).
        audited: which labels were drawn at random, shape (n,).
        pool: the committee's outputs on a uniform sample of unlabelled rows, or None.
    """

    def __init__(self, held_out: Array, truth: Array, audited: Array, pool: Array | None) -> None:
        rows = np.arange(len(truth))
        losses = [-np.log(_raised(held_out, p)[rows, truth] + 1e-3).sum() for p in _POWERS]
        self.power = float(_POWERS[np.argmin(losses + 2 * np.log(_POWERS) ** 2)])

    def probabilities(self, outputs: Array) -> Array:
        """Shape (n, n_classes), rows summing to 1."""
        return _raised(outputs, self.power)

    def confidence(self, outputs: Array) -> Array:
        """The probability that the top class is right, shape (n,)."""
        return np.asarray(self.probabilities(outputs).max(axis=1))


def _raised(outputs: Array, power: float) -> Array:
    raised = (outputs.astype(float) + 1e-12) ** power
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
