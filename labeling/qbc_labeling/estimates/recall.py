"""The test that says when enough of a class has been found. It rests on the random draws alone.

Recall is under the target if at least m more rows are of the class. Before a draw from N unlabelled
rows, let d be how many of today's finds were still among them. "None is missed" gives the draw a
chance of d/N to be a find, and "m are missed" (d + m)/N. Under the second, the product of the two
likelihoods' ratios is a martingale, whichever rows were read between the draws, and so it ever
reaches 1/risk with a chance of at most risk. Its logarithm rises with d and is convex in m, so
the evidence against the true number is at least that against the smallest m.
"""

from collections.abc import Iterable
from math import ceil, exp, inf, log
from typing import NamedTuple

from qbc_labeling.ledger.reading import Sampled

RISK = 0.05
ENOUGH = -log(RISK)


class Evidence(NamedTuple):
    """Log likelihood ratios against a recall under the target."""

    now: float  # taking the draws without an answer for no finds
    best: float  # the most that it has been, up to the first draw without an answer

    @property
    def p_value(self) -> float:
        return exp(-self.best)


def too_many_missed(found: int, recall: float) -> int:
    """The fewest missed rows at which recall is under the target."""
    return int(found / recall + 1e-9) + 1 - found


def weigh(draws: Iterable[Sampled], found: int, missed: int) -> Evidence:
    now, best, whole = 0.0, 0.0, True
    for draw in draws:
        known = found - draw.found_before
        if draw.find:
            now += log(known / (known + missed))
        else:
            others = draw.population - known
            now += log(others / (others - missed)) if others > missed else inf
        if whole := whole and draw.find is not None:
            best = max(best, now)
    return Evidence(now, best)


def draws_needed(evidence: Evidence, unread: int, missed: int) -> int:
    """About how many more draws pass the test, if none is a find."""
    share = 1 - exp(min(evidence.now - ENOUGH, 0) / missed)
    return ceil(max(unread - (missed - 1) / 2, 0) * share)
