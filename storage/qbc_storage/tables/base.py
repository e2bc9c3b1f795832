"""What the queries of all tables share."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import BindParameter, Connection, Executable, Table, bindparam, func, select

from qbc_storage.schema import states

LABELLED = states.c.class_id.is_not(None) | states.c.tags.is_not(None)
IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_IDS_PER_QUERY = 5_000


class Queries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def _last_id(self, table: Table, default: int = 0) -> int:
        last: int | None = self._connection.scalar(_largest_id(table))
        return default if last is None else last

    def _by_ids(self, query: Executable, ids: Iterable[int]) -> Iterator[Any]:
        """Run a query that has the parameter ``IDS``. NumPy's integers would be bound as blobs."""
        rest = map(int, ids)
        while chunk := list(islice(rest, _IDS_PER_QUERY)):
            yield from self._connection.execute(query, {"ids": chunk}).all()

    def _now(self) -> float:
        """Unix time by the server's clock, on which a team's machines agree."""
        if self._connection.dialect.name == "sqlite":
            return time.time()
        clock = self._connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())")
        return float(clock.scalar_one())


@cache
def _largest_id(table: Table) -> Executable:
    return select(func.max(table.c.id))


def to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
