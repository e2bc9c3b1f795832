"""A pool's features, kept from round to round."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qbc_labeling.learners.base import Pool
from qbc_labeling.model.embedding import Vectors, encode_names
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.space import FIT_ROWS, FrameSpace
from qbc_labeling.model.views import Array, Views
from qbc_plugin.arrays import Ints

CACHED_ROWS = 10_000
_CHUNK_ROWS = 4000


def row_places(size: int) -> Array:
    """A fixed random number for each row. Features are fitted on the rows with the lowest, which
    mostly stay the same when rows are added."""
    return np.random.default_rng(0).random(size)


def fitting_rows(pool: Pool, *, embedded: bool) -> Ints:
    rows = pool.at_hand if embedded else None
    return np.sort((np.argsort(row_places(len(pool))) if rows is None else rows)[:FIT_ROWS])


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
        self._keeps_all = self.size <= CACHED_ROWS and not (embedded and pool.at_hand is not None)
        sample = fitting_rows(pool, embedded=embedded)
        with one_thread():  # as in a round: the count of threads changes the rounding
            self.space = FrameSpace(pool.columns, pool.frame(sample), self._vectors(sample))

    def of(self, rows: Ints) -> Views:
        return self._whole[rows.astype(np.intp)] if self._keeps_all else self._compute(rows)

    def of_names(self, texts: Sequence[str]) -> Views:
        """The text views of class names."""
        texts = [text.replace("_", " ") for text in texts]
        if self._names is None or self._names[0] != texts:
            vectors = encode_names(self._pool.embed_model, texts) if self.embedded else None
            self._names = texts, self.space.transform_texts(texts, vectors)
        return self._names[1]

    @cached_property
    def _whole(self) -> Views:
        return self._compute(np.arange(self.size))

    def _compute(self, rows: Ints) -> Views:
        chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
        with one_thread():
            parts = [self.space.transform(self._pool.frame(c), self._vectors(c)) for c in chunks]
        return Views.stack(parts)

    def _vectors(self, rows: Ints) -> Vectors | None:
        return self._pool.vectors(rows) if self.embedded else None
