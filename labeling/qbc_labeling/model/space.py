"""From a parsed frame or a plain matrix to views. Nothing here reads a label."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from qbc_labeling.columns import Column
from qbc_labeling.kinds import giving
from qbc_labeling.model.ngrams import Ngrams, share_to_read
from qbc_labeling.model.table_views import TableViews
from qbc_labeling.model.text_views import EncoderViews, MeaningViews, NgramViews
from qbc_labeling.model.views import Array, Views

if TYPE_CHECKING:
    import pandas as pd

    from qbc_labeling.model.embedding import Vectors

FIT_ROWS = 5000
_POOLED_ROWS = 50  # fewer rows make no useful neighbour graph
_LEVELS = 100
_INDICATORS = 1000
_WIDE = 500
_GRAPH_VIEWS = {
    "table": {"clusters", "smoothed"},
    "text": {"near topics"},
    "meaning": {"near meaning"},
}


class FrameSpace:
    """The views of a parsed frame. A ``rough`` space is quick to fit, and enough to start on."""

    encoders: EncoderViews | None = None  # where there are several, each one's own view

    def __init__(
        self,
        columns: Sequence[Column],
        frame: pd.DataFrame,
        vectors: Vectors | None = None,
        *,
        rough: bool = False,
    ) -> None:
        pooled = not rough and len(frame) >= _POOLED_ROWS
        self.numeric = giving("quantity", columns)
        self.dates = giving("cycles", columns)
        categories = giving("levels", columns)
        most = int(np.clip(_INDICATORS // max(len(categories), 1), 8, _LEVELS))
        self.levels = {name: _levels(frame[name], most) for name in categories}
        texts = {name: frame[name].tolist() for name in giving("ngrams", columns)}
        share = share_to_read([*texts.values()]) if texts else 1
        self.ngrams = [
            (name, Ngrams(unit, share=share))
            for name in texts
            for unit in ("words", "characters")
            if unit == "words" or not rough
        ]
        self.table = self.text = self.meaning = None
        if self.numeric or self.levels or not (self.ngrams or vectors):
            self.table = TableViews(self._numbers(frame), self._indicators(frame), pooled=pooled)
        if self.ngrams:
            topics = {"topics": 24} if rough else {}
            counts = sp.hstack([grams.fit_transform(texts[name]) for name, grams in self.ngrams])
            self.text = NgramViews(counts, pooled=pooled, **topics)
        if vectors:
            self.encoders = EncoderViews(vectors) if len(vectors) > 1 else None
            self.meaning = MeaningViews(self._joined(vectors), pooled=pooled)

    def transform(self, frame: pd.DataFrame, vectors: Vectors | None = None) -> Views:
        return Views(self._of_text(frame, vectors) | self.table_views(frame))

    def table_views(self, frame: pd.DataFrame) -> dict[str, Array]:
        """Those of the numbers, dates and categories."""
        if not self.table:
            return {}
        return self.table.transform(self._numbers(frame), self._indicators(frame))

    def transform_texts(self, texts: Sequence[str], vectors: Vectors | None = None) -> Views:
        """The text views of rows that hold ``texts`` in every text column."""
        spelled = np.array([text.replace("_", " ") for text in texts], dtype=object)
        return Views(self._of_text({name: spelled for name, _ in self.ngrams}, vectors))

    def serving(self, views: Collection[str]) -> FrameSpace:
        """A copy without the neighbour graphs that none of ``views`` needs. They are the slowest
        part of placing a row."""
        space = copy.copy(self)
        for part, needing in _GRAPH_VIEWS.items():
            if getattr(self, part) and needing.isdisjoint(views):
                setattr(space, part, copy.copy(getattr(self, part)))
                getattr(space, part).neighbours = None
        return space

    def recipe(self) -> dict[str, Any]:
        """How the features are made, as JSON."""
        return {
            "numbers": [name for name in self.numeric if name not in self.dates],
            "dates": self.dates,
            "categories": {name: len(levels) for name, levels in self.levels.items()},
            "text": [
                {"column": name, "unit": grams.unit, "ngrams": len(grams.hashes_)}
                for name, grams in self.ngrams
            ],
            "embedded": self.meaning is not None,
        }

    def _of_text(self, frame: Any, vectors: Vectors | None) -> dict[str, Any]:
        views = self.text.transform(self._counts(frame)) if self.text else {}
        if self.encoders and vectors:
            views |= self.encoders.transform(vectors)
        # A class's name has no image, and so no view of all the encoders together.
        if self.meaning and vectors and (not self.encoders or self.encoders.all_in(vectors)):
            views |= self.meaning.transform(self._joined(vectors))
        return views

    def _joined(self, vectors: Vectors) -> Array:
        each = self.encoders.transform(vectors) if self.encoders else vectors
        return np.hstack([*each.values()], dtype=np.float32)

    def _counts(self, frame: Any) -> sp.csr_array:
        parts = [grams.transform(frame[name].tolist()) for name, grams in self.ngrams]
        return sp.hstack(parts, format="csr")

    def _numbers(self, frame: pd.DataFrame) -> Array:
        cycles = [_cycles(frame[name].to_numpy(dtype=float)) for name in self.dates]
        return np.hstack([frame[self.numeric].to_numpy(dtype=float), *cycles])

    def _indicators(self, frame: pd.DataFrame) -> Array:
        # A last column of zeros keeps a frame without features from having no width.
        ones = np.zeros((len(frame), sum(map(len, self.levels.values())) + 1), np.float32)
        start = 0
        for name, levels in self.levels.items():
            place = {level: start + offset for offset, level in enumerate(levels)}
            ones[np.arange(len(frame)), [place.get(cell, -1) for cell in _cells(frame[name])]] = 1
            start += len(levels)
        ones[:, -1] = 0
        return ones


def _cells(column: pd.Series[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else "" for cell in column.tolist()]


def _levels(column: pd.Series[Any], most: int) -> list[str]:
    """The commonest values. A gap is a value like any other."""
    return [level for level, _ in Counter(_cells(column)).most_common(most)]


def _cycles(days: Array) -> Array:
    """Where a date falls in its year, week and day."""
    turns = 2 * np.pi * (days[:, None] / np.array([365.2425, 7, 1]) % 1)
    return np.hstack([np.sin(turns), np.cos(turns)])


class MatrixSpace:
    """The views of a plain matrix. One that is wide and mostly zeros is taken for n-grams."""

    def __init__(self, X: Any, *, pooled: bool) -> None:
        pooled = pooled and X.shape[0] >= _POOLED_ROWS
        filled = X.count_nonzero() if sp.issparse(X) else np.count_nonzero(X)
        self.views: NgramViews | TableViews
        if X.shape[1] > _WIDE and filled < 0.1 * X.shape[0] * X.shape[1]:
            self.views = NgramViews(_sparse(X), pooled=pooled)
        else:
            self.views = TableViews(*_dense(X), pooled=pooled)

    def transform(self, X: Any) -> Views:
        if isinstance(self.views, NgramViews):
            return Views(self.views.transform(_sparse(X)))
        return Views(self.views.transform(*_dense(X)))


def _sparse(X: Any) -> sp.csr_array:
    matrix = sp.csr_array(X, copy=True)
    matrix.data[np.isnan(matrix.data)] = 0
    return matrix


def _dense(X: Any) -> tuple[Array, Array]:
    return X.toarray() if sp.issparse(X) else X, np.empty((X.shape[0], 0))
