"""The mean over the unlabelled rows of anything that is known only for labelled items.

Queried items are the hard ones, so a plain mean over them misleads. Here the pool is cut into
bands of margin. Each band takes the mean of its labelled items, in which the audit items have
the last word, and counts as much as it holds of today's pool.
"""

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.sample import AuditedSample
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

_BAND_EDGES = (0.03, 0.1, 0.25, 0.5)  # shares of the pool, narrow where most errors are
_FEWEST_IN_BAND = 4
_OTHERS_WORTH = 10  # the most audit items that a band's other labels count for
TRUST = 2.0  # the most that the committee's doubts may multiply the worth of an audit item


def pool_weights(sample: AuditedSample, usable: NDArray[np.bool_] | None = None) -> Floats:
    """How much of the pool each labelled item stands for: 0 or more, and 1 in all."""
    votes = sample.votes
    usable = (votes.predicted != NO_CLASS) & (True if usable is None else usable)
    edges = _edges(sample, votes.margin[usable])
    bands, pool_bands = (np.digitize(m, edges) for m in (votes.margin, votes.pool_margin))
    others = usable & (sample.drawn == 0)
    crowd = np.maximum(np.bincount(bands, others), _OTHERS_WORTH)[bands]
    worth = np.where(others, _OTHERS_WORTH / crowd, sample.drawn * usable)
    shares = np.bincount(pool_bands, sample.pool_shares, len(edges) + 1)
    return shares[bands] * worth / np.maximum(np.bincount(bands, worth)[bands], 1e-300)


def pool_mean(
    sample: AuditedSample, values: Floats, bounds: tuple[float, float] = (0, 1)
) -> Estimate | None:
    """The pool's mean of ``values``, which follow ``votes.items`` and are NaN where unknown.

    It is linear in the values, so parts that add up still do. None if no audit item has one.
    """
    usable = ~np.isnan(values)
    if not (draws := sample.drawn[usable].sum()):
        return None
    if (weights := sample.known_weights.get(usable.tobytes())) is None:
        weights = sample.known_weights[usable.tobytes()] = pool_weights(sample, usable)[usable]
    return _weighted_mean(np.asarray(values)[usable], weights, bounds, sample, TRUST * draws)


def plain_mean(
    values: Floats, bounds: tuple[float, float] = (0, 1), weights: Floats | Ints | None = None
) -> Estimate | None:
    """The mean of a random sample, in which NaN is unknown. None if all of it is."""
    known = ~np.isnan(values)
    shares = np.ones(known.sum()) if weights is None else weights[known]
    return _weighted_mean(values[known], shares / shares.sum(), bounds) if known.any() else None


def _weighted_mean(
    values: Floats,
    weights: Floats,
    bounds: tuple[float, float],
    sample: AuditedSample | None = None,
    most_draws: float = np.inf,
) -> Estimate:
    """With Wilson's interval, narrowed to the values' own spread and widened for a ``sample``."""
    floor, span = bounds[0], bounds[1] - bounds[0]
    scaled = (values - floor) / span
    mean = float(np.clip(weights @ scaled, 0, 1))
    count = min(1 / float(weights @ weights), most_draws)
    # Values between the bounds vary less than coin tosses. One unseen extreme keeps that modest.
    coin = mean * (1 - mean)
    spread = float(count * weights @ (scaled - mean) ** 2 + coin) / (count + 1)
    variance = 1 / count + (finite_pool_variance(sample) if sample else 0)
    varies = coin > 1e-9  # less is rounding, and would pass for a tiny spread
    ends = wilson(mean, (coin / spread if varies else 1) / variance)
    low, high = sample.widened(*ends) if sample else ends
    return Estimate(*(floor + span * value for value in (mean, low, high)))


def finite_pool_variance(sample: AuditedSample) -> float:
    """The variance of a mean over the pool, for each unit of an item's. Small pools stray."""
    return float(sample.pool_shares @ sample.pool_shares)


def _edges(sample: AuditedSample, margins: Floats) -> Floats:
    """The margins between bands. A band with too few labelled items joins the one below."""
    wanted = np.quantile(
        sample.votes.pool_margin, _BAND_EDGES, weights=sample.pool_shares, method="inverted_cdf"
    )
    edges: list[float] = []
    above = 0
    for edge in wanted[::-1]:
        count = int((margins >= edge).sum())
        if min(count - above, len(margins) - count) >= _FEWEST_IN_BAND:
            edges.append(edge)
            above = count
    return np.array(edges[::-1])
