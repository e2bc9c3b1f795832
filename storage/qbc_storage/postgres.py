"""A session in a schema of a PostgreSQL database.

A pooler such as PgBouncer may run each transaction on another connection, so nothing is left on
one: the schema is set in each transaction, and no statement is prepared.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from sqlalchemy import Connection, create_engine, event

from qbc_plugin.errors import QbcError
from qbc_storage import database
from qbc_storage.link import Link
from qbc_storage.location import ServerLocation

_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}


class PostgresDatabase(database.Database):
    location: ServerLocation

    def __init__(self, location: ServerLocation, *, read_only: bool = False) -> None:
        if find_spec("psycopg") is None:
            raise QbcError(
                "PostgreSQL sessions need psycopg; install qbc with its `postgres` extra."
            )
        from qbc_storage.server_link import ServerLink, skip_to_last_result

        self.location, self._new_link = location, ServerLink
        url = location.url.set(query={**_DEFAULTS, **location.url.query, "client_encoding": "utf8"})
        engine = create_engine(
            url.difference_update_query(["session"]),
            # The link sends BEGIN itself, together with the first query.
            connect_args={"prepare_threshold": None, "autocommit": True},
        )
        event.listen(engine, "after_cursor_execute", skip_to_last_result)
        super().__init__(engine, location, read_only)
        # `locate` has checked that the name holds only letters, digits and underscores.
        self._enter = (
            f"SELECT set_config('search_path', '\"{location.schema}\"', true), "
            f"set_config('lock_timeout', '{database.WAIT_SECONDS}s', true), "
            "set_config('jit', 'off', true)"  # compiling would take longer than any query
        )
        self._identity: int | None = None

    @contextmanager
    def reading(self) -> Iterator[Link]:
        begin = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {self._enter}"
        with self.connect() as connection:
            yield self._new_link(connection, begin, self._note_identity)

    def _lock(self, connection: Connection, rebuilding: bool) -> Link:
        # At this level, the statements after the lock see what its last holder has committed.
        lock = f"pg_advisory_xact_lock(hashtext('qbc {self.location.schema}'))"
        begin = f"BEGIN ISOLATION LEVEL READ COMMITTED; {self._enter}, {lock}"
        return self._new_link(connection, begin, self._check_identity)

    def _note_identity(self, identity: int | None) -> None:
        self._identity = self._identity or identity

    def _check_identity(self, identity: int | None) -> None:
        if self._identity not in (None, identity):
            raise QbcError(f"{self.name} has been replaced by another session; open it again.")
