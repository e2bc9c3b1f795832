"""Each item's noise, bias and variance under 0-1 loss, by every definition that Rozmus compares.

P is the distribution of an item's label and Q that of the members' votes. y* is the likeliest
label, and m the commonest vote.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.measures import Floats

Codes = NDArray[np.integer[Any]]  # class positions
Ties = Literal["first", "share"]

MISSING = -1
DEFINITIONS = (
    "general", "kong_dietterich", "tibshirani", "kohavi_wolpert", "breiman_1", "breiman_2",
    "domingos",
)  # fmt: skip
TERMS = ("noise", "bias", "variance", "error")

_CELLS_AT_ONCE = 100_000  # small enough to stay in the processor's cache
_TIED_WITHIN = 1e-12  # the same weights, added in another order, must still tie


class Summary(NamedTuple):
    """All that the definitions need to know of P and Q. NaN without a vote or without a label."""

    p_best: Floats  # P(y*)
    p_main: Floats  # P(m)
    q_best: Floats  # Q(y*)
    q_main: Floats  # Q(m)
    pq: Floats  # ΣPQ
    pp: Floats
    qq: Floats
    unbiased: Floats  # 1 where m = y*; a fraction where ties are shared

    @property
    def unbiased_variance(self) -> Floats:
        """Dissent from a right majority, which adds to the error."""
        return self.unbiased * (1 - self.q_main)

    @property
    def biased_variance(self) -> Floats:
        """Right votes against a wrong majority, which take from the error."""
        return self.q_best - self.unbiased * self.q_main

    def terms(self) -> Floats:
        """Shape (DEFINITIONS, TERMS, n_samples)."""
        error, noise, bias = 1 - self.pq, 1 - self.p_best, 1 - self.unbiased
        avoidable, regret = self.p_best - self.pq, self.p_best - self.p_main
        rows = [
            (noise, bias, 1 - self.q_main),
            (0 * noise, 1 - self.p_main, self.p_main - self.pq),
            (noise, regret, self.p_main - self.pq),
            ((1 - self.pp) / 2, (self.pp + self.qq) / 2 - self.pq, (1 - self.qq) / 2),
            (noise, bias * avoidable, self.unbiased * avoidable),
            (noise, regret * self.q_main, avoidable - regret * self.q_main),
            (self.q_best - self.pq, bias, self.unbiased_variance - self.biased_variance),
        ]
        return np.array([(*row, error) for row in rows])


def summarise(
    votes: Codes, answers: Codes, weights: Floats | None = None, ties: Ties = "share"
) -> Summary:
    """From votes (n_samples, n_members) and answers (n_samples, n_answers), either with gaps."""
    classes = 1 + int(max(votes.max(initial=0), answers.max(initial=0)))
    step = max(1, _CELLS_AT_ONCE // max(classes, votes.shape[1]))
    values = np.empty((len(Summary._fields), len(votes)))
    for start in range(0, len(votes), step):
        part = slice(start, start + step)
        p, q = shares(answers[part], classes), shares(votes[part], classes, weights)
        best, main = leaders(p), leaders(q, ties)
        pairs = (p, best), (p, main), (q, best), (q, main), (p, q), (p, p), (q, q), (best, main)
        values[:, part] = [np.einsum("kn,kn->n", *pair) for pair in pairs]
    values[:, np.isnan(values).any(axis=0)] = np.nan
    return Summary(*values)


def shares(codes: Codes, classes: int, weights: Floats | None = None) -> Floats:
    """Each class's share of each row of ``codes``. Shape (classes, n_samples); NaN for no code."""
    count = len(codes)
    cells = (codes.astype(np.intp) - MISSING) * count + np.arange(count)[:, None]
    each = None if weights is None else np.tile(weights, count)
    totals = np.bincount(cells.ravel(), each, (classes + 1) * count).reshape(classes + 1, count)[1:]
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / totals.sum(axis=0))


def leaders(shares: Floats, ties: Ties = "share") -> Floats:
    """1 for the class with the largest share. Tied classes split it, or the first takes it."""
    top = shares >= shares.max(axis=0) - _TIED_WITHIN
    if ties == "first":
        top &= np.arange(len(top))[:, None] == top.argmax(axis=0)
    with np.errstate(invalid="ignore"):
        return np.asarray(top / top.sum(axis=0))
