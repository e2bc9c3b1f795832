"""A batch of rows as an import reads it: by column, and as JSON."""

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


def _encoded(values: Iterable[Any]) -> list[str]:
    return [*map(bytes.decode, map(orjson.dumps, values))]
