"""A transaction on PostgreSQL in few round trips, since the server may be far away.

Changes wait, and travel with the next query or with the commit. Asking for one of the usual queries
fetches them all, in one statement. Their rows are kept until this transaction changes a table that
they came from: nobody else can, as a writer holds the lock and a reader has a snapshot.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from psycopg import ClientCursor
from sqlalchemy import Connection, Float, Table, literal_column, select
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.dml import UpdateBase
from sqlalchemy.sql.visitors import iterate

from qbc_storage.link import USUAL, Link, Query, Rows

Statement: TypeAlias = "Query | UpdateBase"

_DIALECT = PGDialect_psycopg(paramstyle="pyformat")  # type: ignore[no-untyped-call]
_MOST_WAITING = 500  # more rows than these go quicker by the driver's own way
_NO_SUCH_TABLE = "42P01"
# The session's identity is a number that another session under the same name does not share.
_IDENTITY_AND_CLOCK: Query = select(
    literal_column("to_regclass('qbc_version')::oid::bigint").label("identity"),
    literal_column("extract(epoch FROM clock_timestamp())").label("clock"),
)


class ServerLink(Link):
    """``begin`` is sent with the first query. ``check`` then gets the session's identity."""

    def __init__(
        self, connection: Connection, begin: str, check: Callable[[int | None], None]
    ) -> None:
        super().__init__(connection)
        self._begin, self._check = begin, check
        self._clock_ahead: float | None = None  # of time.monotonic, once the transaction has begun
        self._waiting: list[tuple[set[Table], list[str]]] = []
        self._known: dict[tuple[Query, int | None], Rows] = {}

    def rows(self, query: Query, **values: Any) -> Rows:
        ids = values.get("ids", [None])
        if query not in USUAL or len(ids) > 1:
            return self._send(self._sql(query, {"now": self.now(), **values}))
        if "now" in USUAL[query]:
            self.now()
        if (query, ids[0]) not in self._known:
            self._fetch_usual(ids[0])
        return self._known[query, ids[0]]

    def change(self, statement: UpdateBase, rows: Sequence[Mapping[str, Any]] = ({},)) -> None:
        if len(rows) > _MOST_WAITING:
            self.direct().execute(statement, rows)
            return
        self.now()  # no change is sent before the identity is checked
        tables = _tables(statement)
        for values in rows:
            self._known = {k: v for k, v in self._known.items() if tables.isdisjoint(_tables(k[0]))}
            # The parts of one statement do not see each other's work, so they share no table.
            if not self._waiting or tables & self._waiting[-1][0]:
                self._waiting.append((set(), []))
            self._waiting[-1][0].update(tables)
            self._waiting[-1][1].append(self._sql(statement, values))

    def now(self) -> float:
        if self._clock_ahead is None:
            self._start([])
        assert self._clock_ahead is not None
        return time.monotonic() + self._clock_ahead

    def direct(self) -> Connection:
        self.now()
        if self._waiting:
            self._send()
        self._known = {}
        return self._connection

    def commit(self) -> None:
        self.now()
        self._send("COMMIT")

    def _fetch_usual(self, row: int | None) -> None:
        values: dict[str, Any] = {} if row is None else {"ids": [row]}
        if self._clock_ahead is not None:
            values["now"] = self.now()
        keys = [(q, row if "ids" in n else None) for q, n in USUAL.items() if n <= values.keys()]
        keys = [key for key in keys if key not in self._known]
        fetch = self._start if self._clock_ahead is None else self._fetch
        results = fetch([(query, values) for query, _ in keys])
        self._known.update(zip(keys, results, strict=True))

    def _start(self, queries: Sequence[tuple[Query, dict[str, Any]]]) -> list[Rows]:
        """Begin, once more if the pooled connection has died. Nothing has been changed yet."""
        queries = [(_IDENTITY_AND_CLOCK, {}), *queries]
        try:
            here, *results = self._fetch(queries, self._begin)
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == _NO_SUCH_TABLE:
                self._check(None)
            if not error.connection_invalidated:
                raise
            self._connection.rollback()
            here, *results = self._fetch(queries, self._begin)
        ((identity, clock),) = here
        self._check(identity)
        self._clock_ahead = clock - time.monotonic()
        return results

    def _fetch(self, queries: Sequence[tuple[Query, dict[str, Any]]], *first: str) -> list[Rows]:
        parts = (f"(SELECT json_agg(found) FROM ({self._sql(*q)}) found)" for q in queries)
        (results,) = self._send(*first, f"SELECT {', '.join(parts)}")
        return [_typed(q, found or []) for (q, _), found in zip(queries, results, strict=True)]

    def _send(self, *statements: str) -> Rows:
        """One round trip: the waiting changes, and then these. Returns the last one's rows."""
        changes, self._waiting = [_as_one(parts) for _, parts in self._waiting], []
        result = self._connection.exec_driver_sql(
            ";\n".join([*changes, *statements]), execution_options={"no_parameters": True}
        )
        return result.all() if result.returns_rows else []

    def _sql(self, statement: Statement, values: Mapping[str, Any]) -> str:
        """Only a message without parameters can hold several statements. The driver quotes them."""
        names = tuple(values) if isinstance(statement, UpdateBase) else ()
        expanded = _compiled(statement, names).construct_expanded_state(values)
        cursor = ClientCursor(self._connection.connection.driver_connection)  # type: ignore[arg-type]
        return cursor.mogrify(expanded.statement, expanded.parameters)


def skip_to_last_result(_connection: Connection, cursor: Any, *_: object) -> None:
    while cursor.nextset():
        pass


def _as_one(changes: Sequence[str]) -> str:
    *others, last = changes
    named = [f"change_{number} AS ({change})" for number, change in enumerate(others)]
    return f"WITH {', '.join(named)} {last}" if named else last


def _typed(query: Query, records: Sequence[dict[str, Any]]) -> Rows:
    """JSON gives a whole float as an integer, and one that is not finite as text."""
    floats = [isinstance(column.type, Float) for column in query.selected_columns]
    return [
        [
            float(value) if is_float and value is not None else value
            for value, is_float in zip(record.values(), floats, strict=True)
        ]
        for record in records
    ]


@lru_cache(256)
def _compiled(statement: Statement, names: tuple[str, ...]) -> Any:
    return statement.compile(dialect=_DIALECT, column_keys=list(names))


@lru_cache(256)
def _tables(statement: Statement) -> frozenset[Table]:
    parts = (getattr(part, "table", part) for part in iterate(statement))
    return frozenset(part for part in parts if isinstance(part, Table))
