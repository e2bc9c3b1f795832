"""The one matrix from which a class is ranked. Nothing here reads a label."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_labeling.kinds import giving
from qbc_labeling.learners.base import Pool
from qbc_labeling.learners.pool_features import row_places
from qbc_labeling.model.embedding import shared_embedder, texts_to_embed
from qbc_labeling.model.ngrams import Ngrams
from qbc_labeling.model.space import FIT_ROWS, FrameSpace
from qbc_labeling.model.text_views import NgramViews
from qbc_labeling.model.views import Array, sample_of, squared_distances, unit_rows
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError

KEPT_ROWS = 50_000  # a larger pool's features are made afresh for the rows that are asked for
# Each part's squared length in a row. They were chosen on the sets of benchmarks/finding.py.
_SHARES = {
    "words": 0.85,
    "opening": 0.15,
    "topics": 0.02,
    "near topics": 0.015,
    "length": 0.03,
    "meaning": 0.06,
    "kernel": 4.0,
    "steps": 1.0,
}
_OPENING = 120  # characters: about a title
_LENGTHS = np.arange(3, 9, 0.5)  # of a text, as logarithms
_LANDMARKS = 200
_CHUNK_ROWS = 4000


class RankingFeatures:
    def __init__(self, pool: Pool, *, embedded: bool) -> None:
        self.pool, self.embedded = pool, embedded
        sample = np.sort(np.argsort(row_places(len(pool)))[:FIT_ROWS])
        frame, prose = pool.frame(sample), giving("ngrams", pool.columns)
        self.has_text, self._table = bool(prose), None
        if prose:
            texts = texts_to_embed(frame, pool.columns)
            self._words = Ngrams("words").fit(texts)
            self._opening = Ngrams("characters", 20_000).fit([text[:_OPENING] for text in texts])
            self._topics = NgramViews(self._words.transform(texts), pooled=len(texts) >= 50)
        if others := [c for c in pool.columns if c.role == "feature" and c.name not in prose]:
            self._table = FrameSpace(others, frame, rough=True)
            points = self._table.transform(frame).matrices["blend"]
            self._landmarks = points[sample_of(len(points), _LANDMARKS)]
            values, vectors = np.linalg.eigh(self._likeness(self._landmarks))
            self._whitening = vectors / np.sqrt(np.maximum(values, 1e-3))
        if embedded:
            self._centre = pool.vectors(sample).mean(axis=0)

    @property
    def keeps_all(self) -> bool:
        return len(self.pool) <= (10_000 if self.embedded else KEPT_ROWS)

    def of(self, rows: Ints) -> sp.csr_array:
        return self._whole[rows] if self.keeps_all else self._compute(rows)

    def scores(self, rows: Ints, weights: Array) -> Array:
        if self.keeps_all:
            return np.asarray(self._whole @ weights.astype(np.float32))[rows]
        return np.concatenate([self._compute(chunk) @ weights for chunk in _chunks(rows)])

    def of_description(self, text: str) -> sp.csr_array:
        """A row that holds the text's words and meaning, and nothing else."""
        known = {"words": self._words.transform([text])}
        if self.embedded:
            try:
                vector = shared_embedder(self.pool.embed_model).embed([text])
                known["meaning"] = unit_rows(vector - self._centre)
            except QbcError:  # the session's own vectors still serve without the model
                pass
        blank = {name: np.zeros(part.shape) for name, part in self._parts(np.arange(1)).items()}
        return _joined(blank | known)

    @cached_property
    def _whole(self) -> sp.csr_array:
        return self._compute(np.arange(len(self.pool)))

    def _compute(self, rows: Ints) -> sp.csr_array:
        return sp.vstack([_joined(self._parts(chunk)) for chunk in _chunks(rows)], format="csr")

    def _parts(self, rows: Ints) -> dict[str, Any]:
        frame = self.pool.frame(rows)
        parts = self._of_texts(texts_to_embed(frame, self.pool.columns)) if self.has_text else {}
        if self._table:
            views = self._table.transform(frame).matrices
            weight = 0.15 if self.has_text else 1  # beside a text, columns are mostly bookkeeping
            # Nyström's features stand for the kernel, and the steps for an additive model.
            parts["kernel"] = weight * self._likeness(views["blend"]) @ self._whitening
            parts["steps"] = weight * views["steps"]
        if self.embedded:
            parts["meaning"] = unit_rows(self.pool.vectors(rows) - self._centre)
        return parts

    def _of_texts(self, texts: Sequence[str]) -> dict[str, Any]:
        words = self._words.transform(texts)
        lengths = np.log([len(text) + 20 for text in texts]).clip(max=_LENGTHS[-1])
        parts = {
            "words": words,
            "opening": self._opening.transform([text[:_OPENING] for text in texts]),
            "length": unit_rows(np.exp(-4 * (lengths[:, None] - _LENGTHS) ** 2)),
        }
        return parts | {k: v for k, v in self._topics.transform(words).items() if k in _SHARES}

    def _likeness(self, points: Array) -> Array:
        return np.asarray(np.exp(-0.5 * np.sqrt(squared_distances(points, self._landmarks))))


def _chunks(rows: Ints) -> list[Ints]:
    return np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)


def _joined(parts: dict[str, Any]) -> sp.csr_array:
    scaled = [sp.csr_array(part * _SHARES[name] ** 0.5) for name, part in parts.items()]
    return sp.hstack(scaled, format="csr", dtype=np.float32)
