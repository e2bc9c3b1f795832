"""Rows of a pool, by position, whatever holds them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_plugin.errors import QbcError


def count_rows(X: Any) -> int:
    if getattr(X, "shape", ()):
        return int(X.shape[0])
    if isinstance(X, Mapping):
        return count_rows(next(iter(X.values()), ()))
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
        positions: Any = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows
        return [X[position] for position in positions]
    return X[rows]


def as_batch(X: Any) -> Any:
    """A list as an array, which is all that modAL's own code can handle."""
    if not isinstance(X, list | tuple):
        return X
    if X and all(isinstance(row, Real) for row in X):
        return np.asarray(X)
    if all(isinstance(row, list | tuple | np.ndarray) for row in X) and len({*map(len, X)}) == 1:
        table = np.asarray(X)
        return np.asarray(X, dtype=object) if table.dtype.kind == "U" else table
    return np.fromiter(X, dtype=object, count=len(X))


def stack_rows(old: Any, new: Any) -> Any:
    """``new`` below ``old``, in the kind of container that ``old`` is."""
    if isinstance(old, Mapping):
        _check_names(old, new if isinstance(new, Mapping) else ())
        return {key: stack_rows(column, new[key]) for key, column in old.items()}
    # pandas would fill in unlike columns with gaps, and say nothing.
    if np.shape(old)[1:] != np.shape(new)[1:]:
        raise QbcError(
            f"The new rows have shape {np.shape(new)}, but the earlier ones {np.shape(old)}. "
            "Pass a batch of rows with the same columns."
        )
    if sp.issparse(old) or sp.issparse(new):
        return sp.vstack([sp.csr_matrix(old), sp.csr_matrix(new)], format="csr")
    return _stack_frames(old, new) if hasattr(old, "to_numpy") else np.concatenate([old, new])


def _stack_frames(old: Any, new: Any) -> Any:
    """pandas or polars objects. Columns are matched by name, where the new rows have names."""
    import narwhals as nw
    import pandas as pd

    library: Any = pd if hasattr(old, "iloc") else nw.get_native_namespace(old)
    if len(old.shape) == 1:
        if library is pd:
            return pd.concat([old, pd.Series(new, name=old.name)])
        return library.Series(old.name, [*old, *new], strict=False)
    if not hasattr(new, "columns"):
        new = pd.DataFrame(new, columns=old.columns).infer_objects()
    _check_names(old.columns, new.columns)
    if library is pd:
        return pd.concat([old, new if hasattr(new, "iloc") else nw.from_native(new).to_pandas()])
    return library.concat([old, nw.from_native(new).to_polars()], how="diagonal_relaxed")


def _check_names(old: Iterable[Any], new: Iterable[Any]) -> None:
    if odd := set(old) ^ set(new):
        names = sorted(map(str, odd))
        raise QbcError(f"The new and the earlier rows differ in the columns {names}. Rename them.")


def pandas_if_frame(X: Any) -> Any:
    """Another library's DataFrame, such as polars', as pandas'. Anything else stays as it is."""
    if hasattr(X, "iloc") or not hasattr(X, "columns"):
        return X
    import narwhals as nw

    return nw.from_native(X, eager_only=True).to_pandas()
