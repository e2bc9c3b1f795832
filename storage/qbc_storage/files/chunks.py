"""A batch of rows as an import reads it: mostly whole, as JSON, and seldom cell by cell."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import orjson


class Chunk:
    def __init__(self, rows: list[list[Any]]) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def every(self, step: int, start: int) -> list[list[Any]]:
        return self.rows[start::step]

    def column(self, position: int) -> list[Any]:
        return [row[position] for row in self.rows]

    @cached_property
    def encoded(self) -> list[str]:
        """Each row as a JSON array."""
        return _encoded(self.rows)

    def encoded_part(self, positions: Sequence[int]) -> list[str]:
        """The same of some columns, which must be in order."""
        if len(positions) == len(self.rows[0]):
            return self.encoded
        first = positions[0]
        part = itemgetter(*positions) if positions[1:] else itemgetter(slice(first, first + 1))
        return _encoded(map(part, self.rows))


class PlainChunk(Chunk):
    """Lines with ``width`` cells each, and no quoting or backslash.

    They become JSON by replacing their delimiters, in a third of the time that making a string
    of every cell would take.
    """

    def __init__(self, lines: list[str], delimiter: str, width: int) -> None:
        self.lines, self._delimiter, self._width = lines, delimiter, width

    @cached_property
    def rows(self) -> list[list[Any]]:  # type: ignore[override]
        return self.every(1, 0)

    def __len__(self) -> int:
        return len(self.lines)

    def every(self, step: int, start: int) -> list[list[Any]]:
        return [line.split(self._delimiter) for line in self.lines[start::step]]

    def column(self, position: int) -> list[Any]:
        if position == 0:
            return [line.partition(self._delimiter)[0] for line in self.lines]
        if position == self._width - 1:
            return [line.rpartition(self._delimiter)[2] for line in self.lines]
        return super().column(position)

    @cached_property
    def encoded(self) -> list[str]:
        return self._as_json(self.lines)

    def encoded_part(self, positions: Sequence[int]) -> list[str]:
        before, after = positions[0], self._width - 1 - positions[-1]
        if before + len(positions) + after < self._width:
            return super().encoded_part(positions)
        if not before and not after:
            return self.encoded
        mark = self._delimiter
        return self._as_json(
            [ln.split(mark, before)[-1].rsplit(mark, after)[0] for ln in self.lines]
        )

    def _as_json(self, lines: list[str]) -> list[str]:
        arrays = b"[" + b"]\n[".join(map(orjson.dumps, lines)) + b"]"
        return arrays.replace(orjson.dumps(self._delimiter)[1:-1], b'","').decode().split("\n")


def _encoded(values: Iterable[Any]) -> list[str]:
    return [*map(bytes.decode, map(orjson.dumps, values))]
