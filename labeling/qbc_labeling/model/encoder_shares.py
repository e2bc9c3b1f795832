"""Members that read several encoders at once, each as much as the labels bear it out.

At equal shares, an encoder that knows nothing of the classes drowns one that does.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from qbc_labeling.model.kernel_models import KernelRidge, LinearRidge
from qbc_labeling.model.training_set import TrainingSet
from qbc_labeling.model.views import Array, sample_of

_LEANINGS = (0.7, 1.0)  # from equal shares towards one encoder alone
_NOISE = 0.5
_MOST_LABELS = 300


class SharedRidge(LinearRidge):
    """The ``encoders``' views divide what the ``others`` leave of the kernel."""

    def __init__(self, encoders: Sequence[str], others: dict[str, float], ridge: float) -> None:
        self.encoders, self.left = [*encoders], 1 - sum(others.values())
        super().__init__(
            others | dict.fromkeys(encoders, self.left / len(encoders)), ridge, even=True
        )

    def fit(self, training: TrainingSet) -> Array:
        shares = self.left * encoder_shares(training, self.encoders)
        self.shares = self.shares | dict(zip(self.encoders, shares.tolist(), strict=True))
        return super().fit(training)


class SharedKernel(KernelRidge):
    """On "meaning", which has the ``encoders``' views side by side."""

    def __init__(self, encoders: Sequence[str], gamma: float, ridge: float) -> None:
        self.encoders = [*encoders]
        super().__init__("meaning", "gaussian", gamma, ridge)

    def _learn(self, training: TrainingSet, sample: Array) -> Array:
        widths = [training.views.matrices[name].shape[1] for name in self.encoders]
        shares = len(widths) * encoder_shares(training, self.encoders)
        return np.repeat(np.sqrt(shares), widths).astype(np.float32)


def encoder_shares(training: TrainingSet, encoders: Sequence[str]) -> Array:
    """The posterior mean of a few mixtures, by the likelihood that a Gaussian process gives the
    labels. Unlike an error rate, that is not skewed by the choice of which items were asked."""
    if training.with_names and training.with_names.views.has(encoders):
        training = training.with_names
    rows = sample_of(len(training), _MOST_LABELS)
    targets = training.targets[rows] - training.targets[rows].mean(axis=0)
    points = (training.views.matrices[name][rows].astype(float) for name in encoders)
    grams = np.stack([each @ each.T for each in points])
    equal = np.full(len(encoders), 1 / len(encoders))
    alone = np.eye(len(encoders))
    mixtures = np.vstack([equal, *(equal + leaning * (alone - equal) for leaning in _LEANINGS)])
    fits = np.array([_log_likelihood(np.tensordot(m, grams, 1), targets) for m in mixtures])
    chances = np.exp(fits - fits.max())
    return np.asarray(chances @ mixtures / chances.sum())


def _log_likelihood(gram: Array, targets: Array) -> float:
    """For one class on average, at the best scale, and less a constant."""
    factor = cho_factor(gram + _NOISE * np.eye(len(gram)), lower=True)
    misfit = (targets * cho_solve(factor, targets)).sum()
    return float(-np.log(np.diag(factor[0])).sum() - len(gram) / 2 * np.log(misfit + 1e-9))
