"""Connections and transactions, on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import orjson
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from qbc_plugin.errors import QbcError
from qbc_storage import errors
from qbc_storage.location import FileLocation, Location, ServerLocation

WAIT_SECONDS = 30


class Database:
    """An engine whose writers take turns, and whose failures come out as sentences."""

    def __init__(
        self,
        location: Location,
        *,
        read_only: bool = False,
        durable: bool = True,
        name: object = None,
    ) -> None:
        self.location = location
        self.name = str(name or location)
        self.read_only = read_only
        self.is_sqlite = isinstance(location, FileLocation)
        self._closed = False
        if isinstance(location, FileLocation):
            self._engine = _sqlite_engine(location, read_only, durable)
        else:
            self._engine = _postgres_engine(location)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if self._closed:
            raise QbcError(f"{self.name} has been closed; open it again.")
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if explained := errors.explain(error.orig, self.name):
                raise explained from None
            raise
        except orjson.JSONDecodeError:
            raise errors.damaged(self.name) from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which blocks no writer."""
        with self.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self, *, foreign_keys: bool = True) -> Iterator[Connection]:
        """All or nothing. The lock comes first, because a reader can't wait to become a writer."""
        if self.read_only:
            raise QbcError(f"{self.name} was opened read-only, so it cannot be changed.")
        with self.connect() as connection:
            if isinstance(self.location, ServerLocation):
                connection.exec_driver_sql(
                    "SELECT pg_advisory_xact_lock(hashtext(%s))", (f"qbc {self.location.schema}",)
                )
            else:
                if not foreign_keys:
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                    connection.detach()
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def choose_journal(self) -> None:
        """WAL lets readers and a writer work at once, but needs memory that hosts can't share."""
        if not isinstance(self.location, FileLocation):
            return
        with self.connect() as connection:
            if self.location.on_network:
                # With an exclusive lock SQLite leaves WAL without touching shared memory.
                connection.detach()
                connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
            else:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def close(self) -> None:
        self._closed = True
        self._engine.dispose()


def _sqlite_engine(location: FileLocation, read_only: bool, durable: bool) -> Engine:
    # Readers open for writing too where they may, since only then does SQLite tidy its side files.
    if location.writable:
        mode = "mode=rw"
    else:
        mode = "mode=ro" if location.sidecar("wal").exists() else "immutable=1"
    uri = f"{location.path.resolve().as_uri()}?{mode}"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript(
                f"PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;"
                f"PRAGMA query_only = {read_only};"
                f"PRAGMA synchronous = {'FULL' if durable else 'OFF'};"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool)


def _postgres_engine(location: ServerLocation) -> Engine:
    if find_spec("psycopg") is None:
        raise QbcError("PostgreSQL sessions need psycopg; install qbc with its `postgres` extra.")
    defaults = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}
    url = location.url.set(query={**defaults, **location.url.query})
    engine = create_engine(url.difference_update_query(["session"]), pool_pre_ping=True)

    @event.listens_for(engine, "connect", insert=True)
    def enter_schema(connection: Any, _record: Any) -> None:
        connection.execute(
            "SELECT set_config('search_path', %s, false), set_config('lock_timeout', %s, false)",
            (f'"{location.schema}"', f"{WAIT_SECONDS}s"),
        )
        connection.commit()

    return engine
