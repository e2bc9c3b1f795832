"""The members' bias and variance in each round whose votes are kept."""

from typing import NamedTuple

import numpy as np

from qbc_labeling import Session
from qbc_labeling.saved_votes import load_votes
from qbc_reporting.terms import summarise


class RoundTerms(NamedTuple):
    labels: int
    bias: float
    variance: float
    error: float
    corrected: bool  # for the unlabelled rows; otherwise a plain mean over the labelled items


def bias_variance_by_round(session: Session) -> list[RoundTerms]:
    """By the general definition, oldest first. Nothing is trained."""
    found = []
    with session.store.read() as tx:
        for round_id, labels in tx.rounds.with_votes():
            votes = load_votes(tx, round_id)
            assert votes is not None
            terms = summarise(votes.votes, votes.labels[:, None]).terms()[0]
            if np.isfinite(terms).any():
                _, bias, variance, error = np.nanmean(terms, axis=1).tolist()
                found.append(RoundTerms(labels, bias, variance, error, False))
    return found
