"""A session's rows as learners read them: parsed features, votes, and embeddings."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbc_labeling.columns import Column
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.learners.stored_vectors import StoredVectors
from qbc_labeling.ledger.freezes import row_copies
from qbc_labeling.model.embedding import Vectors
from qbc_labeling.model.parsing import CellParser
from qbc_labeling.settings import Settings
from qbc_plugin.arrays import Ints
from qbc_storage.store import Store

if TYPE_CHECKING:
    from qbc_labeling.ledger.vote_reader import VoteReader
    from qbc_labeling.model.vote_table import VoteTable
    from qbc_labeling.model.voter import Voters

_KEPT_VOTES = 10_000  # rows


class StoredPool:
    """The rows that a session had when this was made."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.read() as tx:
            self.settings = Settings.load(tx)
            self.copies = row_copies(tx).astype(np.int64)
        self.originals = np.flatnonzero(self.copies)
        self.encoders = self.settings.encoders
        self.at_hand: Ints | None = None
        self.stored = StoredVectors(store, self.columns, self.frame)
        self._votes: tuple[VoteReader, VoteTable | None] | None = None

    @property
    def columns(self) -> Sequence[Column]:
        return self.settings.columns

    @property
    def embed_model(self) -> tuple[str, ...] | None:
        return tuple(map(str, filter(None, map(self.stored.recorded, self.encoders)))) or None

    def __len__(self) -> int:
        return len(self.copies)

    def frame(self, rows: Ints) -> pd.DataFrame:
        ids = np.asarray(rows).tolist()
        with self._store.read() as tx:
            stored = tx.items.get(ids)
        names = [column.name for column in self.columns]
        cells = pd.DataFrame([stored[row].cells for row in ids], columns=names, dtype=object)
        parsed: pd.DataFrame = CellParser(self.columns).transform(cells)
        return parsed

    def vectors(self, rows: Ints) -> Vectors:
        """What each encoder makes of the rows. Raises `EncoderError` if one cannot."""
        ids = np.asarray(rows).tolist()
        with self._store.read() as tx:
            originals = tx.items.originals(ids)
        made = [self.stored.of(each, [originals[row] for row in ids]) for each in self.encoders]
        return dict(zip(self.embed_model or (), made, strict=False))

    def encoded_rows(self) -> NDArray[np.bool_]:
        """For each row, whether every encoder has made its vector."""
        rows = np.arange(len(self))
        each = [np.isin(rows, self.stored.rows_with(encoder)) for encoder in self.encoders]
        return np.asarray(np.all(each, axis=0))

    def changed(self, *, at_hand: Ints | None = None, without: Encoder | None = None) -> Self:
        """A new object, since learners keep a pool's features for as long as it is the same."""
        other = copy.copy(self)
        other.at_hand, other.encoders = at_hand, [e for e in self.encoders if e != without]
        return other

    def votes(self, voters: Voters, rows: Ints) -> VoteTable:
        reader, whole = self._votes_of(voters)
        return self._read_votes(reader, rows) if whole is None else whole.of(rows)

    def voted_rows(self, voters: Voters) -> Ints:
        rows = self._votes_of(voters)[0].saved_rows
        return rows[rows < len(self)]

    def _votes_of(self, voters: Voters) -> tuple[VoteReader, VoteTable | None]:
        from qbc_labeling.ledger.vote_reader import VoteReader

        if self._votes is None or self._votes[0].voters != voters:
            with self._store.read() as tx:
                reader = VoteReader(tx, voters)
            small = len(self) <= _KEPT_VOTES
            self._votes = reader, self._read_votes(reader, np.arange(len(self))) if small else None
        return self._votes

    def _read_votes(self, reader: VoteReader, rows: Ints) -> VoteTable:
        with self._store.read() as tx:
            stored = tx.items.get(ids := np.asarray(rows).tolist())
        return reader.on([stored[row] for row in ids])
