"""Each voter's accuracy: counted on the labelled rows, and estimated on the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.voter_figures import VoterFigures
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

# What an answer counts for in the interval, as random draws. The model gives an audit item its
# extra worth, and the other answers all of theirs.
_AUDITED, _CHOSEN = 2.0, 0.25


class Labelled(NamedTuple):
    votes: Ints  # (n, voters)
    copies: Ints
    agreed: NDArray[np.bool_]  # (n, voters) with the label
    audited: NDArray[np.bool_]


class Unlabelled(NamedTuple):
    votes: Ints  # (p, voters)
    rows: Floats  # how many each stands for
    chances: Floats | None  # (p, voters) of each vote being right, if a model has weighed them


def judge_voters(names: Sequence[str], seen: Labelled, rest: Unlabelled) -> Iterator[VoterFigures]:
    for place, name in enumerate(names):
        checked, unchecked = seen.votes[:, place] != NO_CLASS, rest.votes[:, place] != NO_CLASS
        agreed = seen.agreed[:, place]
        left = float(rest.rows @ unchecked)
        total, known = left + float(seen.copies @ checked), float(seen.copies @ agreed)
        accuracy, wrong = None, None
        if total and not left:
            accuracy, wrong = Estimate(*[known / total] * 3), 0
        elif checked.any() and rest.chances is not None and seen.audited.any():
            share = float(rest.rows * unchecked @ rest.chances[:, place]) / left
            worth = 1 + checked @ np.where(seen.audited, _AUDITED, _CHOSEN)
            ends = wilson(share, 1 / (1 / worth + 1 / unchecked.sum()))
            accuracy = Estimate(*(round((known + left * x) / total, 4) for x in (share, *ends)))
            wrong = round(left * (1 - share))
        counts = round(total), int(checked.sum()), int(agreed.sum())
        yield VoterFigures(name, *counts, accuracy, wrong)
