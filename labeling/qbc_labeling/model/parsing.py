"""The first step of every model: raw rows to typed feature columns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from qbc_labeling.columns import Column
from qbc_labeling.kinds.cells import as_category, as_days, as_number, as_text
from qbc_plugin.errors import QbcError


class CellParser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Parse the feature columns of raw rows. It learns nothing, so it needs no ``fit``.

    Rows are a DataFrame or a list of dicts with the source's column names, whose cells are
    strings or already typed. A list of values will do where there is one feature column.

    A number becomes a float and a date its days since 1970, with NaN for a gap. A category
    becomes a string or None, and text a string, with "" for a gap.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        features = self._features()
        frame = self._named(X)
        if missing := [column.name for column in features if column.name not in frame]:
            raise missing_columns(missing)
        if all(dtype == np.dtype(object) for dtype in frame.dtypes):
            cells = dict(zip(frame.columns, frame.to_numpy().T, strict=True))
        else:
            cells = {column.name: frame[column.name].to_numpy() for column in features}
        parsed = {column.name: _parse(cells[column.name], column) for column in features}
        return pd.DataFrame(parsed, index=pd.RangeIndex(len(frame)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([column.name for column in self._features()], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "feature"]

    def _named(self, X: Any) -> pd.DataFrame:
        if isinstance(X, str | bytes):
            raise QbcError("The model takes several rows; put a single text in a list.")
        if isinstance(X, pd.DataFrame | Mapping):
            return self._flattened(pd.DataFrame(X).rename(columns=str))
        if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
            return self._flattened(pd.DataFrame(list(X), dtype=object))
        frame = pd.DataFrame(X if hasattr(X, "shape") else list(X), dtype=object)
        for columns in (self._features(), self.columns):
            names = [column.name for column in columns]
            if frame.shape[1] == len(names) or not len(frame):
                return pd.DataFrame(frame.to_numpy().reshape(-1, len(names)), columns=names)
        raise QbcError(
            f"The model reads {len(self._features())} columns, not {frame.shape[1]}; "
            "pass a DataFrame with the source's column names."
        )

    def _flattened(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add the columns that still lie inside nested records."""
        for column in self._features():
            if column.name not in frame and column.path and column.path[0] in frame:
                cells = frame[column.path[0]].tolist()
                for key in column.path[1:]:
                    cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
                frame[column.name] = pd.Series(cells, index=frame.index, dtype=object)
        return frame


def missing_columns(names: Sequence[str], where: str = "the rows") -> QbcError:
    listed = ", ".join(map(repr, names[:8])) + (" and more" if len(names) > 8 else "")
    noun, pronoun = ("column", "it") if len(names) == 1 else ("columns", "them")
    return QbcError(f"The model reads the {noun} {listed}, missing from {where}; add {pronoun}.")


def _parse(cells: NDArray[Any], column: Column) -> Any:
    if column.kind == "number":
        return _numbers(cells, column)
    if cells.dtype.kind in "mM":
        cells = np.array([None if pd.isna(t) else t.isoformat() for t in pd.Series(cells)])
    if column.kind == "date":
        return _each(cells, lambda cell: as_days(cell, column.date_format), np.nan).astype(float)
    if column.kind == "category":
        gaps = {"", *map(as_category, column.gaps)}
        parsed = _each(cells, lambda c: None if (text := as_category(c)) in gaps else text, None)
    else:
        parsed = _each(cells, lambda c: "" if (text := as_text(c)) in column.gaps else text, "")
    return pd.Series(parsed, dtype=object)


def _numbers(cells: NDArray[Any], column: Column) -> NDArray[np.float64]:
    numbers = None
    if cells.dtype.kind in "biuf" or column.decimal == ".":
        with suppress(ValueError, TypeError, OverflowError):
            numbers = cells.astype(float)
    if numbers is None:
        numbers = _each(cells, lambda cell: _number(cell, column.decimal), np.nan).astype(float)
    unknown = ~np.isfinite(numbers)
    for gap in column.gaps:  # such as -999
        unknown |= numbers == as_number(gap, column.decimal)
    numbers[unknown] = np.nan
    return numbers


def _number(cell: Any, decimal: str) -> float:
    try:
        return float(cell) if decimal == "." else as_number(cell, decimal)
    except (ValueError, TypeError, OverflowError):
        return as_number(as_text(cell), decimal)


def _each(cells: NDArray[Any], parse: Callable[[Any], Any], gap: Any) -> NDArray[np.object_]:
    """Parse each distinct cell once."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and dicts have no hash
        codes, distinct = np.where(pd.isna(cells), -1, np.arange(len(cells))), cells
    parsed: NDArray[np.object_] = np.array([*map(parse, distinct.tolist()), gap], dtype=object)
    return parsed[codes]
