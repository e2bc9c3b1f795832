"""Telling which rows of a file a session already holds, by id or by content."""

import re
from collections.abc import Sequence
from functools import partial

from qbc_labeling.columns import Column
from qbc_labeling.intake.lookalikes import ROUNDED, Lookalikes, digest, remembering
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_name
from qbc_storage.files import Row
from qbc_storage.store import Transaction

_PAGE = 5_000
_ID = b"id "
# Columns that number the rows of one file, and say nothing about a row of another.
_ROW_NUMBER = re.compile(r"(?i)column_1|unnamed: 0|index|row|x|\.\.\.1|__index_level_0__")


def _names_files(column: Column) -> bool:
    """Identical files are copies, but only their names tell which row is which."""
    return column.role == "feature" and KINDS[column.kind].names_files


class RowMatcher:
    """Rows are given in the order of the session's columns.

    A stored row is matched once, so a file with a third copy of a row adds that copy, and adding
    a file twice adds nothing.
    """

    def __init__(
        self,
        tx: Transaction,
        columns: Sequence[Column],
        present: set[str],
        id_name: str | None,
        *,
        resaved: bool,
    ) -> None:
        """``resaved``: the file may be the session's own rows, as a spreadsheet saves them."""
        self._resaved = resaved
        self._id_widths: set[int] = set()  # of ids with leading zeros
        features = [(n, c) for n, c in enumerate(columns) if c.role == "feature"]
        self._keys_of = [
            (n, remembering(partial(KINDS[c.kind].key, column=c))) for n, c in features
        ]
        self._complete = all(column.name in present for _, column in features)
        self._shown = [
            position
            for position, column in enumerate(columns)
            if (column.role in ("id", "show") or _names_files(column))
            and column.name in present
            and not _ROW_NUMBER.fullmatch(column.name)
        ]
        self._id = next((n for n, column in enumerate(columns) if column.name == id_name), None)
        self._loosely = Lookalikes(
            [(n, c) for n, c in features if KINDS[c.kind].survives_spreadsheets]
        )
        self._closely = Lookalikes([*features, *((n, columns[n]) for n in self._shown)])
        self._originals: dict[bytes, int] = {}
        self._keys: list[bytes] = []  # each stored row's features
        self._rows: dict[bytes, int | list[int]] = {}  # by identity; a list only if several
        self.count = tx.items.count()
        for start in range(0, self.count, _PAGE):
            for item in tx.items.page(start, _PAGE):
                self._index(item.id, item.original, item.cells)
        self._used = bytearray(self.count)
        self._next: dict[bytes, int] = {}  # within each list, where the unused rows begin
        self.edited = self.unknown = self.ambiguous = 0

    def match(self, row: Row, place: int) -> tuple[int | None, int | None]:
        """(The stored row, None); for a new row (its number, its original); else (None, None)."""
        key = self._key(row) if self._complete else b""
        identity = self._identity(row, key)
        if identity not in self._rows and (self._resaved or not self._complete):
            identity = self._padded(identity)
        found = self._rows.get(identity, [])
        if isinstance(found, int):
            stored = None if self._used[found] and self._complete else found
        elif found and not self._complete:
            self.ambiguous += 1
            return None, None
        else:
            stored = self._first_unused(identity, found, key)
        if stored is not None:
            self._used[stored] = True
            self.edited += self._complete and self._keys[stored] != key
            return stored, None
        if not self._complete:
            self.unknown += 1
            return None, None
        self.count += 1
        self._closely.see_new(row, place)
        # With ids, only a row whose id a spreadsheet has rounded can be an old one.
        if self._resaved and (self._id is None or ROUNDED.fullmatch(as_name(row[self._id]))):
            self._loosely.see_new(row, place)
        return self.count - 1, self._originals.setdefault(key, self.count - 1)

    def lookalikes(self) -> int:
        """How many new rows are unmatched old ones, if their dates and ids do not count."""
        return len(self._loosely.places(self._used))

    def garbled(self) -> set[int]:
        """The places of new rows that are unmatched old ones but for accents, digits or seconds.

        Only in a file that mostly repeats the session: elsewhere Möller is not Müller.
        """
        places, known = self._closely.places(self._used), self._used.count(1)
        rows = min(len(self._used), known + self.count - len(self._used))
        return places if known + len(places) > max(1, rows / 2) else set()

    @property
    def unmatched(self) -> int:
        """How many of the stored rows the file has not had so far."""
        return self._used.count(0)

    def _padded(self, identity: bytes) -> bytes:
        """The stored id 007 for a 7."""
        digits = identity.removeprefix(_ID)
        padded = (_ID + digits.zfill(width) for width in self._id_widths if digits.isdigit())
        return next((other for other in padded if other in self._rows), identity)

    def _first_unused(self, identity: bytes, rows: list[int], key: bytes) -> int | None:
        if not rows:
            return None
        start = self._next.get(identity, 0)
        while start < len(rows) and self._used[rows[start]]:
            start += 1
        self._next[identity] = start
        rest = (rows[place] for place in range(start, len(rows)))
        return next((row for row in rest if not self._used[row] and self._keys[row] == key), None)

    def _index(self, number: int, original: int, row: Row) -> None:
        key = self._key(row) if self._complete else b""
        self._keys.append(key)
        self._originals.setdefault(key, original)
        identity = self._identity(row, key)
        if self._complete:
            self._closely.see_stored(row)
        if self._resaved:
            self._loosely.see_stored(row)
        if identity.startswith(_ID + b"0"):
            self._id_widths.add(len(identity) - len(_ID))
        known = self._rows.setdefault(identity, number)
        if isinstance(known, list):
            known.append(number)
        elif known != number:
            self._rows[identity] = [known, number]

    def _key(self, row: Row) -> bytes:
        return digest([key(row[n]) for n, key in self._keys_of])

    def _identity(self, row: Row, key: bytes) -> bytes:
        if self._id is not None and (name := as_name(row[self._id])):
            return _ID + name.encode()
        return key + digest([as_name(row[n]) for n in self._shown]) if self._shown else key
