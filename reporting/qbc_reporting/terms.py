"""Each item's noise, bias and variance under 0-1 loss, by every definition that Rozmus compares.

P is the distribution of an item's label and Q that of the members' votes. y* is the likeliest
label, and m the commonest vote.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbc_plugin.arrays import NO_CLASS, Floats, Ints

Ties = Literal["first", "share"]

DEFINITION_NAMES = {
    "general": "General",
    "kong_dietterich": "Kong and Dietterich",
    "tibshirani": "Tibshirani",
    "kohavi_wolpert": "Kohavi and Wolpert",
    "breiman_1": "Breiman I",
    "breiman_2": "Breiman II",
    "domingos": "Domingos",
}
DEFINITIONS = tuple(DEFINITION_NAMES)
TERMS = ("noise", "bias", "variance", "error")

_CELLS_AT_ONCE = 200_000  # small enough to stay in the processor's cache
_TIED_WITHIN = 1e-12  # the same weights, added in another order, must still tie


class VoteShares(NamedTuple):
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
    votes: Ints, answers: Ints, weights: Floats | None = None, ties: Ties = "share"
) -> VoteShares:
    """From votes (n_samples, n_members) and answers (n_samples, n_answers), either with gaps."""
    classes = 1 + int(max(votes.max(initial=0), answers.max(initial=0)))
    step = max(1, _CELLS_AT_ONCE // max(classes, votes.shape[1], answers.shape[1] ** 2))
    values = np.empty((len(VoteShares._fields), len(votes)))
    with np.errstate(invalid="ignore", divide="ignore"):
        for start in range(0, len(votes), step):
            part = slice(start, start + step)
            values[:, part] = _summary(tally(votes[part], classes, weights), answers[part], ties)
    values[:, np.isnan(values).any(axis=0)] = np.nan
    return VoteShares(*values)


def tally(votes: Ints, classes: int, weights: Floats | None = None) -> NDArray[Any]:
    """Each class's votes, shape (n_samples, classes)."""
    count, width = len(votes), classes + 1  # the first column collects the missing votes
    cells = votes.astype(np.intp, copy=False) + (np.arange(count) * width - NO_CLASS)[:, None]
    each = None if weights is None else np.tile(weights, count)
    return np.bincount(cells.ravel(), each, count * width).reshape(count, width)[:, 1:]


def answer_shares(answers: Ints) -> tuple[Floats, Floats, Floats]:
    """For each answer: its share of its item's answers, P of its class, and its share in y*."""
    given = answers != NO_CLASS
    with np.errstate(invalid="ignore"):
        share = given / given.sum(axis=1, keepdims=True)
        p = np.einsum("nij,nj->ni", answers[:, :, None] == answers[:, None, :], share)
        best = p >= p.max(axis=1, keepdims=True) - _TIED_WITHIN
        return share, p, best / best.sum(axis=1, keepdims=True)


def _summary(counts: NDArray[Any], answers: Ints, ties: Ties) -> VoteShares:
    # P is 0 but for the answers, so sums over the classes become sums over those few.
    share, p, best = answer_shares(answers)
    total, first = np.einsum("nk->n", counts)[:, None], counts.argmax(axis=1)[:, None]
    most = np.take_along_axis(counts, first, axis=1)
    top = counts >= (most - _TIED_WITHIN * total if counts.dtype.kind == "f" else most)
    if ties == "first":
        main = answers == top.argmax(axis=1)[:, None]
    else:
        main = np.take_along_axis(top, answers, axis=1) / top.sum(axis=1, keepdims=True)
    q = np.take_along_axis(counts, answers, axis=1) / total
    return VoteShares(
        p_best=p.max(axis=1),
        p_main=(share * main).sum(axis=1),
        q_best=(best * q).sum(axis=1),
        q_main=(most / total)[:, 0],
        pq=(share * q).sum(axis=1),
        pp=(share * p).sum(axis=1),
        qq=np.einsum("nk,nk->n", counts, counts) / total[:, 0] ** 2,
        unbiased=(best * main).sum(axis=1),
    )
