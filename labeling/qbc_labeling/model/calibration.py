"""From the committee's mean output to probabilities that can be taken at their word."""

import numpy as np
from scipy.special import expit

from qbc_labeling.model.reliability import Posterior, Prior, reliability
from qbc_labeling.model.views import Array

# A mean of members is less sure than it could be, hence a slope above 1.
_PRIOR = Prior(shift=0.1, slope=1.45, shift_scale=0.3, slope_scale=0.3, degrees=3)
# The held-out votes of chosen items are biased, so they never outweigh a large audit.
_OTHERS_WORTH = 100
_HARDNESS = 2.0  # log-odds, for each unit by which chosen items are less sure than audit items
_LEAD_KEPT = 0.02
# Members are weighed on the labels that judge them, so even coin tosses show this gain per label.
_LUCKY_GAIN = 0.08
_GAIN_WORTH = 0.35  # held-out votes share their training labels, so they are not independent


class Calibration:
    """Gives the top class the chance that held-out votes as sure as it had. It stays on top.

    Args:
        held_out: the committee's held-out outputs, shape (n, n_classes); zeros where it has none.
        truth: the labels as class positions, shape (n,).
        audited: which labels were drawn at random, shape (n,).
        prior: what is believed of the outputs beforehand.
        may_be_luck: whether confidence falls to a guess's, as far as nothing may have been learned.
    """

    def __init__(
        self,
        held_out: Array,
        truth: Array,
        audited: Array,
        prior: Prior = _PRIOR,
        *,
        may_be_luck: bool = True,
    ) -> None:
        voted = held_out.any(axis=1)
        right = held_out.argmax(axis=1) == truth
        other = min(1, _OTHERS_WORTH / max(int(np.sum(voted & ~audited)), 1))
        weights = voted * np.where(audited, 1, other)
        claims = _discounted(held_out.max(axis=1), voted & audited, voted & ~audited)
        self.curve = Posterior(prior, claims, right, weights).curve()
        if may_be_luck and voted.any():
            judged = held_out[voted], truth[voted], audited[voted]
            learned = _chance_of_having_learned(*judged, weights[voted])
            guessing = np.minimum(self.curve, _accuracy_of_guessing(*judged))
            self.curve = learned * self.curve + (1 - learned) * guessing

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


def _chance_of_having_learned(
    held_out: Array, truth: Array, audited: Array, weights: Array
) -> float:
    """From how much likelier the held-out outputs make the labels than the class shares do.

    Audit items are also set against even shares: on them, knowing the commonest class counts.
    """
    classes = held_out.shape[1]
    shares = (np.bincount(truth, minlength=classes) + 1) / (len(truth) + classes)
    least = min(0.02, 1 / classes)  # one wrong answer must not outweigh many right ones
    said = np.log(np.maximum(held_out[np.arange(len(truth)), truth], least)) - _LUCKY_GAIN
    over_shares = weights @ (said - np.log(np.maximum(shares[truth], least)))
    over_even = audited @ (said + np.log(classes))
    return float(expit(_GAIN_WORTH * (over_shares + over_even)))


def _accuracy_of_guessing(held_out: Array, truth: Array, audited: Array) -> float:
    """How often votes and classes meet by chance. Chosen items say little of the pool's shares."""
    classes, weights = held_out.shape[1], np.where(audited, 1, 0.1)
    said, true = (np.bincount(each, weights, classes) for each in (held_out.argmax(axis=1), truth))
    return float(said @ (true + 1) / (weights.sum() * (weights.sum() + classes)))


def _discounted(claims: Array, drawn: Array, chosen: Array) -> Array:
    """An item chosen for being hard is wrong more often than a random one that is as sure."""
    if not (drawn.any() and chosen.any()):
        return claims
    gap = max(0.0, float(claims[drawn].mean() - claims[chosen].mean()))
    lowered = claims * np.exp(-_HARDNESS * gap)
    return np.where(chosen, lowered / (lowered + 1 - claims), claims)
