"""Which items to ask next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import qbc_plugin
from qbc_labeling.batches import KNOBS, covering_order, layout
from qbc_labeling.model.space import FrameSpace
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_labeling.training import Pick, Pool, Task
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import margin_disagreement
from qbc_plugin.selection import best_first

if TYPE_CHECKING:
    from qbc_labeling.model.committee import CommitteeClassifier

Strategy = str | Callable[..., Any]

DEFAULT_STRATEGY = "logistic_disagreement"
MEASURES = (DEFAULT_STRATEGY, "ambiguity", "vote_entropy", "kl_divergence", "js_divergence")
_COLD_ITEMS = 700


@dataclass(frozen=True)
class Scored:
    """Unlabelled items and what the committee says of them."""

    rows: Array
    views: Views
    outputs: Array
    margin: Array
    ranking: Array


def checked_strategy(strategy: Strategy) -> Strategy:
    if callable(strategy) or strategy in (*MEASURES, "random"):
        return strategy
    raise QbcError(f"There is no strategy {strategy!r}; use one of {', '.join(MEASURES)}, random.")


def cold_start(pool: Pool, task: Task, strategy: Strategy) -> list[Pick]:
    """Typical items from all over the data, away from those already labelled."""
    rng = np.random.default_rng([task.seed, len(task.items)])
    rows = rng.permutation(np.setdiff1d(task.pool, task.barred))
    if strategy == "random" or not len(rows):
        return [Pick(int(row), "random") for row in rows[: task.queue_size]]
    rows = rows[: max(_COLD_ITEMS, task.queue_size)]
    both = np.concatenate([rows, task.items[sample_of(len(task.items), _COLD_ITEMS, rng)]])
    frame = pool.frame(both.astype(np.intp))
    points = layout(FrameSpace(pool.columns, frame, rough=True).transform(frame))
    order = covering_order(
        points[: len(rows)], points[len(rows) :], np.ones(len(rows)), task.queue_size, KNOBS["cold"]
    )
    return [Pick(int(row), "cold_start") for row in rows[order]]


def after_round(
    task: Task, strategy: Strategy, committee: CommitteeClassifier, labelled: Views, scored: Scored
) -> list[Pick]:
    rng = np.random.default_rng([task.seed, len(task.items)])
    firsts = np.unique(scored.rows, return_index=True)[1]
    free = firsts[~np.isin(scored.rows[firsts], task.barred)]
    count = min(task.queue_size, len(free))
    scores = margin_disagreement(scored.margin)
    reason = "disagreement"
    if strategy == "random" or not count:
        order, reason = rng.permutation(free[free < len(task.pool)])[:count], "random"
    elif callable(strategy):
        picked = strategy(committee, scored.views[free], n_instances=count)
        order = free[np.ravel(picked[0] if isinstance(picked, tuple) else picked)]
    else:
        ranked = -scored.margin
        if strategy != DEFAULT_STRATEGY:
            ranked = scores = getattr(qbc_plugin, strategy)(committee, scored.views)
        short = free[best_first(ranked[free], max(KNOBS["short"], 2 * count), rng)]
        weights = np.linspace(1, 0.1, len(short)) ** KNOBS["power"]
        order = short[
            covering_order(
                layout(scored.views[short]), layout(labelled), weights, count, KNOBS["width"]
            )
        ]
    return [
        Pick(int(scored.rows[i]), reason, float(scores[i]), tuple(scored.ranking[i].tolist()))
        for i in order
    ]
