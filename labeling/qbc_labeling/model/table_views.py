"""Views of numbers and categories. No one scaling suits every table, so members get several."""

import numpy as np

from qbc_labeling.model.neighbours import Neighbours
from qbc_labeling.model.views import Array, leading_eigenvectors, spread, unit_rows

_KNOTS = 64
_STEPS = 10
_STEP_COLUMNS = 400
_COMPONENTS = 128
_CLIP = 4.0


class Numbers:
    """Fills gaps, tames outliers and knows each column's distribution."""

    def __init__(self, numbers: Array) -> None:
        gaps = np.isnan(numbers)
        self.gappy = gaps.any(axis=0) & ~gaps.all(axis=0)
        known = np.where(gaps.all(axis=0), 0, numbers)
        least, low, self.middle, high, most = np.reshape(
            np.nanquantile(known, [0, 0.001, 0.5, 0.999, 1], axis=0, method="nearest"), (5, -1)
        )
        self.low, self.high = np.where(low < high, low, least), np.where(low < high, high, most)
        ranged = self.ranged(numbers)
        self.mean = ranged.mean(axis=0)
        self.deviation = np.maximum(ranged.std(axis=0), 1e-9)
        self.knots = [_mid_ranks(column) for column in ranged.T]
        steps = int(np.clip(_STEP_COLUMNS // max(numbers.shape[1], 1), 1, _STEPS))
        self.thresholds = np.quantile(ranged, (np.arange(steps) + 0.5) / steps, axis=0)

    def ranged(self, numbers: Array) -> Array:
        """Each column from 0 to 1. Halves keep the largest floats from overflowing."""
        filled = np.clip(np.where(np.isnan(numbers), self.middle, numbers), self.low, self.high)
        width = self.high / 2 - self.low / 2
        return np.asarray((filled / 2 - self.low / 2) / np.where(width > 0, width, 1))

    def scalings(self, numbers: Array) -> dict[str, Array]:
        ranged = self.ranged(numbers)
        standard = np.clip((ranged - self.mean) / self.deviation, -_CLIP, _CLIP)
        ranks = np.empty_like(ranged)
        for column, (values, shares) in enumerate(self.knots):
            ranks[:, column] = np.interp(ranged[:, column], values, shares)
        steps = [ranged > level for level in self.thresholds.reshape(len(self.thresholds), -1)]
        return {
            "standard": standard,
            "blend": (standard + (ranks - 0.5) * 12**0.5) / 2,
            "range": 4 * ranged,  # read only by models that earlier releases saved
            "steps": np.hstack(steps) * np.float32(1.9 / len(steps) ** 0.5),
        }


def _mid_ranks(column: Array) -> Array:
    ordered = np.sort(column)
    values = np.unique(ordered[np.linspace(0, len(column) - 1, _KNOTS).astype(int)])
    places = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
    return np.array([values, places / (2 * len(column))])


class TableViews:
    """Fitted on rows without their labels.

    "blend" averages each number's standard score and rank; "steps" cuts numbers at quantiles, so
    that a linear model on it is an additive one; "principal" and "white" are the standard scores'
    principal components, as they are and whitened. With ``pooled``, "clusters" and "smoothed" come
    from the neighbour graph.
    """

    def __init__(self, numbers: Array, indicators: Array, *, pooled: bool) -> None:
        self.numbers = Numbers(numbers)
        raw = self._raw(numbers, indicators)
        self.centres = {name: view.mean(axis=0) for name, view in raw.items()}
        self.spreads = {name: spread(view) for name, view in raw.items()}
        views = self._centred(raw)
        variances, self.axes = _principal_axes(views["standard"])
        whitening = (variances + 0.1 * variances.mean() + 1e-9) ** -0.5
        self.whitening = whitening / spread(views["standard"] @ self.axes * whitening)
        self.neighbours = Neighbours(views["blend"], clusters=True) if pooled else None

    def transform(self, numbers: Array, indicators: Array) -> dict[str, Array]:
        views = self._centred(self._raw(numbers, indicators))
        views["principal"] = views.pop("standard") @ self.axes
        views["white"] = views["principal"] * self.whitening
        if self.neighbours:
            links = self.neighbours.links(views["blend"])
            views["clusters"] = unit_rows(links @ self.neighbours.clusters)
            around = links @ self.neighbours.smoothed_anchors()
            views["smoothed"] = 0.8 * around + 0.3 * views["blend"]
        return views

    def _raw(self, numbers: Array, indicators: Array) -> dict[str, Array]:
        gaps = np.isnan(numbers[:, self.numbers.gappy])
        return {
            name: np.hstack([scaled, gaps, indicators], dtype=indicators.dtype)
            for name, scaled in self.numbers.scalings(numbers).items()
        }

    def _centred(self, raw: dict[str, Array]) -> dict[str, Array]:
        return {name: (raw[name] - self.centres[name]) / self.spreads[name] for name in raw}


def _principal_axes(rows: Array) -> tuple[Array, Array]:
    def covariance(vectors: Array) -> Array:
        return np.asarray(rows.T @ (rows @ vectors) / len(rows))

    return leading_eigenvectors(covariance, rows.shape[1], _COMPONENTS, 2, rows.dtype)
