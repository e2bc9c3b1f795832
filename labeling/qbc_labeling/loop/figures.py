"""The figures that each round saves, as JSON."""

from collections.abc import Sequence
from typing import Any

from qbc_labeling.audit import AuditItem
from qbc_labeling.estimates.accuracy import estimate_accuracy, estimate_baseline
from qbc_labeling.estimates.advice import advise, expected_gain
from qbc_labeling.estimates.sample import audited_sample
from qbc_labeling.loop.training import Outcome, Task, Votes
from qbc_labeling.status import Advice
from qbc_storage.records import Round


def round_figures(
    task: Task,
    outcome: Outcome,
    audit: Sequence[AuditItem],
    earlier: Sequence[Round],
    halfway: Votes | None = None,
) -> dict[str, Any]:
    """Where known: ``disagreement``, ``accuracy``, ``baseline``, ``gain`` and ``advice``.

    ``halfway`` holds the votes of the round with half as many labels.
    """
    votes = outcome.votes
    if not len(task.pool):
        return {"advice": Advice("stop", "Every item has a label.")._asdict()}
    if votes is None:
        return {}
    disagreement = float(votes.pool_copies @ (1 - votes.pool_margin) / votes.pool_copies.sum())
    sample = audited_sample(votes, audit)
    if sample is None:
        return {"disagreement": disagreement}
    accuracy = estimate_accuracy(sample, len(task.classes))
    figures = {
        "disagreement": disagreement,
        "accuracy": accuracy._asdict(),
        "baseline": estimate_baseline(sample, accuracy.estimate, len(task.classes)),
        "gain": expected_gain(votes, accuracy.estimate, halfway),
    }
    return figures | {"advice": advise(task, sample, figures, earlier)._asdict()}
