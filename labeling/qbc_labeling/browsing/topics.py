"""A session's topics: groups of like rows, for someone who does not know the classes yet."""

from dataclasses import dataclass, field

import numpy as np

from qbc_labeling.browsing.grouping import Progress, coordinates, divide
from qbc_labeling.browsing.telling import telling_columns, telling_words, words_of
from qbc_labeling.kinds import giving, need_vectors
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_features import PoolFeatures, row_places
from qbc_labeling.ledger.classes import MAX_CLASSES
from qbc_labeling.ledger.items import Item, make_items
from qbc_labeling.model.embedding import rows_at_once
from qbc_labeling.model.space import FIT_ROWS
from qbc_labeling.model.views import sample_of
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask
from qbc_storage.store import Store

# Of more distinct rows, a random so many are grouped: the rest would only add to the wait.
MOST_ROWS, MOST_EMBEDDED_ROWS = 100_000, 20_000
_DESCRIBED_ROWS = 500
_EXAMPLES, _CANDIDATES = 5, 60
_IMAGES_AWAITED = 1000  # they are slow to encode, so more are grouped only if they are done


@dataclass(frozen=True, eq=False)
class Topic:
    """A group of like rows."""

    size: int  # copies included
    words: tuple[str, ...]  # the most telling first
    columns: dict[str, str]  # name → how the group differs in it, such as "high (52)"
    examples: tuple[Item, ...]  # the most typical first
    rows: tuple[int, ...] = field(repr=False)  # positions in the source, copies included
    likeness: str = "(mixed)"  # what is said where no word or column sets it apart

    @property
    def summary(self) -> str:
        columns = [f"{name} {how}" for name, how in self.columns.items()]
        return "; ".join(filter(None, map(", ".join, (self.words, columns)))) or self.likeness


class TopicFinder:
    """Finds, splits and merges topics, and saves nothing but embeddings."""

    def __init__(self, store: Store, annotator: str) -> None:
        self._store, self._annotator = store, annotator
        self.notices: list[str] = []

    def find(self, count: int | None = None, progress: Progress = lambda _: None) -> list[Topic]:
        """The largest first. This comes before any split or merge."""
        if count is not None and not 1 <= count <= MAX_CLASSES:
            raise QbcError(f"There can be 1 to {MAX_CLASSES:,} groups, not {count:,}; try 10.")
        pool = self._pool = StoredPool(self._store)
        self.notices = []
        # In the order in which rounds embed them, so that the two share the work.
        order = pool.originals[np.argsort(row_places(len(pool))[pool.originals])]
        sample = self._embed(order[:MOST_EMBEDDED_ROWS], progress)
        rows = np.sort(order[:MOST_ROWS] if sample is None else sample)
        if sample is not None and len(sample) < min(len(order), MOST_EMBEDDED_ROWS):
            pool = self._pool = pool.changed(at_hand=sample)
        if len(rows) < len(order):
            self.notices.append(
                f"The groups hold a random {pool.copies[rows].sum():,} of the {len(pool):,} rows."
            )
        progress(0)
        self._features = PoolFeatures(pool, embedded=sample is not None)
        self._original = np.arange(len(pool))
        with self._store.read() as tx:
            copies = tx.items.originals(np.flatnonzero(pool.copies == 0).tolist())
        self._original[list(copies)] = list(copies.values())
        self._background = rows[sample_of(len(rows), FIT_ROWS)]
        self._frame = pool.frame(self._background)
        self._words = words_of(self._frame, pool.columns)
        return self._divide(rows, count, progress)

    def split(self, topic: Topic, progress: Progress = lambda _: None) -> list[Topic]:
        halves = self._divide(self._originals(topic), 2, progress)
        if len(halves) < 2:
            raise QbcError("The rows of this group are all alike, so it cannot be split.")
        return halves

    def merge(self, *topics: Topic) -> Topic:
        return self._describe(self._originals(*topics))

    def _originals(self, *topics: Topic) -> Ints:
        return np.unique(self._original[np.concatenate([topic.rows for topic in topics])])

    def _embed(self, rows: Ints, progress: Progress) -> Ints | None:
        """The first of the ``rows`` that now have vectors; None where none are to be had."""
        pool = self._pool
        if not pool.encoders:
            return None
        done = pool.encoded_rows()[rows]
        if giving("pixels", pool.columns) and not done.all():
            rows = rows[: max(_IMAGES_AWAITED, int(done.argmin()))]
        # From the far end, to meet the rounds halfway.
        missing, step = rows[~done[: len(rows)]][::-1], min(map(rows_at_once, pool.encoders))
        try:
            for start in range(0, len(missing), step):
                progress(start / len(missing))
                pool.vectors(missing[start : start + step])
        except QbcError as error:
            if need_vectors(pool.columns):
                raise
            self.notices.append(f"{error} Going on without embeddings.")
            return None
        return rows

    def _divide(self, rows: Ints, count: int | None, progress: Progress) -> list[Topic]:
        groups, topics = divide(self._features, rows, count, progress), []
        for group in np.unique(groups):
            progress(1)
            topics.append(self._describe(rows[groups == group]))
        return sorted(topics, key=lambda topic: (-topic.size, topic.rows[0]))

    def _describe(self, originals: Ints) -> Topic:
        columns, sample = self._pool.columns, originals[sample_of(len(originals), _DESCRIBED_ROWS)]
        frame = self._pool.frame(sample)
        others = np.flatnonzero(~np.isin(self._background, originals))
        rows = np.flatnonzero(np.isin(self._original, originals))
        return Topic(
            size=len(rows),
            words=telling_words(words_of(frame, columns), [self._words[i] for i in others]),
            columns=telling_columns(frame, self._frame.iloc[others], columns),
            examples=self._examples(sample[sample_of(len(sample), _CANDIDATES)]),
            rows=tuple(rows.tolist()),
            likeness="images that look alike" if giving("pixels", columns) else Topic.likeness,
        )

    def _examples(self, rows: Ints) -> tuple[Item, ...]:
        """From all over the more typical half, since the most typical rows repeat each other."""
        points = coordinates(self._features, self._features.of(rows))
        distances = points.power(2).sum(axis=1) - 2 * (points @ points.mean(axis=0))
        asks = [Ask(row, "manual") for row in rows[np.argsort(distances, kind="stable")].tolist()]
        with self._store.read() as tx:
            items = make_items(tx, asks, self._pool.settings, self._annotator)
        # A group's class would sway the answer to a random draw.
        items = [item for item in items if not item.blind]
        return tuple(items[:: max(1, len(items) // (2 * _EXAMPLES))][:_EXAMPLES])
