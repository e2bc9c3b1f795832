"""The decompositions of a round's error, with intervals."""

from collections.abc import Callable

import numpy as np

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_plugin.arrays import Floats
from qbc_reporting.analysis.intervals import (
    SIGNED,
    clipped,
    complement,
    shifted_to,
    with_widest_interval,
)
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.findings import Ambiguity, Decompositions, Terms
from qbc_reporting.terms import DEFINITIONS, VoteShares, summarise

Mean = Callable[[Floats, tuple[float, float]], Estimate | None]

_SHARE = (0.0, 1.0)
_SIGNED_VARIANCE = ("kong_dietterich", "tibshirani", "domingos")


def decompose(sample: RoundSample, labels: int) -> Decompositions | None:
    """None where the kept members have no held-out vote to measure."""
    summary = summarise(sample.votes.votes, sample.labels[:, None], sample.weights)
    definitions = estimate_terms(summary, sample.mean)
    unbiased = sample.mean(summary.unbiased_variance)
    biased = sample.mean(summary.biased_variance)
    if definitions is None or unbiased is None or biased is None:
        return None
    _, *plain = np.nanmean(summary.terms()[0], axis=1).tolist()
    uncorrected = dict(zip(("bias", "variance", "error"), plain, strict=True))
    found = Decompositions(labels, sample.basis, definitions, unbiased, biased, uncorrected)
    if not (sample.accuracy and (dissent := _pool_dissent(sample))):
        return found
    # The vote's error is all but the committee's own, and the few labels on which the two differ
    # would add more chance than they correct.
    return _aligned(found, complement(sample.accuracy), dissent)


def estimate_terms(summary: VoteShares, mean: Mean, noise: bool = False) -> dict[str, Terms] | None:
    """Every definition's terms. ``noise`` says that the items have several answers."""
    values = summary.terms()
    error = mean(values[0, 3], _SHARE)
    definitions: dict[str, Terms] = {}
    for name, (noises, biases, variances, _) in zip(DEFINITIONS, values, strict=True):
        bias = mean(biases, _SHARE)
        variance = mean(variances, SIGNED if name in _SIGNED_VARIANCE else _SHARE)
        if error is None or bias is None or variance is None:
            return None
        if name in _SIGNED_VARIANCE and not noise:  # each is a part of the general variance
            variance = clipped(variance, definitions["general"].variance.high)
        measured = mean(noises, SIGNED if name == "domingos" else _SHARE) if noise else None
        definitions[name] = Terms(measured, bias, variance, error)
    return definitions


def ambiguity(found: Decompositions) -> Ambiguity:
    """With one answer per item, the terms of E = Ē − Ā under 0-1 loss are Domingos's."""
    terms = found.definitions["domingos"]
    return Ambiguity(
        terms.bias, terms.error, terms.variance, found.unbiased_variance, found.biased_variance
    )


def _pool_dissent(sample: RoundSample) -> Estimate | None:
    """The general variance needs no label, so it is read off the unlabelled rows themselves."""
    votes = sample.votes
    if sample.audited is None or not len(votes.sample):
        return None
    any_label = np.zeros((len(votes.sample), 1), int)
    dissent = 1 - summarise(votes.sample_votes, any_label, sample.weights).q_main
    return plain_mean(dissent, weights=votes.pool_copies[votes.sample])


def _aligned(found: Decompositions, bias: Estimate, dissent: Estimate) -> Decompositions:
    """Move the terms to these better known general ones, so that the six still add up.

    Every variance is a part of the general one, so it is scaled and bounded by that.
    """
    general = found.definitions["general"]
    net = found.definitions["domingos"].variance.estimate
    ratio = dissent.estimate / max(general.variance.estimate, 1e-9)
    # No bias may turn negative, and no error pass 1.
    gaps = [found.definitions[name].variance.estimate - net for name in DEFINITIONS[1:]]
    limits = [bias.estimate / gap for gap in gaps if gap > 1e-9]
    ratio = min(ratio, *limits, (1 - bias.estimate) / max(net, 1e-9))
    error = with_widest_interval(bias.estimate + ratio * net, general.error, bias)
    definitions = {"general": Terms(None, bias, dissent, error)}
    for name in DEFINITIONS[1:]:
        terms = found.definitions[name]
        variance = _scaled(terms.variance, ratio, dissent)
        rest = shifted_to(bias, error.estimate - variance.estimate)
        definitions[name] = Terms(None, rest, variance, error)
    return found._replace(
        definitions=definitions,
        unbiased_variance=_scaled(found.unbiased_variance, ratio, dissent),
        biased_variance=_scaled(found.biased_variance, ratio, dissent),
    )


def _scaled(figure: Estimate, ratio: float, dissent: Estimate) -> Estimate:
    return clipped(shifted_to(figure, ratio * figure.estimate), dissent.high)
