"""From the committee's mean output to probabilities that can be taken at their word."""

import numpy as np

from qbc_labeling.model.reliability import Posterior, Prior, reliability
from qbc_labeling.model.views import Array

# A mean of members is less sure than it could be, hence a slope above 1.
_PRIOR = Prior(shift=0.1, slope=1.45, shift_scale=0.3, slope_scale=0.3, degrees=3)
# The held-out votes of chosen items are biased, so they never outweigh a large audit.
_OTHER_WORTH, _OTHERS_WORTH = 0.5, 100
_HARDNESS = 2.0  # log-odds, for each unit by which chosen items are less sure than audit items
_LEAD_KEPT = 0.02


class Calibration:
    """Gives the top class the chance that held-out votes as sure as it had. It stays on top.

    Args:
        held_out: the committee's held-out outputs, shape (n, n_classes); zeros where it has none.
        truth: the labels as class positions, shape (n,).
        audited: which labels were drawn at random, shape (n,).
        prior: what is believed of the outputs beforehand.
    """

    def __init__(
        self, held_out: Array, truth: Array, audited: Array, prior: Prior = _PRIOR
    ) -> None:
        voted = held_out.any(axis=1)
        right = held_out.argmax(axis=1) == truth
        other = min(_OTHER_WORTH, _OTHERS_WORTH / max(int(np.sum(voted & ~audited)), 1))
        weights = voted * np.where(audited, 1, other)
        claims = _discounted(held_out.max(axis=1), voted & audited, voted & ~audited)
        self.curve = Posterior(prior, claims, right, weights).curve()

    def probabilities(self, outputs: Array) -> Array:
        """Shape (n, n_classes), rows summing to 1. The other classes keep their proportions."""
        if outputs.shape[1] == 1:
            return np.ones(outputs.shape)
        rows, top = np.arange(len(outputs)), outputs.argmax(axis=1)
        claims = outputs[rows, top]
        shares = outputs.astype(float) + 1e-12
        shares[rows, top] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        runner_up = shares.max(axis=1)
        tie = runner_up / (1 + runner_up)
        # Some of the lead is kept, so that doubted predictions can still be ranked.
        least = tie + _LEAD_KEPT * np.maximum(claims - tie, 1e-6)
        confidence = np.maximum(reliability(self.curve, claims), least)
        shares *= 1 - confidence[:, None]
        shares[rows, top] = confidence
        return np.asarray(shares)

    def confidence(self, outputs: Array) -> Array:
        """The probability that the top class is right, shape (n,)."""
        return np.asarray(self.probabilities(outputs).max(axis=1))


def _discounted(claims: Array, drawn: Array, chosen: Array) -> Array:
    """An item chosen for being hard is wrong more often than a random one that is as sure."""
    if not (drawn.any() and chosen.any()):
        return claims
    gap = max(0.0, float(claims[drawn].mean() - claims[chosen].mean()))
    lowered = claims * np.exp(-_HARDNESS * gap)
    return np.where(chosen, lowered / (lowered + 1 - claims), claims)
