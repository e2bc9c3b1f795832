"""Which items to ask next: the cold start, disagreement, and the search for missing classes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import qbc_plugin
from qbc_labeling.learners import batches
from qbc_labeling.learners.base import Pool, RoundInput
from qbc_labeling.model.space import FrameSpace
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import margin_disagreement
from qbc_plugin.selection import best_first
from qbc_storage.records import Ask

Strategy = str | Callable[..., Any]

DEFAULT_STRATEGY = "logistic_disagreement"
MEASURES = (DEFAULT_STRATEGY, "ambiguity", "vote_entropy", "kl_divergence", "js_divergence")
_SURVEYED = 700  # items looked at in a cold start or a search
OPENING = 10  # labels that cover the data before any search begins
_SHORTLIST = 270
_LEAST_REACH = 12
_SEARCH_EVERY = 5
_PATIENCE = 20  # labels a class, after which the search slows: the class may not occur at all


@dataclass(frozen=True)
class Scored:
    """A committee, the labels' views, and the unlabelled ``rows`` with what it says of them."""

    committee: Any
    labelled: Views
    rows: Array
    views: Views
    outputs: Array
    margin: Array
    ranking: Array
    classes_met: list[int]  # in a label or a vote


def checked_strategy(strategy: Strategy) -> Strategy:
    if callable(strategy) or strategy in (*MEASURES, "random"):
        return strategy
    raise QbcError(f"There is no strategy {strategy!r}; use one of {', '.join(MEASURES)}, random.")


def cold_start(pool: Pool, given: RoundInput, strategy: Strategy) -> list[Ask]:
    """Typical items from all over the data; then, while all are of one class, unusual ones too."""
    rng = np.random.default_rng([given.seed, len(given.items)])
    rows = rng.permutation(np.setdiff1d(given.pool, given.excluded))[
        : max(_SURVEYED, given.queue_size)
    ]
    if strategy == "random" or not len(rows):
        return [Ask(int(row), "random") for row in rows[: given.queue_size]]
    known = given.items[sample_of(len(given.items), _SURVEYED, rng)]
    surveyed = np.concatenate([rows, known]).astype(np.intp)
    frame, vectors = pool.frame(surveyed), pool.vectors(surveyed) if given.embedded else None
    space = FrameSpace(pool.columns, frame, vectors, rough=True)
    views = space.transform(frame, vectors)
    points, seen = np.split(batches.layout(views), [len(rows)])
    if len(given.items) < OPENING:
        order = batches.covering_order(points, seen, given.queue_size)
    else:
        affinity = np.empty((len(rows), 0))
        # A name that has matched nothing so far is not what its items say.
        if len(given.class_texts) and space.text and len(known) < OPENING + 3 * len(given.classes):
            names = space.transform_texts(given.class_texts)[_missing(given)].matrices["ngrams"]
            affinity = (views.matrices["ngrams"][: len(rows)] @ names.T).toarray()
        sought = _search(points, seen, affinity, given.queue_size, rng)
        # Every other pick is by chance, for a rare class can lie hidden among the common one.
        ways = [sought, range(len(rows))][:: rng.choice([1, -1])]
        order = batches.interleave(ways)[: given.queue_size]
    return [Ask(int(row), "cold_start") for row in rows[order]]


def after_round(given: RoundInput, strategy: Strategy, scored: Scored) -> list[Ask]:
    rng = np.random.default_rng([given.seed, len(given.items)])
    firsts = np.unique(scored.rows, return_index=True)[1]
    free = firsts[~np.isin(scored.rows[firsts], given.excluded)]
    count = min(given.queue_size, len(free))
    scores = margin_disagreement(scored.margin)
    if strategy == "random" or not count:
        drawn = rng.permutation(free[free < len(given.pool)])[:count]
        reasons = dict.fromkeys(drawn.tolist(), "random")
    elif callable(strategy):
        picked = strategy(scored.committee, scored.views[free], n_instances=count)
        positions = np.ravel(picked[0] if isinstance(picked, tuple) else picked)
        reasons = dict.fromkeys(free[positions].tolist(), "disagreement")
    else:
        ranked = -scored.margin  # logistic disagreement's order, which it is too flat to show
        if strategy != DEFAULT_STRATEGY:
            ranked = scores = getattr(qbc_plugin, strategy)(scored.committee, scored.views)
        disputed = _disputed(given, scored, free, ranked, rng)
        reasons = _with_search(given, disputed, _explore(given, scored, free, count, rng))
        for i in free[best_first(ranked[free], given.long_queue_size, rng)].tolist():
            reasons.setdefault(i, "disagreement")
    offer = given.answer_type.offer
    return [
        Ask(int(scored.rows[i]), reason, float(scores[i]), offer(scored.ranking[i].tolist()))
        for i, reason in reasons.items()
    ]


def _disputed(
    given: RoundInput, scored: Scored, free: Array, ranked: Array, rng: np.random.Generator
) -> list[int]:
    """A diverse order of the best-ranked items."""
    count = given.queue_size
    short = free[best_first(ranked[free], max(_SHORTLIST, 2 * count), rng)]
    points, known = batches.layout(scored.views[short]), batches.layout(scored.labelled)
    # Where one class takes nearly every label, only the very top is likely to be another.
    seen = given.labels if given.answer_type.can_learn(given.labels) else scored.ranking[:, 0]
    others = 1 - np.unique(seen, return_counts=True)[1].max() / len(seen)
    reach = max(len(short) * min(3 * others, 1) ** 2, _LEAST_REACH)
    ranks = np.arange(len(short))
    doubt = np.maximum(1 - ranks / reach, 0.02 * np.minimum(reach / (ranks + 1), 1))
    return [int(short[i]) for i in batches.informative_order(points, known, doubt, count)]


def _missing(given: RoundInput) -> Array:
    return np.flatnonzero(~np.isin(given.classes, given.answer_type.classes_in(given.labels)))


def _explore(
    given: RoundInput, scored: Scored, free: Array, count: int, rng: np.random.Generator
) -> list[int]:
    """Items that may be of a class with no example yet."""
    missing = np.setdiff1d(given.classes, scored.classes_met)
    if not len(missing):
        return []
    named = np.flatnonzero(np.isin(scored.committee.classes_, missing))
    affinity = scored.outputs[:, rng.permutation(named)]
    likely = free[np.unique(affinity[free].argmax(axis=0))]
    rows = np.union1d(free[sample_of(len(free), _SURVEYED, rng)], likely)
    points, known = batches.layout(scored.views[rows]), batches.layout(scored.labelled)
    order = _search(points, known, affinity[rows], count // _SEARCH_EVERY + 1, rng)
    return [int(rows[i]) for i in order]


def _search(
    points: Array, known: Array, affinity: Array, count: int, rng: np.random.Generator
) -> list[int]:
    """Uncovered regions, outliers and matches for the missing classes' names, in turn."""
    ways = [
        batches.covering_order(points, known, count),
        batches.farthest_order(points, known, count),
        batches.likeliest_order(affinity, count),
    ]
    # Often only a queue's first few are asked, so each way must sometimes go first.
    return batches.interleave([ways[i] for i in rng.permutation(len(ways))])[:count]


def _with_search(given: RoundInput, disputed: list[int], sought: list[int]) -> dict[int, str]:
    """Each position's reason, in order. Turns follow the count of labels, not the queue's start."""
    patient = len(given.items) < _PATIENCE * len(given.classes)
    period = _SEARCH_EVERY if patient else 2 * _SEARCH_EVERY
    reasons: dict[int, str] = {}
    for number in range(len(given.items) + 1, len(given.items) + 1 + len(disputed)):
        waiting = [i for i in sought if i not in reasons] if number % period == 0 else []
        if waiting:
            reasons[waiting[0]] = "explore"
        else:
            reasons[next(i for i in disputed if i not in reasons)] = "disagreement"
    return reasons
