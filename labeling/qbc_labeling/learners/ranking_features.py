"""The one matrix from which a class is ranked. Nothing here reads a label."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from qbc_labeling.encoders.names import Encoder
from qbc_labeling.kinds import giving
from qbc_labeling.learners.base import Pool
from qbc_labeling.learners.pool_features import fitting_rows
from qbc_labeling.model.embedding import Vectors, encode_names, texts_to_embed
from qbc_labeling.model.ngrams import Ngrams
from qbc_labeling.model.space import FrameSpace
from qbc_labeling.model.text_views import NgramViews
from qbc_labeling.model.views import Array, sample_of, squared_distances, unit_rows
from qbc_plugin.arrays import Ints

KEPT_ROWS = 50_000  # a larger pool's features are made afresh for the rows that are asked for
# Each part's squared length in a row. They were chosen on the sets of benchmarks/finding.py.
_SHARES = {
    "words": 0.85,
    "opening": 0.15,
    "topics": 0.02,
    "near topics": 0.015,
    "length": 0.03,
    "meaning": 0.06,
    "pixels": 1.0,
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
        sample = fitting_rows(pool, embedded=embedded)
        frame, prose = pool.frame(sample), giving("ngrams", pool.columns)
        self.has_text, self._table = bool(prose), None
        if prose:
            texts = texts_to_embed(frame, pool.columns)
            self._words = Ngrams("words").fit(texts)
            self._opening = Ngrams("characters", 20_000).fit([text[:_OPENING] for text in texts])
            self._topics = NgramViews(self._words.transform(texts), pooled=len(texts) >= 50)
        tabular = giving("quantity", pool.columns) + giving("levels", pool.columns)
        if others := [column for column in pool.columns if column.name in tabular]:
            self._table = FrameSpace(others, frame, rough=True)
            points = self._table.transform(frame).matrices["blend"]
            self._landmarks = points[sample_of(len(points), _LANDMARKS)]
            values, vectors = np.linalg.eigh(self._likeness(self._landmarks))
            self._whitening = vectors / np.sqrt(np.maximum(values, 1e-3))
        encoded = pool.vectors(sample) if embedded else {}
        self._centres = {key: rows.mean(axis=0) for key, rows in encoded.items()}

    @property
    def keeps_all(self) -> bool:
        if self.embedded and self.pool.at_hand is not None:
            return False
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
            known |= self._of_vectors(encode_names(self.pool.embed_model, [text]))
        any_row = fitting_rows(self.pool, embedded=self.embedded)[:1]
        blank = {name: np.zeros(part.shape) for name, part in self._parts(any_row).items()}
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
            parts |= self._of_vectors(self.pool.vectors(rows))
        return parts

    def _of_vectors(self, vectors: Vectors) -> dict[str, Array]:
        parts = {}
        for name, of_images in (("meaning", False), ("pixels", True)):
            keys = [key for key in self._centres if Encoder.parse(key).of_images == of_images]
            if keys and all(key in vectors for key in keys):
                each = [unit_rows(vectors[key] - self._centres[key]) for key in keys]
                parts[name] = np.hstack(each) / len(each) ** 0.5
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
