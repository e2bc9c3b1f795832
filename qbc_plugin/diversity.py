"""Choosing a batch of unlike items among a query's best."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from qbc_plugin.members import Members
from qbc_plugin.selection import Seed, diverse_batch

LARGEST_BATCH = 1000
_PER_PICK = 5
_MOST_CANDIDATES = 2000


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


def _points(members: Members, rows: Any) -> Any:
    """The rows as the members see them or, where those are not numbers, the members' outputs."""
    seen = members.transform(rows)
    if sp.issparse(seen):
        return sp.csr_array(seen).sorted_indices()
    if not isinstance(seen, pd.DataFrame):
        seen = np.asarray(seen, dtype=None if hasattr(seen, "dtype") else object)
        seen = pd.DataFrame(seen.reshape(len(seen), -1))
    numbers = seen.infer_objects().select_dtypes(["number", "bool"])
    if numbers.shape[1] < seen.shape[1]:
        return members.outputs(rows).reshape(len(seen), -1)
    # A column counts the same whatever its unit, and a gap sits in the middle.
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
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
