"""Krippendorff's alpha for nominal answers."""

import numpy as np

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_reporting.terms import Codes, tally


def krippendorff_alpha(answers: Codes) -> Estimate | None:
    """1 − observed / expected disagreement; None where all answers are of one class.

    ``answers`` has shape (n_items, n_answers), with gaps, and at least two answers in each row.
    The interval is Wilson's for the observed disagreement. Unlike a bootstrap's, it stays wide
    when a few items all agree.
    """
    counts = tally(answers, 1 + int(answers.max()))
    per_item, per_class = counts.sum(axis=1), counts.sum(axis=0)
    total = int(per_item.sum())
    expected = (total**2 - int(per_class @ per_class)) / (total * (total - 1))
    if not expected:
        return None
    unequal_pairs = per_item**2 - (counts**2).sum(axis=1)
    observed = min(float(np.sum(unequal_pairs / (per_item - 1))) / total, 1.0)
    least, most = wilson(observed, len(answers))
    return Estimate(*(max(1 - share / expected, -1.0) for share in (observed, most, least)))
