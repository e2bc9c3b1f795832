"""Classifiers that decide at a threshold of their own, where they are also least sure."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from qbc_plugin.arrays import Floats
from qbc_plugin.members import Output
from qbc_plugin.wrappers import unwrap


@dataclass(frozen=True)
class Threshold:
    output: Output  # that it applies to
    value: float
    positive: int  # the column of the class that is predicted above it

    def centre(self, values: Floats) -> Floats:
        """Two columns of outputs, moved so that they are equal at the threshold."""
        if self.output == "score":
            return np.asarray(values + np.roll([-self.value / 2, self.value / 2], self.positive))
        cut = np.clip(self.value, 1e-12, 1 - 1e-12)
        odds = values / np.roll([cut, 1 - cut], self.positive)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def threshold_of(model: Any) -> Threshold | None:
    core = unwrap(model)[0]
    if isinstance(core, TunedThresholdClassifierCV):
        # It keeps the class that its score counts as positive nowhere else.
        value, label = core.best_threshold_, core._curve_scorer._get_pos_label()
    elif isinstance(core, FixedThresholdClassifier) and core.threshold != "auto":
        value, label = core.threshold, core.pos_label
    else:
        return None
    by_score = core.response_method == "decision_function" or not hasattr(core, "predict_proba")
    positive = 1 if label is None else core.classes_.tolist().index(label)
    return Threshold("score" if by_score else "proba", value, positive)
