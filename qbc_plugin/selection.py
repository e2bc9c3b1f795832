"""Picking items from their scores."""

from __future__ import annotations

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from qbc_plugin.errors import QbcError
from qbc_plugin.measures import DECIMALS, Floats

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    return np.random.default_rng(random_state)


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
    if isinstance(random_state, int | np.integer):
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


def diverse_batch(points: Any, n_instances: int, random_state: Seed = 0) -> NDArray[np.intp]:
    """Positions of ``n_instances`` unlike rows among candidates that are ordered best first.

    k-means groups ``points`` (an array or sparse matrix), and each group gives its best row.
    The positions ascend, so the batch is best first too and starts with the best candidate.
    Copies of a picked row are taken only when nothing else is left.
    """
    check_batch_size(n_instances)
    total = points.shape[0]
    if n_instances <= 1 or n_instances >= total:
        return np.arange(min(n_instances, total))
    gram = points.astype(float) @ points.astype(float).T
    groups = _k_means(gram.toarray() if sp.issparse(gram) else gram, n_instances, random_state)
    leads = np.zeros(total, bool)
    leads[np.unique(groups, return_index=True)[1]] = True
    return np.sort(np.argsort(~leads, kind="stable")[:n_instances])


def _k_means(gram: Floats, count: int, random_state: Seed, rounds: int = 10) -> NDArray[np.intp]:
    """Each row's group, from inner products alone.

    scikit-learn's KMeans keeps dense centres, which is slow for a few rows of very wide text.
    """
    lengths = np.diag(gram)
    distances = lengths[:, None] + lengths - 2 * gram
    distances[distances <= 1e-12 * (lengths[:, None] + lengths)] = 0
    rng, seeds, nearest = generator(random_state), [0], distances[0]
    while len(seeds) < count and nearest.any():
        seeds.append(int(rng.choice(len(gram), p=nearest / nearest.sum())))
        nearest = np.minimum(nearest, distances[seeds[-1]])
    groups: NDArray[np.intp] = distances[:, seeds].argmin(axis=1)
    for _ in range(rounds):
        within = groups[:, None] == np.unique(groups)
        shares = within / within.sum(axis=0)
        products = gram @ shares
        previous, groups = groups, ((shares * products).sum(axis=0) - 2 * products).argmin(axis=1)
        if np.array_equal(previous, groups):
            break
    return groups
