"""A pool's features, kept from round to round."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qbc_labeling.learners.base import Pool
from qbc_labeling.model.embedding import shared_embedder
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.space import FIT_ROWS, FrameSpace
from qbc_labeling.model.views import Array, Views
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError

CACHED_ROWS = 10_000
_CHUNK_ROWS = 4000


def row_places(size: int) -> Array:
    """A fixed random number for each row. Features are fitted on the rows with the lowest, which
    mostly stay the same when rows are added."""
    return np.random.default_rng(0).random(size)


class PoolFeatures:
    """Views of any rows, from a space fitted on a fixed sample of the pool.

    A small pool is transformed once and whole, and a large one afresh each time. Either way a
    row's views, down to their rounding, do not depend on what was asked before.
    """

    def __init__(self, pool: Pool, *, embedded: bool) -> None:
        self.size = len(pool)
        self.embedded = embedded
        self._pool = pool
        self._names: tuple[Sequence[str], Views] | None = None
        sample = np.sort(np.argsort(row_places(self.size))[:FIT_ROWS])
        with one_thread():  # as in a round: the count of threads changes the rounding
            self.space = FrameSpace(pool.columns, pool.frame(sample), self._vectors(sample))

    def of(self, rows: Ints) -> Views:
        return (
            self._whole[rows.astype(np.intp)] if self.size <= CACHED_ROWS else self._compute(rows)
        )

    def of_names(self, texts: Sequence[str]) -> Views:
        """The text views of class names."""
        texts = [text.replace("_", " ") for text in texts]
        if self._names is None or self._names[0] != texts:
            self._names = texts, self.space.transform_texts(texts, self._embed(texts))
        return self._names[1]

    @cached_property
    def _whole(self) -> Views:
        return self._compute(np.arange(self.size))

    def _compute(self, rows: Ints) -> Views:
        chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
        with one_thread():
            parts = [self.space.transform(self._pool.frame(c), self._vectors(c)) for c in chunks]
        return Views.stack(parts)

    def _vectors(self, rows: Ints) -> Array | None:
        return self._pool.vectors(rows) if self.embedded else None

    def _embed(self, texts: Sequence[str]) -> Array | None:
        if not (self.embedded and self._pool.embed_model):
            return None
        try:
            return shared_embedder(self._pool.embed_model).embed(texts)
        except QbcError:  # the session's own vectors still serve where the model cannot be had
            return None
