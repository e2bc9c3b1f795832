"""Picking items from their scores."""

from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import DECIMALS

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise QbcError(
            "random_state must be a whole number, 0 or more, a NumPy generator or None, "
            f"not {random_state!r}."
        ) from error


def check_batch_size(n_instances: int) -> None:
    if not isinstance(n_instances, Integral) or n_instances < 0:
        raise QbcError(f"n_instances must be a whole number, 0 or more, not {n_instances!r}.")


def best_first(scores: ArrayLike, n_instances: int, random_state: Seed = 0) -> NDArray[np.intp]:
    """Positions of the highest scores, best first. Ties fall at random, and NaN comes last.

    With fewer than ``n_instances`` scores, all their positions are returned.
    """
    check_batch_size(n_instances)
    values = np.asarray(scores, dtype=float)
    return best_in_order(values, n_instances, tie_order(len(values), random_state))


def tie_order(total: int, random_state: Seed) -> NDArray[np.intp]:
    """A shuffle of the positions, by which ties are broken."""
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        # With one seed, a pool that shrinks by a row would be shuffled almost as before, and a
        # file that is sorted by class would be asked about the same class in every round.
        return np.random.default_rng([int(random_state), total]).permutation(total)
    return generator(random_state).permutation(total)


def best_in_order(scores: Floats, count: int, order: NDArray[np.intp]) -> NDArray[np.intp]:
    """Positions of the highest scores, best first. Ties go to the earliest in ``order``."""
    costs = -scores[order].round(DECIMALS)
    costs[np.isnan(costs)] = np.inf
    count = min(count, len(costs))
    if count == 0:
        return order[:0]
    last = np.partition(costs, count - 1)[count - 1]
    picks = np.append(np.flatnonzero(costs < last), np.flatnonzero(costs == last)[:count])[:count]
    return order[picks[np.argsort(costs[picks], kind="stable")]]
