"""What a simulation found, and how a strategy compares with random order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import stdtrit

from qbc_labeling.estimates.intervals import Estimate
from qbc_plugin.arrays import Floats

RANDOM = "random"


@dataclass(frozen=True)
class Run:
    """One strategy with one seed. The figures have an entry for each checkpoint."""

    strategy: str
    seed: int
    accuracy: list[float]  # on the held-out rows; with tags, micro F1
    balanced_accuracy: list[float]  # with tags, macro F1
    estimates: list[Estimate | None]  # what the session said of its unlabelled rows
    asked: list[int]  # in order, by position in the source


class Finish(NamedTuple):
    """One run to a target, or to a recall."""

    seed: int
    rows: int
    answers: int
    guaranteed: float  # the share that is right, or the recall
    right: float  # what that share truly is


class Comparison(NamedTuple):
    """A strategy against random order."""

    gain: float  # in curve score
    gain_low: float | None  # its 95% interval over the paired seeds; None with one seed
    gain_high: float | None
    target: float  # the highest mean accuracy at which both end up
    labels: int  # that the strategy needs to reach it
    random_labels: int
    labels_saved: int  # below 0 where labels were lost


@dataclass(frozen=True)
class Simulation:
    """Learning curves on held-out rows. Accuracies and curve scores are shares from 0 to 1."""

    labels: list[int]  # the checkpoints
    runs: list[Run]
    finishes: list[Finish] = field(default_factory=list)  # with a target, in place of the curves
    goal: str = "accuracy"
    measure: str = "accuracy"  # of the curves: "F1" with tags

    @property
    def strategies(self) -> list[str]:
        return list(dict.fromkeys(run.strategy for run in self.runs))

    @property
    def seeds(self) -> list[int]:
        return list(dict.fromkeys(run.seed for run in self.runs or self.finishes))

    def curves(self, strategy: str | None = None, *, balanced: bool = False) -> Floats:
        """Held-out accuracy, shape (seeds, checkpoints). By default, the first strategy's."""
        if (name := strategy or next(iter(self.strategies), "a curve")) not in self.strategies:
            raise KeyError(f"{name!r} was not simulated, only {', '.join(self.strategies)}.")
        runs = [run for run in self.runs if run.strategy == name]
        return np.array([run.balanced_accuracy if balanced else run.accuracy for run in runs])

    def curve_score(self, strategy: str | None = None) -> float:
        """The mean held-out accuracy over all checkpoints and seeds."""
        return float(self.curves(strategy).mean())

    def comparisons(self) -> dict[str, Comparison]:
        """Each strategy against random order, if that was run."""
        if RANDOM not in self.strategies:
            return {}
        return {name: self._compare(name) for name in self.strategies if name != RANDOM}

    def to_json(self) -> dict[str, Any]:
        """What ``qbc simulate --json`` prints."""
        if self.finishes:
            return {"seeds": self.seeds, "finishes": [run._asdict() for run in self.finishes]}
        compared = {name: found._asdict() for name, found in self.comparisons().items()}
        return {
            "measure": self.measure,
            "budget": self.labels[-1],
            "seeds": self.seeds,
            "labels": self.labels,
            "labels_saved": next((found["labels_saved"] for found in compared.values()), None),
            "strategies": {
                name: {
                    "curve_score": self.curve_score(name),
                    "accuracy": self.curves(name).mean(axis=0).tolist(),
                    "balanced_accuracy": self.curves(name, balanced=True).mean(axis=0).tolist(),
                    "accuracy_by_seed": self.curves(name).tolist(),
                    "against_random": compared.get(name),
                }
                for name in self.strategies
            },
        }

    def _compare(self, strategy: str) -> Comparison:
        ours, random = self.curves(strategy), self.curves(RANDOM)
        gains = (ours - random).mean(axis=1)
        gain, low, high = float(gains.mean()), None, None
        if len(gains) > 1:
            half = float(stdtrit(len(gains) - 1, 0.975) * gains.std(ddof=1) / len(gains) ** 0.5)
            low, high = gain - half, gain + half
        # Both are smoothed and held to one target, so that luck and plateaus favour neither.
        rising = [isotonic_regression(curves.mean(axis=0)).x for curves in (ours, random)]
        target = float(min(curve[-1] for curve in rising))
        needed, random_needed = (self._labels_to_reach(target, curve) for curve in rising)
        return Comparison(gain, low, high, target, needed, random_needed, random_needed - needed)

    def _labels_to_reach(self, target: float, rising: Floats) -> int:
        end = int(np.argmax(rising >= target - 1e-9))
        step = slice(max(end - 1, 0), end + 1)
        return round(float(np.interp(target, rising[step], self.labels[step])))
