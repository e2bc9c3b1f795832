"""Telling which rows of a file a session already holds, by id or by content."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Any

import orjson

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_name
from qbc_storage.files import Row
from qbc_storage.store import Transaction

_PAGE = 5_000
_ID = b"id "
_ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+")
# Columns that number the rows of one file, and say nothing about a row of another.
_ROW_NUMBER = re.compile(r"(?i)column_1|unnamed: 0|index|row|__index_level_0__")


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
        self._outlines: list[bytes] = []  # of the stored rows, then of the new ones
        self._id_widths: set[int] = set()  # of ids with leading zeros
        features = [(n, c) for n, c in enumerate(columns) if c.role == "feature"]
        self._keys_of = [
            (n, _remembering(partial(KINDS[c.kind].key, column=c))) for n, c in features
        ]
        self._outlines_of = [
            (n, _remembering(partial(_cell_outline, c)))
            for n, c in features
            if KINDS[c.kind].survives_spreadsheets
        ]
        self._complete = all(column.name in present for _, column in features)
        self._shown = [
            position
            for position, column in enumerate(columns)
            if column.role in ("id", "show")
            and column.name in present
            and not _ROW_NUMBER.fullmatch(column.name)
        ]
        self._id = next((n for n, column in enumerate(columns) if column.name == id_name), None)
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

    def match(self, row: Row) -> tuple[int | None, int | None]:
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
        self._keep_outline(row)
        return self.count - 1, self._originals.setdefault(key, self.count - 1)

    def lookalikes(self) -> int:
        """How many new rows are unmatched old ones, but for what a spreadsheet rewrites."""
        stored = zip(self._outlines, self._used, strict=False)
        unmatched = Counter(outline for outline, used in stored if not used)
        return (unmatched & Counter(self._outlines[len(self._used) :])).total()

    @property
    def unmatched(self) -> int:
        """How many of the stored rows the file has not had so far."""
        return self._used.count(0)

    def _keep_outline(self, row: Row, *, stored: bool = False) -> None:
        """With ids, only a row whose id a spreadsheet has rounded can be an old one."""
        if self._resaved and (
            stored or self._id is None or _ROUNDED.fullmatch(as_name(row[self._id]))
        ):
            self._outlines.append(_digest([outline(row[n]) for n, outline in self._outlines_of]))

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
        self._keep_outline(row, stored=True)
        if identity.startswith(_ID + b"0"):
            self._id_widths.add(len(identity) - len(_ID))
        known = self._rows.setdefault(identity, number)
        if isinstance(known, list):
            known.append(number)
        elif known != number:
            self._rows[identity] = [known, number]

    def _key(self, row: Row) -> bytes:
        return _digest([key(row[n]) for n, key in self._keys_of])

    def _identity(self, row: Row, key: bytes) -> bytes:
        if self._id is not None and (name := as_name(row[self._id])):
            return _ID + name.encode()
        return key + _digest([as_name(row[n]) for n in self._shown]) if self._shown else key


def _digest(cells: Any) -> bytes:
    """Stands for the cells in 16 bytes, so that millions of rows can be told apart in memory."""
    return blake2b(orjson.dumps(cells), digest_size=16).digest()


def _remembering(work_out: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Most cells of a table repeat."""
    remembered = lru_cache(256)(work_out)
    return lambda cell: remembered(cell) if type(cell) is str else work_out(cell)


def _cell_outline(column: Column, cell: Any) -> str | float:
    return _outline(KINDS[column.kind].key(cell, column))


def _outline(key: str | float) -> str | float:
    """What is left of a cell once a spreadsheet has rounded its digits and lost its accents."""
    if not isinstance(key, str):
        return f"{key:.5e}" if abs(key) >= 1e11 else key
    if _ROUNDED.fullmatch(key.upper()) or (key.isascii() and key.isdigit()):
        return _outline(float(key.replace(",", ".")))
    plain = key.encode("ascii", "ignore").decode().replace("?", "")
    return plain if 2 * len(plain) > len(key) else key
