"""The members that are ridge regressions: linear ones, and ones with a distance kernel."""

import numpy as np

from qbc_labeling.model.learned_distances import learn_metric, mapped
from qbc_labeling.model.ridge import FEW_LABELS, Shape, kernel, kernel_of, solve, solve_on_features
from qbc_labeling.model.training_set import FOLDS, TrainingSet
from qbc_labeling.model.views import Array, Views, distance_blocks, sample_of

Weights = tuple[Array, dict[str, Array]]  # each class's offset, and (width, classes) for each view

_METRIC_LABELS = 800
_CHUNK_CELLS = 100_000  # a block of the kernel this size stays in the processor's cache


class LinearRidge:
    """Linear in several views at once, each with its share of the kernel.

    Queried labels say little about how common each class is, so an ``even`` model shrinks its
    intercept.
    """

    weights: Weights | None = None  # or else it keeps landmarks, and a coefficient for each

    def __init__(self, shares: dict[str, float], ridge: float, *, even: bool = False) -> None:
        self.shares = shares
        self.ridge = ridge
        self.even = even

    def reads(self) -> list[str]:
        return [*self.shares]

    def fit(self, training: TrainingSet) -> Array:
        count = len(training)
        self.intercept = 0.1 if self.even else 1.0
        if training.with_names and training.with_names.views.has(self.shares):
            training = training.with_names
        widths = [training.views.matrices[name].shape[1] for name in self.shares]
        narrow = "ngrams" not in self.shares and len(training) > max(FEW_LABELS, 2 * sum(widths))
        return (self._fit_weights if narrow else self._fit_coefficients)(training)[:count]

    def scores(self, views: Views) -> Array:
        total, weights = self.weights or self._weights_of_coefficients()
        for name in self.shares:
            total = total + views.matrices[name] @ weights[name]
        return np.asarray(total)

    def _fit_weights(self, training: TrainingSet) -> Array:
        parts = [share**0.5 * training.views.matrices[name] for name, share in self.shares.items()]
        constant = np.full((len(training), 1), self.intercept**0.5, parts[0].dtype)
        found, held_out = solve_on_features(
            np.hstack([*parts, constant]), training.targets, self.ridge
        )
        *by_view, offset = np.split(found, np.cumsum([part.shape[1] for part in parts]))
        pairs = zip(self.shares.items(), by_view, strict=True)
        scaled = {name: share**0.5 * weights for (name, share), weights in pairs}
        self.weights = self.intercept**0.5 * offset[0], scaled
        return held_out

    def _fit_coefficients(self, training: TrainingSet) -> Array:
        parts = [share * training.products(name) for name, share in self.shares.items()]
        gram = sum(parts[1:], parts[0])
        gram += self.intercept
        self.coefficients, held_out = solve(gram, training.targets, self.ridge, training.landmarks)
        self.landmarks = training.views.only(self.shares)[training.landmarks]
        stored = sum(matrix.size for matrix in self.landmarks.matrices.values())
        if self.landmarks.shape[1] * self.coefficients.shape[1] < stored:  # whichever is smaller
            self.weights = self._weights_of_coefficients()
            del self.landmarks, self.coefficients
        return held_out

    def _weights_of_coefficients(self) -> Weights:
        return self.intercept * self.coefficients.sum(axis=0), {
            name: self.landmarks.matrices[name].T @ (share * self.coefficients)
            for name, share in self.shares.items()
        }


class KernelRidge:
    """A kernel of the distance in one view, which a ``metric`` may first reshape by the labels."""

    def __init__(
        self, view: str, shape: Shape, gamma: float, ridge: float, metric: str | None = None
    ) -> None:
        self.view = view
        self.shape = shape
        self.gamma = gamma
        self.ridge = ridge
        self.metric = metric

    def reads(self) -> list[str]:
        return [self.view]

    def fit(self, training: TrainingSet) -> Array:
        count = len(training)
        if training.with_names and training.with_names.views.has([self.view]):
            training = training.with_names
        sample = sample_of(len(training), _METRIC_LABELS, training.seed)
        self.map = self._learn(training, sample)
        self.landmarks, self.coefficients, held_out = self._solve(training, self.map)
        if self.metric and len(training) <= _METRIC_LABELS:
            # A row that shaped the metric is not held out; among many, one hardly shapes it.
            for fold in range(min(FOLDS, len(training))):
                left_out = training.folds == fold
                without_fold = self._learn(training, np.flatnonzero(~left_out))
                held_out[left_out] = self._solve(training, without_fold)[2][left_out]
        return held_out[:count]

    def scores(self, views: Views) -> Array:
        rows = mapped(views.matrices[self.view], self.map)
        step = max(256, _CHUNK_CELLS // len(self.landmarks))
        blocks = distance_blocks(rows, self.landmarks, step)
        parts = [kernel_of(block, self.shape, self.gamma) @ self.coefficients for block in blocks]
        scores = np.concatenate(parts, dtype=rows.dtype)
        return np.asarray(scores + self.coefficients.sum(axis=0))

    def _learn(self, training: TrainingSet, sample: Array) -> Array:
        rows = training.views.matrices[self.view]
        if self.metric is None or len(sample) < 2:
            return np.ones(rows.shape[1], rows.dtype)
        return learn_metric(self.metric, rows[sample], training.targets[sample])

    def _solve(self, training: TrainingSet, metric: Array) -> tuple[Array, Array, Array]:
        rows = mapped(training.views.matrices[self.view], metric)
        landmarks = rows[training.landmarks]
        gram = kernel(rows, landmarks, self.shape, self.gamma) + 1  # the 1 is an intercept
        return landmarks, *solve(gram, training.targets, self.ridge, training.landmarks)
