"""Rows of a pool, by position, whatever holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_plugin.errors import QbcError


def count_rows(X: Any) -> int:
    if isinstance(X, Mapping):
        return count_rows(next(iter(X.values()), ()))
    if getattr(X, "shape", ()):
        return int(X.shape[0])
    if isinstance(X, str | bytes) or not isinstance(X, Sequence):
        raise QbcError(
            "The rows must be an array, a sparse matrix, a DataFrame, a Series or a list, "
            f"not {type(X).__name__}."
        )
    return len(X)


def sliceable(X: Any) -> Any:
    """``X`` in a form whose rows are cheap to take again and again."""
    return X.tocsr() if sp.issparse(X) else X


def take_rows(X: Any, rows: Any) -> Any:
    """The rows at a position, a slice or an array of positions, in the same kind of container."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if sp.issparse(X):
        return X.tocsr()[rows].asformat(X.format)
    if isinstance(X, Mapping):
        return {key: take_rows(column, rows) for key, column in X.items()}
    if isinstance(X, Sequence) and np.ndim(rows):
        positions = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows
        return [X[position] for position in positions]
    return X[rows]
