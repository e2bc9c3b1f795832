"""Rows that are a session's own but for what a spreadsheet rewrites when it saves them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Any

import orjson

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_storage.files import Row

ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+")
# Windows reads the five bytes that its code page leaves undefined as Latin-1 does.
_AS_LATIN_1 = {ord(c): n for n in range(128, 160) for c in bytes([n]).decode("cp1252", "ignore")}


class Lookalikes:
    """Compares the outlines of new rows with those of stored ones, in some of their columns."""

    def __init__(self, columns: Sequence[tuple[int, Column]]) -> None:
        self._outlines_of = [(n, remembering(partial(_cell_outline, c))) for n, c in columns]
        self._stored: list[bytes] = []
        self._blotted: dict[int, bytes] = {}  # as saved in an encoding that lacks their alphabet
        self._new: dict[bytes, list[int]] = defaultdict(list)

    def see_stored(self, row: Row) -> None:
        cells = self._outline(row)
        if not orjson.dumps(cells).isascii():
            blotted = [
                c.encode("ascii", "replace").decode() if type(c) is str else c for c in cells
            ]
            self._blotted[len(self._stored)] = digest(blotted)
        self._stored.append(digest(cells))

    def see_new(self, row: Row, place: int) -> None:
        self._new[digest(self._outline(row))].append(place)

    def places(self, matched: Sequence[int]) -> set[int]:
        """Of the new rows that look like a stored row which nothing has ``matched``."""
        found = set()
        waiting = {outline: iter(places) for outline, places in self._new.items()}
        for number, outline in enumerate(self._stored):
            twins = waiting.get(outline) or waiting.get(self._blotted.get(number, b""))
            if twins and not matched[number] and (place := next(twins, None)) is not None:
                found.add(place)
        return found

    def _outline(self, row: Row) -> list[str | float]:
        return [outline(row[n]) for n, outline in self._outlines_of]


def digest(cells: Any) -> bytes:
    """Stands for the cells in 16 bytes, so that millions of rows can be told apart in memory."""
    return blake2b(orjson.dumps(cells), digest_size=16).digest()


def remembering(work_out: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Most cells of a table repeat."""
    remembered = lru_cache(256)(work_out)
    return lambda cell: remembered(cell) if type(cell) is str else work_out(cell)


def _cell_outline(column: Column, cell: Any) -> str | float:
    kind = KINDS[column.kind]
    if isinstance(cell, str) and not cell.isascii():
        with suppress(UnicodeError):  # UTF-8 that was opened as Windows-1252, and saved so
            cell = cell.translate(_AS_LATIN_1).encode("latin-1").decode()
    key = kind.key(cell, column)
    if isinstance(key, str) or kind.survives_spreadsheets:
        return _outline(key)
    return key // 60  # a time is saved without its seconds


def _outline(key: str | float) -> str | float:
    """What is left of a cell once a spreadsheet has rounded its digits and lost its accents."""
    if not isinstance(key, str):
        return f"{key:.5e}" if abs(key) >= 1e11 else key
    if ROUNDED.fullmatch(key.upper()) or (key.isascii() and key.isdigit()):
        return _outline(float(key.replace(",", ".")))
    plain = key.encode("ascii", "ignore").decode().replace("?", "")
    return plain if 2 * len(plain) > len(key) else key
