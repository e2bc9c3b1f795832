"""Which rows get their embeddings first, and when there are enough to learn from."""

import numpy as np

from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_features import row_places
from qbc_plugin.arrays import Ints
from qbc_storage.store import Store

# A large pool is embedded in part: rounds sample it anyway, and each vector takes about 1 kB.
MOST_EMBEDDED = 50_000
_CHUNK = 32


class EmbeddingPlan:
    """The originals in a random order, so that whatever is done is a fair sample of the pool."""

    def __init__(self, store: Store, pool: StoredPool, needed: int) -> None:
        self._pool = pool
        # The rows on which features are fitted come first.
        places = row_places(len(pool))[pool.originals]
        self._order = pool.originals[np.argsort(places)][:MOST_EMBEDDED]
        with store.read() as tx:
            self._have = np.isin(
                self._order, np.array(tx.vectors.ids(pool.embed_model or ""), dtype=np.int64)
            )
        self.needed = min(needed, len(self._order))

    @property
    def done(self) -> int:
        return len(self._have) if self._have.all() else int(self._have.argmin())

    @property
    def ready(self) -> bool:
        return self.done >= self.needed

    @property
    def finished(self) -> bool:
        return bool(self._have.all())

    def rows(self, *, needed_only: bool = False) -> Ints:
        return self._order[: self.needed if needed_only else self.done]

    def advance(self) -> None:
        """Embed a few more rows: few enough that a round that falls due need not wait long."""
        places = np.flatnonzero(~self._have)[:_CHUNK]
        self._pool.vectors(self._order[places])
        self._have[places] = True
