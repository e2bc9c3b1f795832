"""A session in a schema of a PostgreSQL database.

A pooler such as PgBouncer may run each transaction on another connection, so nothing is left on
one: the schema is set in each transaction, and no statement is prepared.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from sqlalchemy import Connection, create_engine

from qbc_plugin.errors import QbcError
from qbc_storage import database
from qbc_storage.location import ServerLocation

_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}


class PostgresDatabase(database.Database):
    location: ServerLocation

    def __init__(self, location: ServerLocation, *, read_only: bool = False) -> None:
        if find_spec("psycopg") is None:
            raise QbcError(
                "PostgreSQL sessions need psycopg; install qbc with its `postgres` extra."
            )
        self.location = location
        url = location.url.set(query={**_DEFAULTS, **location.url.query, "client_encoding": "utf8"})
        engine = create_engine(
            url.difference_update_query(["session"]),
            pool_pre_ping=True,
            connect_args={"prepare_threshold": None},
        )
        super().__init__(engine, location, read_only)
        # `locate` has checked that the name holds only letters, digits and underscores.
        self._enter = (
            f'SET LOCAL search_path = "{location.schema}"; '
            f"SET LOCAL lock_timeout = '{database.WAIT_SECONDS}s'"
        )
        self._identity: int | None = None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.connect() as connection:
            connection.exec_driver_sql(
                f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {self._enter}"
            )
            if self._identity is None:
                self._identity = _identity(connection)
            yield connection

    def _lock(self, connection: Connection, rebuilding: bool) -> None:
        connection.exec_driver_sql(
            f"{self._enter}; SELECT pg_advisory_xact_lock(hashtext('qbc {self.location.schema}'))"
        )
        if self._identity not in (None, _identity(connection)):
            raise QbcError(f"{self.name} has been replaced by another session; open it again.")


def _identity(connection: Connection) -> int | None:
    """A number that another session under the same name does not share."""
    return connection.exec_driver_sql("SELECT to_regclass('qbc_version')::oid").scalar()
