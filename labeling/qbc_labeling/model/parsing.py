"""The first step of every model: raw rows to typed feature columns."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.model.voter import NO_VOTERS
from qbc_plugin.errors import QbcError

_UNREAD_SHARE = 0.1


class CellParser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Parse the feature columns of raw rows. It learns nothing, so it needs no ``fit``.

    Rows are a DataFrame or a list of dicts with the source's column names, whose cells are
    strings or already typed. A list of values will do where there is one feature column.

    A number becomes a float and a date its days since 1970, with NaN for a gap. A category
    becomes a string or None, and text a string, with "" for a gap.
    """

    checks_spelling = False  # in a saved model, whose rows no import has looked at
    voters = NO_VOTERS  # whose votes it passes on, in further columns
    coverage: Sequence[float] = ()  # the share of the session's rows on which each votes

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
        parsed = {c.name: KINDS[c.kind].parse(cells[c.name], c) for c in features}
        for column in features:
            if self.checks_spelling and KINDS[column.kind].has_notation:
                _warn_if_unread(column, cells[column.name], parsed[column.name])
        # Given a bare array of strings, pandas would make NaN of each None.
        kept = {
            n: pd.Series(v, dtype=object) if v.dtype == object else v for n, v in parsed.items()
        }
        return pd.DataFrame(kept | self._votes(frame), index=pd.RangeIndex(len(frame)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([column.name for column in self._features()], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "feature"]

    def _votes(self, frame: pd.DataFrame) -> dict[str, Any]:
        if not self.voters:
            return {}
        from qbc_labeling.model.rules import Cells
        from qbc_labeling.model.vote_table import absence_warnings, read_votes

        if self.checks_spelling:
            for warning in absence_warnings(self.voters, self.coverage, frame):
                warnings.warn(warning, stacklevel=2)
        return read_votes(self.voters, Cells(frame)).as_columns()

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
        for column in self.columns:
            if column.name not in frame and column.path and column.path[0] in frame:
                cells = frame[column.path[0]].tolist()
                for key in column.path[1:]:
                    cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
                frame[column.name] = pd.Series(cells, index=frame.index, dtype=object)
        return frame


def _warn_if_unread(column: Column, cells: NDArray[Any], values: NDArray[Any]) -> None:
    texts = [cell for cell in cells[np.isnan(values)] if isinstance(cell, str)]
    unread = [text for text in texts if text not in column.gaps and any(map(str.isdigit, text))]
    if len(unread) > _UNREAD_SHARE * len(cells):
        warnings.warn(
            f"In {column.name!r}, the model cannot read {len(unread) / len(cells):.0%} of the "
            f"values, such as {unread[0][:30]!r}, and sees gaps; write them as its session does.",
            stacklevel=2,
        )


def missing_columns(
    names: Sequence[str], where: str = "the rows", other_remedy: str = ""
) -> QbcError:
    listed = ", ".join(map(repr, names[:8])) + (" and more" if len(names) > 8 else "")
    noun, pronoun = ("column", "it") if len(names) == 1 else ("columns", "them")
    return QbcError(
        f"The model reads the {noun} {listed}, missing from {where}; add {pronoun}{other_remedy}."
    )
