"""Choosing a batch of unlike items among a query's best.

A strategy sees only the pool, in any units, and returns a batch that is labelled whole. A session
knows its labelled items too, and needs a queue that is good wherever the user stops, so it orders
items by a Gaussian process instead (``qbc_labeling.learners.batches``).
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances

from qbc_plugin.arrays import Floats
from qbc_plugin.members import Members
from qbc_plugin.rows import count_rows, pandas_if_frame, stack_rows
from qbc_plugin.selection import Seed, generator

LARGEST_BATCH = 1000
_PER_PICK = 5
_MOST_CANDIDATES = 2000
_SPARSE_SHARE = 0.1  # of cells that are not 0


def shortlist_size(n_instances: int) -> int:
    """How many of the best items to look at. Most are spare, in case the best are copies."""
    return min(100 * n_instances, 5 * _MOST_CANDIDATES)


def spread_out(members: Members, rows: Any, count: int, random_state: Seed) -> NDArray[np.intp]:
    """Ascending positions of ``count`` unlike rows among ``rows``, which come best first."""
    points = _points(members, rows)
    distinct = _first_copies(points, min(_PER_PICK * count, _MOST_CANDIDATES))
    picks = distinct[diverse_batch(points[distinct], count, random_state)]
    copies = np.setdiff1d(np.arange(points.shape[0]), distinct)
    return np.sort(np.append(picks, copies[: count - len(picks)]))


def covering_size(n_instances: int) -> int:
    """How many random items stand for the pool in `covering_batch`."""
    return max(_MOST_CANDIDATES // 2, 2 * n_instances)


def covering_batch(
    members: Members, rows: Any, variances: Floats, labelled: Any, count: int
) -> NDArray[np.intp]:
    """Each next pick most shortens the rows' distances to a label, weighted by their variances.

    This is for regressors. Their largest variances are those of outliers and of noisy regions, so
    a batch from among the best, however varied, loses to random order. Distances are measured on
    each column's ranks, unless the rows are mostly zeros.
    """
    total = len(variances)
    points = _points(members, rows if labelled is None else stack_rows(rows, labelled))
    if not sp.issparse(points):  # or a skewed column would put most rows at one spot
        points = rankdata(points, axis=0)
    distances = euclidean_distances(points[:total], points).astype(np.float32)
    between = np.ascontiguousarray(distances[:, :total])
    nearest = distances[:, total:].min(axis=1, initial=between.max())
    weights = np.nan_to_num(variances / (np.nanmax(variances) or 1)).astype(np.float32) + 1e-9
    picks: list[int] = []
    for _ in range(count):
        gains = np.maximum(nearest - between, 0) @ weights
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        nearest = np.minimum(nearest, between[picks[-1]])
    return np.array(picks)


def _points(members: Members, rows: Any) -> Any:
    """The rows as the members see them or, where those are not numbers, the members' outputs."""
    seen = pandas_if_frame(members.transform(rows))
    if isinstance(seen, Mapping):
        return members.outputs(rows).reshape(count_rows(rows), -1)
    if sp.issparse(seen):
        return _scaled(sp.csr_array(seen, dtype=float))
    if not isinstance(seen, pd.DataFrame):
        seen = np.asarray(seen, dtype=None if hasattr(seen, "dtype") else object)
        seen = pd.DataFrame(seen.reshape(len(seen), -1))
    numbers = seen.infer_objects().select_dtypes(["number", "bool"])
    if numbers.shape[1] < seen.shape[1]:
        return members.outputs(rows).reshape(len(seen), -1)
    return _scaled(numbers.to_numpy(dtype=float, na_value=np.nan))


def _scaled(values: Any) -> Any:
    """A column counts the same whatever its unit, and a gap sits in the middle.

    Rows that are mostly zeros, such as word weights, have one unit already and stay as they are.
    The values decide this, so an array and a sparse matrix of the same rows give the same batch.
    """
    if (values != 0).sum() < _SPARSE_SHARE * np.prod(values.shape):
        points = sp.csr_array(values).sorted_indices()
        points.data[np.isnan(points.data)] = 0
        points.eliminate_zeros()
        return points
    values = values.toarray() if sp.issparse(values) else values
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.nan_to_num((values - low) / np.where(high > low, high - low, 1), nan=0.5)


def _first_copies(points: Any, limit: int) -> NDArray[np.intp]:
    """Positions of the first ``limit`` distinct rows."""
    first: dict[bytes, int] = {}
    for position in range(points.shape[0]):
        if sp.issparse(points):
            cells = slice(*points.indptr[position : position + 2])
            key = points.indices[cells].tobytes() + points.data[cells].tobytes()
        else:
            key = points[position].tobytes()
        first.setdefault(key, position)
        if len(first) == limit:
            break
    return np.array([*first.values()], np.intp)


def diverse_batch(points: Any, n_instances: int, random_state: Seed = 0) -> NDArray[np.intp]:
    """Positions of ``n_instances`` unlike rows among candidates that are ordered best first.

    k-means groups ``points`` (an array or sparse matrix), and each group gives its best row.
    The positions ascend, so the batch is best first too and starts with the best candidate.
    Copies of a picked row are taken only when nothing else is left.
    """
    total = points.shape[0]
    if not 1 < n_instances < total:
        return np.arange(min(n_instances, total))
    if sp.issparse(points):  # the centres are dense, so leave out the words that no row has
        points = sp.csr_matrix(points[:, np.union1d(points.indices, [0])])
    seed = generator(random_state).integers(2**31)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # about copies
        groups = KMeans(n_instances, max_iter=10, random_state=seed).fit_predict(points)
    leads = np.isin(np.arange(total), np.unique(groups, return_index=True)[1])
    return np.sort(np.argsort(~leads, kind="stable")[:n_instances])
