"""The cheapest way to a guarantee: so many chosen answers, and then so many random draws.

All of this leans on the model. Where the model is wrong it costs answers, and never validity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qbc_labeling.estimates.betting import payoff
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.model.reliability import Posterior, Prior, reliability
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

STAKES = np.array([0.2, 0.4, 0.6, 0.8, 0.95])
# A row is drawn with the weight √(1 + its chance of being wrong / s), for one of these s. That is
# close to the weights under which the wealth grows fastest.
_SCALES = np.array([0.3, 0.03, 0.003])
_PRIOR = Prior(shift=0.1, slope=1.1, shift_scale=0.4, slope_scale=0.25, degrees=3)
_USUAL_RATIO, _RATIO_WORTH = 0.6, 6  # as sure as if six errors had been counted
_GROUPS, _CHOICES, _HALVINGS = 30, 24, 9  # how finely the routes are searched


class Route(NamedTuple):
    chosen: float  # answers on the rows likeliest to be wrong
    draws: float
    stake: float
    scale: float

    @property
    def answers(self) -> float:
        return self.chosen + self.draws


@dataclass(frozen=True)
class Pool:
    """The unlabelled items, or a sample of which each stands for ``stands_for`` of them."""

    wrong: Floats  # the chance that the prediction is wrong
    copies: Ints
    stands_for: float = 1.0
    weights: Floats | None = None  # in the draws, where those are fixed already


def held_out_curve(votes: Votes) -> Floats:
    """How often the held-out votes were right, by their confidence. See `reliability`."""
    voted = 1.0 * (votes.predicted != NO_CLASS)
    return Posterior(_PRIOR, votes.confidence, votes.predicted == votes.labels, voted).curve()


def error_ratio(found: float, expected: float) -> float:
    """Errors among unlabelled rows, for each that the held-out curve expects.

    Rows that no round has chosen are wrong less often than labelled ones that are as sure. Random
    draws, with the errors ``found`` and ``expected`` in them, correct the usual ratio.
    """
    return (_RATIO_WORTH + found) / (_RATIO_WORTH / _USUAL_RATIO + expected)


def chance_wrong(curve: Floats, ratio: float, confidence: Floats) -> Floats:
    return np.asarray(np.minimum(ratio * (1 - reliability(curve, confidence)), 1))


def draw_weights(wrong: Floats, scale: float | Floats) -> Floats:
    return np.asarray(np.sqrt(1 + wrong / scale))


def cheapest_route(
    pool: Pool,
    allowed: Callable[[Floats], Floats],
    evidence_needed: Callable[[Floats], Floats | float],
    learning: Callable[[Floats], Floats | float] = lambda _: 1.0,
    fewest_chosen: float = 0,
) -> Route:
    """
    Args:
        pool: the items, with the predictions to be checked.
        allowed: the wrong rows that the target allows, given how many rows are unlabelled.
        evidence_needed: the log wealth still to win, given the wrong rows that will be mended.
        learning: the share of the other errors that remains after so many chosen answers.
        fewest_chosen: the answers that must come before any draw.
    """
    order = np.argsort(-pool.wrong * pool.copies, kind="stable")
    evenly = np.linspace(0, len(order), _GROUPS, endpoint=False)
    near_the_top = np.geomspace(1, len(order), _GROUPS, endpoint=False) - 1
    starts = np.union1d(evenly.astype(int), near_the_top.astype(int))
    items = np.diff(starts, append=len(order)) * pool.stands_for
    rows = np.add.reduceat(pool.copies[order], starts) * pool.stands_for
    errors = np.add.reduceat((pool.wrong * pool.copies)[order], starts) * pool.stands_for
    # The axes are: chosen answers, weights, stakes, groups of items.
    chosen = np.append(0, np.geomspace(1, items.sum(), _CHOICES))[:, None, None, None]
    chosen = np.clip(chosen, fewest_chosen, items.sum())
    kept = np.clip((np.cumsum(items) - chosen) / items, 1e-9, 1)
    left, wrong = rows * kept, errors / rows * learning(chosen)
    weights = draw_weights(wrong, _SCALES[:, None, None])
    if pool.weights is not None:
        weights = np.maximum(pool.weights[order[starts]], 1)[None, None, None]

    def total(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=-1, keepdims=True))

    chance = left * weights / total(left * weights)
    expected, most_draws = total(left * wrong), total(items * kept)

    def suffice(draws: Floats) -> Floats:
        """Draws mend rows and shrink the pool, so they are judged at their midpoint."""
        taken = -np.expm1(-chance * draws / (items * kept))
        mended, halfway = total(left * taken * wrong), left * (1 - taken / 2)
        reach = total(halfway * weights)
        against = allowed(total(left * (1 - taken))) + 1 + mended / 2
        gains = [np.log(payoff(STAKES[:, None], reach, against, z)) for z in (0, reach / weights)]
        growth = total(halfway * weights / reach * ((1 - wrong) * gains[0] + wrong * gains[1]))
        return np.asarray(draws * growth >= evidence_needed(errors.sum() - expected + mended))

    too_few, draws = np.ones_like(most_draws), most_draws
    for _ in range(_HALVINGS):
        between = np.sqrt(too_few * draws)
        enough = suffice(between)
        too_few, draws = np.where(enough, too_few, between), np.where(enough, between, draws)
    draws = np.where(total(left) <= allowed(total(left)), 0, draws)
    k, design, stake, _ = np.unravel_index(np.argmin(chosen + draws), draws.shape)
    found = chosen.flat[k], draws[k, design, stake, 0], STAKES[stake], _SCALES[design]
    return Route(*map(float, found))
