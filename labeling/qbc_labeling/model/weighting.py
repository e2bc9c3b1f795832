"""Which members stay, and with what weight, from their held-out outputs."""

import numpy as np
from scipy.optimize import nnls

from qbc_labeling.model.views import Array
from qbc_plugin.arrays import NO_CLASS
from qbc_pruning import order_members

_EVENNESS = 2.0  # in Brier score summed over labels, so it matters less as labels grow
_FOLDS = 8


def votes_of(outputs: Array) -> Array:
    """Class positions, or NO_CLASS for a row of zeros. Shape (..., classes) to (...)."""
    return np.where(np.einsum("...k->...", outputs) > 0, outputs.argmax(axis=-1), NO_CLASS)


def error_rates(votes: Array, truth: Array) -> Array:
    """Each member's held-out 0-1 error; NaN with no vote. ``votes``: (rows, members)."""
    cast = (votes != NO_CLASS).sum(axis=0)
    right = (votes == truth[:, None]).sum(axis=0)
    return np.where(cast > 0, 1 - right / np.maximum(cast, 1), np.nan)


class Stack:
    """Weights that sum to 1 and give the least held-out Brier score, pulled towards equal.

    ``leaning`` gives other weights to pull towards, and the strength of that pull.
    """

    def __init__(
        self, held_out: Array, targets: Array, leaning: tuple[Array, float] | None = None
    ) -> None:
        self._held_out = held_out  # (members, rows, classes)
        self._moments = np.zeros((_FOLDS, len(held_out), len(held_out)))
        for fold in range(_FOLDS):
            misses = (held_out[:, fold::_FOLDS] - targets[fold::_FOLDS]).reshape(len(held_out), -1)
            self._moments[fold] = misses.astype(float) @ misses.T
        self._pull = _EVENNESS * np.eye(len(held_out))
        if leaning is not None:
            # For weights that sum to 1, this gives their squared distance from those, plus 1.
            away = np.eye(len(held_out)) - leaning[0][:, None]
            self._pull = leaning[1] * away.T @ away + 1

    def weights(self, among: Array) -> Array:
        return _least_brier((self._moments.sum(axis=0) + self._pull)[np.ix_(among, among)])

    def candidates(self) -> Array:
        """The members with any weight, heaviest first: EAP_Log prizes even poor dissent."""
        weights = self.weights(np.arange(len(self._held_out)))
        best = np.argsort(-weights, kind="stable")
        return np.asarray(best[weights[best] > 0.02 * weights.max()])

    def held_out(self) -> Array:
        """The committee's output for each row, with weights that did not see that row."""
        outputs = np.empty(self._held_out.shape[1:], np.float32)
        for fold, moments in enumerate(self._moments):
            weights = _least_brier(self._moments.sum(axis=0) - moments + self._pull)
            outputs[fold::_FOLDS] = np.tensordot(weights, self._held_out[:, fold::_FOLDS], 1)
        return outputs


def _least_brier(moments: Array) -> Array:
    # Least w'Mw on the simplex is the non-negative least w'Mw − 2Σw, rescaled.
    root = np.linalg.cholesky(moments)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(root))), maxiter=1000)[0]
    return np.asarray(weights / weights.sum())


def kept_by_pruning(outputs: Array, errors: Array, among: Array, size: int) -> Array:
    """EAP_Log's choice ``among`` the members. ``outputs``: (members, unlabelled rows, classes)."""
    rates = np.nan_to_num(errors[among], nan=1.0)
    ordering = order_members(outputs[among].transpose(1, 0, 2), size=size, errors=rates)
    return np.sort(among[ordering.order])


def out_of_bag(held_out: Array) -> Array:
    """The mean output of the members that have one for each row; zeros where none has."""
    total = held_out.sum(axis=0)
    return np.asarray(total / np.maximum(total.sum(axis=1, keepdims=True), 1e-12))
