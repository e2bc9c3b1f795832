"""Rows as a matrix of numbers, in which near rows are likely to share a class."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from qbc_plugin.errors import QbcError
from qbc_plugin.rows import count_rows

_WIDEST = 1000  # the linear fit is cubic in the columns
_MOST_CATEGORIES = 50  # a column with more values is taken for an id or for free text


def numeric_features(X: Any, n_rows: int) -> Any:
    """An array or CSR matrix, with gaps as NaN. None for texts, and for very wide rows."""
    if X is None:
        return None
    if count_rows(X) != n_rows:
        raise QbcError(f"Give the features of each row: {n_rows} rows, not {count_rows(X)}.")
    if hasattr(X, "select_dtypes"):
        X = _encoded(X)
    elif isinstance(X, list | tuple):
        X = np.array(X) if _is_table(X) else None
    elif hasattr(X, "__array__"):
        X = np.asarray(X)
    if not (isinstance(X, np.ndarray) or sparse.issparse(X)) or X.dtype.kind not in "biuf":
        return None
    if not 0 < np.prod(X.shape[1:]) <= _WIDEST:
        return None
    return X.tocsr() if sparse.issparse(X) else X.reshape(n_rows, -1)


def _is_table(rows: Any) -> bool:
    return all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) for row in rows
    )


def _encoded(frame: Any) -> Any:
    """A DataFrame's numbers, and its categories one-hot."""
    import pandas as pd

    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    blocks = [numbers.to_numpy(dtype=float, na_value=np.nan)]
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        codes, values = pd.factorize(column.astype(str))
        if len(values) <= _MOST_CATEGORIES:
            blocks.append(sparse.csr_array(codes[:, None] == np.arange(len(values))))
    return sparse.hstack(blocks) if len(blocks) > 1 else blocks[0]
