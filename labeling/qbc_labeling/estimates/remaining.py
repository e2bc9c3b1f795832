"""How many rows of a class are still unread: an estimate, which leans on the ranking.

Finds are taken to thin out down the ranking at the rate A·(1 + t/s)^−b, where t counts the items
read, and b = 0 is a useless ranking. The posterior over A, s and b gives a prior for what is left.
The random draws then correct it by their exact likelihood.
"""

import numpy as np
from scipy.special import betainc, softmax

from qbc_labeling.ledger.reading import LIKELY, Reading
from qbc_plugin.arrays import Floats, Ints

_POWERS = np.linspace(0.05, 3.05, 16)
_SCALES = np.geomspace(0.002, 0.3, 8)  # s, as a share of the rows
# No real curve has just this shape. So a find counts for less than a whole observation of it, and
# the rate further down is never known better than from so many finds.
_TRUST, _MOST_FINDS = 0.5, 2.0
_FEWEST_RANKED, _FEWEST_DRAWS = 20, 200  # either will do


def estimate_remaining(reading: Reading) -> tuple[int, int, int] | None:
    """The median and a 95% interval. None while too little has been read."""
    ranked = np.array([item.finds for item in reading.items if item.reason == LIKELY])
    if not reading.unread:
        return 0, 0, 0
    if not reading.found or (len(ranked) < _FEWEST_RANKED and len(reading.draws) < _FEWEST_DRAWS):
        return None
    drawn = [item.finds for item in reading.items if item.reason == "audit"]
    counts = np.unique(np.append(0, np.geomspace(1, reading.unread, 120).round())).astype(int)
    prior = _chance_of_at_most(
        np.append(-1, counts) + sum(drawn), ranked, reading.unread + len(drawn)
    )
    weights = np.log(np.maximum(np.diff(prior), 1e-12)) + _log_likelihood(reading, counts)
    places = np.searchsorted(softmax(weights).cumsum(), [0.5, 0.025, 0.975])
    middle, low, high = counts[places].tolist()
    return middle, low, high


def _chance_of_at_most(counts: Ints, ranked: Ints, further: int) -> Floats:
    """For the finds among the ``further`` rows of the ranking: a mixture of negative binomials."""
    read, places = len(ranked), np.flatnonzero(ranked) + 0.5
    power, scale = (
        grid.reshape(-1, 1) for grid in np.meshgrid(_POWERS, _SCALES * (read + further))
    )

    def area(end: float) -> Floats:
        return np.asarray(scale * ((1 + end / scale) ** (1 - power) - 1) / (1 - power))

    seen = area(read + 1)
    fit = np.sum(-power * np.log1p(places / scale) - np.log(seen), axis=1)
    mean = (ranked.sum() + 0.5) * (area(read + 1 + further) - seen) / seen
    shape = min(len(places) + 0.5, _MOST_FINDS)
    chances = betainc(shape, np.maximum(counts, 0) + 1, shape / (shape + mean)) * (counts >= 0)
    # Most rankings thin out steeply, but a few are of no use at all.
    beforehand = np.minimum(power[:, 0], 2) ** 1.5 + 2 * (power[:, 0] == _POWERS[0])
    return np.asarray(softmax(_TRUST * fit + np.log(beforehand)) @ chances)


def _log_likelihood(reading: Reading, counts: Ints) -> Floats:
    found = reading.found
    answered = [
        (d.population, found - d.found_before, d.find) for d in reading.draws if d.find is not None
    ]
    rows, known, find = np.array(answered, dtype=np.int64).reshape(-1, 3).T
    ways = (np.where(find, known + left, rows - known - left) for left in counts)
    return np.array([np.log(np.maximum(each, 1e-300)).sum() for each in ways])
