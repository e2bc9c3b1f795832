"""The figures that a round saves under the goal of accuracy, as JSON."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from qbc_labeling.estimates.accuracy import estimate_accuracy, estimate_baseline
from qbc_labeling.estimates.advice import advise, expected_gain, gain_since, may_be_mostly_missed
from qbc_labeling.estimates.f1 import baseline_f1, estimate_f1, f1_gain_since, tag_votes
from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.sample import AuditedSample, audited_sample
from qbc_labeling.ledger.round_votes import Votes
from qbc_plugin.arrays import Ints
from qbc_storage.records import Draw, Round


class Measured(NamedTuple):
    headline: Estimate
    baseline: float
    last_gain: float | None  # since the round with half as many labels
    fewest_examples: int  # of any class
    rare_class_may_be_missed: Callable[[], bool]


def _accuracy(classes: Ints, sample: AuditedSample, halfway: Votes | None) -> Measured:
    accuracy = estimate_accuracy(sample, len(classes))
    return Measured(
        accuracy,
        estimate_baseline(sample, accuracy.estimate, len(classes)),
        gain_since(halfway, sample.votes) if halfway else None,
        min(int((sample.votes.labels == class_id).sum()) for class_id in classes),
        partial(may_be_mostly_missed, sample, accuracy.low),
    )


def _f1(classes: Ints, sample: AuditedSample, halfway: Votes | None) -> Measured:
    return Measured(
        estimate_f1(sample),
        baseline_f1(sample),
        f1_gain_since(halfway, sample.votes) if halfway else None,
        int((tag_votes(sample.votes).present > 0).sum(axis=0).min()),
        lambda: False,  # F1 gives no credit for the rows that lack a tag
    )


_MEASURES = {"accuracy": _accuracy, "F1": _f1}


def round_figures(
    classes: Ints,
    votes: Votes | None,
    audit: Sequence[Draw],
    earlier: Sequence[Round],
    halfway: Votes | None = None,
    measure: str = "accuracy",
) -> dict[str, Any]:
    """Where known: ``disagreement``, ``accuracy``, ``baseline``, ``gain`` and ``advice``.

    ``halfway`` holds the votes of the round with half as many labels. ``accuracy`` is the
    headline figure, whatever its ``measure``.
    """
    if votes is None or not len(votes.pool):
        return {}
    disagreement = float(votes.pool_copies @ (1 - votes.pool_margin) / votes.pool_copies.sum())
    sample = audited_sample(votes, audit)
    if sample is None:
        return {"disagreement": disagreement}
    found = _MEASURES[measure](classes, sample, halfway)
    figures = {
        "disagreement": disagreement,
        "accuracy": found.headline._asdict(),
        "baseline": found.baseline,
        "gain": expected_gain(found.headline.estimate, found.last_gain),
    }
    advice = advise(
        len(classes),
        found.fewest_examples,
        found.rare_class_may_be_missed,
        sample,
        figures,
        earlier,
    )
    return figures | {"advice": advice._asdict()}
