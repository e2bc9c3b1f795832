"""How many rows of each class, or with each tag, there are among those without a label.

To count a whole session, call `qbc_labeling.results.class_counts.class_counts(view)`. It stands
there because this layer cannot read a view.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qbc_labeling.estimates.confusion import pool_classes
from qbc_labeling.estimates.f1 import first_answers, tag_votes
from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.model.reliability import Posterior, Prior
from qbc_plugin.arrays import Floats, Ints

# All tags share one calibration, from which a single tag may well stray.
_TAG_PRIOR = Prior(shift=0, slope=1, shift_scale=0.7, slope_scale=0.2, degrees=4)
_CHOSEN_WORTH, _MOST_WORTH = 0.5, 150  # of the labels that are no random draws: each, and in all
_TAG_DRAWS = 400


class Unlabelled(NamedTuple):
    """One class among the rows that no label speaks of."""

    rows: Estimate
    precision: Estimate | None
    recall: Estimate | None


def _of_classes(
    sample: AuditedSample, ids: Sequence[int], accuracy: Estimate, rows: int
) -> dict[int, Unlabelled]:
    found = pool_classes(sample, np.array(ids, int), accuracy, rows)
    return dict(zip(ids, map(Unlabelled, found.rows, found.precision, found.recall), strict=True))


def _of_tags(
    sample: AuditedSample, ids: Sequence[int], accuracy: Estimate, rows: int
) -> dict[int, Unlabelled]:
    tags, given = tag_votes(sample.votes).tags.tolist(), first_answers(sample)
    return {
        tag: _of_tag(sample, place, given[:, place], rows)
        for place, tag in enumerate(tags)
        if tag in ids
    }


# By the answer type's name. Each takes the classes' ids, the round's figure and the rows' number.
AMONG_UNLABELLED: dict[
    str, Callable[[AuditedSample, Sequence[int], Estimate, int], dict[int, Unlabelled]]
] = {"one_class": _of_classes, "tags": _of_tags}


def _of_tag(sample: AuditedSample, place: int, given: Ints, unlabelled: int) -> Unlabelled:
    """Draws how far the probabilities are off, on each side of the cut, and then the counts."""
    by_tag, rng, drawn = tag_votes(sample.votes), np.random.default_rng(0), sample.drawn
    held_out = by_tag.held_out[:, place]
    chosen = min(_CHOSEN_WORTH, _MOST_WORTH / max(int(np.sum((drawn == 0) & (given >= 0))), 1))
    worth = np.where(drawn > 0, drawn, chosen) * (given >= 0)

    def with_tag(chances: Floats, rows: Floats, predicted: bool) -> Ints:
        """Among the ``rows`` on one side of the cut."""
        seen, side = ((each > by_tag.cuts[place]) == predicted for each in (held_out, chances))
        claims, later = (each if predicted else 1 - each for each in (held_out, chances))
        belief = Posterior(_TAG_PRIOR, claims, given == predicted, worth * seen)
        count = float(rows @ side)
        right = belief.accuracies(later, rows * side / max(count, 1e-9), rng.random(_TAG_DRAWS))
        return rng.binomial(round(count), np.clip(right if predicted else 1 - right, 0, 1))

    pool, rows = by_tag.pool[:, place], sample.pool_shares * unlabelled
    found, missed = with_tag(pool, rows, True), with_tag(pool, rows, False)
    # An answer that is older than the tag does not speak of it either.
    unasked = sum(with_tag(held_out, 1.0 * (given < 0), side) for side in (True, False))
    said = round(float(rows @ (pool > by_tag.cuts[place])))
    return Unlabelled(
        rows=_middle(found + missed + unasked),
        precision=_middle(found / said) if said else None,
        recall=_middle(np.where(found + missed, found / np.maximum(found + missed, 1), 1)),
    )


def _middle(draws: Floats | Ints) -> Estimate:
    return Estimate(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())
