"""A session's rows as learners read them: parsed features, votes, and embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qbc_labeling.columns import Column
from qbc_labeling.ledger.freezes import row_copies
from qbc_labeling.model.embedding import shared_embedder, texts_to_embed
from qbc_labeling.model.parsing import CellParser
from qbc_labeling.settings import Settings
from qbc_plugin.arrays import Floats, Ints
from qbc_storage.store import Store

if TYPE_CHECKING:
    from qbc_labeling.ledger.vote_reader import VoteReader
    from qbc_labeling.model.vote_table import VoteTable
    from qbc_labeling.model.voter import Voters

_KEPT_VOTES = 10_000  # rows
_VECTOR_TYPE = np.dtype("<f2")
_TEXTS_PER_COMMIT = 256


class StoredPool:
    """The rows that a session had when this was made."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.read() as tx:
            self.settings = Settings.load(tx)
            self.copies = row_copies(tx).astype(np.int64)
        self.originals = np.flatnonzero(self.copies)
        self._unsaved: dict[int, bytes] = {}
        self._votes: tuple[VoteReader, VoteTable | None] | None = None

    @property
    def columns(self) -> Sequence[Column]:
        return self.settings.columns

    @property
    def embed_model(self) -> str | None:
        return self.settings.embed_model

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

    def vectors(self, rows: Ints) -> Floats:
        """Each row's embedding. Those that the session lacks are computed, and kept."""
        ids = np.asarray(rows).tolist()
        with self._store.read() as tx:
            originals = tx.items.originals(ids)
            found = self._unsaved | tx.vectors.get(self.embed_model or "", set(originals.values()))
        missing = sorted(set(originals.values()) - found.keys())
        for start in range(0, len(missing), _TEXTS_PER_COMMIT):
            found |= self._embed(missing[start : start + _TEXTS_PER_COMMIT])
        joined = np.frombuffer(b"".join(found[originals[row]] for row in ids), dtype=_VECTOR_TYPE)
        return joined.reshape(len(ids), -1 if ids else 0).astype(np.float32)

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

    def _embed(self, rows: list[int]) -> dict[int, bytes]:
        assert self.embed_model is not None
        texts = texts_to_embed(self.frame(np.array(rows)), self.columns)
        vectors = shared_embedder(self.embed_model).embed(texts)
        made = {r: v.astype(_VECTOR_TYPE).tobytes() for r, v in zip(rows, vectors, strict=True)}
        if self._store.read_only:
            self._unsaved |= made
        else:
            with self._store.write() as tx:
                tx.vectors.put(self.embed_model, made)
        return made
