"""A session's vectors. Those that it lacks are made when they are asked for, and kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from qbc_labeling.columns import Column
from qbc_labeling.encoders import loading, progress
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.images import UnreadableImageError
from qbc_labeling.ledger.image_folders import check_found
from qbc_labeling.model.embedding import encode_rows, rows_at_once
from qbc_labeling.model.views import Array
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError
from qbc_storage.store import Store

if TYPE_CHECKING:
    import pandas as pd

VECTOR_TYPE = np.dtype("<f2")


class EncoderError(QbcError):
    """One encoder cannot do its work. Others may."""

    encoder: Encoder


class StoredVectors:
    """An encoder's first vectors fix its revision, since they are stored under it."""

    def __init__(
        self, store: Store, columns: Sequence[Column], frame: Callable[[Ints], pd.DataFrame]
    ) -> None:
        self._store, self._columns, self._frame = store, columns, frame
        self._recorded: dict[Encoder, Encoder] = {}
        self._unsaved: dict[Encoder, dict[int, bytes]] = defaultdict(dict)
        self.faults: list[UnreadableImageError] = []  # of the images that were taken for gaps

    def recorded(self, wanted: Encoder) -> Encoder | None:
        """The encoder at the session's revision; None until it has made a vector."""
        if wanted not in self._recorded:
            with self._store.read() as tx:
                stored = map(Encoder.parse, tx.vectors.encoders())
            if found := next(filter(wanted.admits, stored), None):
                self._recorded[wanted] = found
        return self._recorded.get(wanted)

    def rows_with(self, wanted: Encoder) -> list[int]:
        recorded = self.recorded(wanted)
        with self._store.read() as tx:
            return [*(tx.vectors.ids(str(recorded)) if recorded else ()), *self._unsaved[wanted]]

    def of(self, wanted: Encoder, originals: Sequence[int]) -> Array:
        found = dict(self._unsaved[wanted])
        if recorded := self.recorded(wanted):
            with self._store.read() as tx:
                found |= tx.vectors.get(str(recorded), set(originals))
        missing = np.array(sorted(set(originals) - found.keys()))
        for step in progress.in_steps(len(missing), 2 * rows_at_once(wanted)):
            found |= self._make(wanted, missing[step])
        joined = np.frombuffer(b"".join(found[row] for row in originals), dtype=VECTOR_TYPE)
        return joined.reshape(len(originals), -1 if originals else 0).astype(np.float32)

    def _make(self, wanted: Encoder, rows: Ints) -> dict[int, bytes]:
        frame, recorded, faults = (
            self._frame(rows),
            self.recorded(wanted),
            list[UnreadableImageError](),
        )
        with self._store.read() as tx:
            known_files = tx.settings.get("image_digests", {})
        try:
            loaded = loading.load(recorded) if recorded else loading.load_newest(wanted)
            vectors = encode_rows(loaded, frame, self._columns, faults.append)
            if faults:  # if the whole folder is away, none of its images is a gap
                check_found(self._columns, known_files)
        except QbcError as error:
            failure = EncoderError(str(error))
            failure.encoder = wanted
            raise failure from error
        self.faults += faults
        self._recorded[wanted] = loaded.encoder
        made = dict(zip(rows.tolist(), map(bytes, vectors.astype(VECTOR_TYPE)), strict=True))
        if self._store.read_only:
            self._unsaved[wanted] |= made
        else:
            with self._store.write() as tx:
                tx.vectors.put(str(loaded.encoder), made)
        return made
