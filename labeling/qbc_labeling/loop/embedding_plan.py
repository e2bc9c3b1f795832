"""Which rows get their embeddings first, and when there are enough to learn from."""

import numpy as np

from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_features import row_places
from qbc_labeling.model.embedding import rows_at_once
from qbc_plugin.arrays import Ints
from qbc_storage.store import Store

# A large pool is embedded in part: rounds sample it anyway, and each vector takes about 1 kB.
MOST_EMBEDDED = 50_000
_QUEUED = 40
_ROWS_PER_LABEL = 4  # in a smaller sample, the hard items would soon be used up


class EmbeddingPlan:
    """First the labelled items and those about to be asked. Then the others in a random order, so
    that whatever is done is a fair sample of the pool.

    Rounds may start on a sample of ``fewest`` rows, which doubles until it has all ``needed``.
    """

    def __init__(self, store: Store, pool: StoredPool, needed: int, fewest: int) -> None:
        self._pool = pool
        # The rows on which features are fitted come first.
        places = row_places(len(pool))[pool.originals]
        self._order = pool.originals[np.argsort(places)][:MOST_EMBEDDED]
        self._have = pool.encoded_rows()
        with store.read() as tx:
            labelled = {state.original for state in tx.states.labelled()}
            queued = [ask.item_id for ask in tx.queue.all()[:_QUEUED]]
        urgent = np.array([*sorted(labelled), *queued], np.int64)
        self._urgent = urgent[urgent < len(pool)]
        self.needed = min(needed, len(self._order))
        self._fewest = max(fewest, _ROWS_PER_LABEL * len(labelled))
        self._awaited = np.union1d(self._urgent, self._order[: self.needed])

    @property
    def progress(self) -> tuple[int, int]:
        """How many rows are done, of those that it takes to be `ready`."""
        return int(self._have[self._awaited].sum()), len(self._awaited)

    @property
    def ready(self) -> bool:
        return bool(self._have[self._awaited].all())

    @property
    def finished(self) -> bool:
        return self.ready and self._done == len(self._order)

    @property
    def usable(self) -> int:
        """The size of the sample that a round can use now; 0 while there is none."""
        if self.ready:
            return self.needed
        doublings = (self._done // self._fewest).bit_length() - 1
        return 0 if doublings < 0 or len(self._missing(self._urgent)) else self._fewest << doublings

    def rows(self, *, needed_only: bool = False) -> Ints:
        return self._order[: self._done if self.ready and not needed_only else self.usable]

    def advance(self) -> None:
        """Embed a few more rows: few enough that a round that falls due need not wait long."""
        missing = np.concatenate([self._missing(self._urgent), self._missing(self._order)])
        rows = np.unique(missing[: min(map(rows_at_once, self._pool.encoders))])
        self._pool.vectors(rows)
        self._have[rows] = True

    @property
    def _done(self) -> int:
        have = self._have[self._order]
        return len(have) if have.all() else int(have.argmin())

    def _missing(self, rows: Ints) -> Ints:
        return rows[~self._have[rows]]
