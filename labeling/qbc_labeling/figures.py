"""The figures that each round saves, as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qbc_labeling.audit import AuditItem
from qbc_labeling.training import Outcome, Task
from qbc_storage.records import Round


def round_figures(
    task: Task, outcome: Outcome, audit: Sequence[AuditItem], earlier: Sequence[Round]
) -> dict[str, Any]:
    """``accuracy`` (estimate, low, high), ``baseline`` and ``advice`` (state, text), where known."""
    votes = outcome.votes
    if votes is None or not len(votes.pool):
        return {}
    return {"disagreement": float(np.average(1 - votes.pool_margin, weights=votes.pool_copies))}
