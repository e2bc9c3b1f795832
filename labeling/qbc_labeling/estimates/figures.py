"""The figures that a round saves under the goal of accuracy, as JSON."""

from collections.abc import Sequence
from typing import Any

from qbc_labeling.estimates.accuracy import estimate_accuracy, estimate_baseline
from qbc_labeling.estimates.advice import advise, expected_gain
from qbc_labeling.estimates.sample import audited_sample
from qbc_labeling.ledger.round_votes import Votes
from qbc_plugin.arrays import Ints
from qbc_storage.records import Draw, Round


def round_figures(
    classes: Ints,
    votes: Votes | None,
    audit: Sequence[Draw],
    earlier: Sequence[Round],
    halfway: Votes | None = None,
) -> dict[str, Any]:
    """Where known: ``disagreement``, ``accuracy``, ``baseline``, ``gain`` and ``advice``.

    ``halfway`` holds the votes of the round with half as many labels.
    """
    if votes is None or not len(votes.pool):
        return {}
    disagreement = float(votes.pool_copies @ (1 - votes.pool_margin) / votes.pool_copies.sum())
    sample = audited_sample(votes, audit)
    if sample is None:
        return {"disagreement": disagreement}
    accuracy = estimate_accuracy(sample, len(classes))
    figures = {
        "disagreement": disagreement,
        "accuracy": accuracy._asdict(),
        "baseline": estimate_baseline(sample, accuracy.estimate, len(classes)),
        "gain": expected_gain(votes, accuracy.estimate, halfway),
    }
    return figures | {"advice": advise(classes, sample, figures, earlier)._asdict()}
