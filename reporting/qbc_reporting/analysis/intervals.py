"""Arithmetic on figures with intervals."""

import numpy as np

from qbc_labeling.estimates.intervals import Estimate

SIGNED = (-1.0, 1.0)  # the bounds of a difference between shares


def complement(figure: Estimate) -> Estimate:
    return Estimate(1 - figure.estimate, 1 - figure.high, 1 - figure.low)


def negated(figure: Estimate) -> Estimate:
    return Estimate(-figure.estimate, -figure.high, -figure.low)


def told_apart(one: Estimate, other: Estimate) -> bool:
    """Whether the gap between two figures is more than their intervals allow together."""
    lower, upper = sorted([one, other])
    reach = np.hypot(upper.estimate - upper.low, lower.high - lower.estimate)
    return bool(upper.estimate - lower.estimate > reach)


def shifted_to(figure: Estimate, estimate: float) -> Estimate:
    """Another estimate with an interval as wide, but for what a share cannot be."""
    floor = -1.0 if figure.low < 0 else 0.0
    ends = np.array(figure) + np.clip(estimate, floor, 1) - figure.estimate
    return Estimate(*np.clip(ends, floor, 1).tolist())


def with_widest_interval(estimate: float, *figures: Estimate) -> Estimate:
    """An estimate whose interval reaches as far, on each side, as that of any of the figures."""
    estimates, lows, highs = zip(*(shifted_to(figure, estimate) for figure in figures), strict=True)
    return Estimate(estimates[0], min(lows), max(highs))


def clipped(figure: Estimate, size: float) -> Estimate:
    """A figure that is known to lie between −``size`` and ``size``."""
    return Estimate(*np.clip(figure, -size, size).tolist())
