"""Opening a session's database, and the transactions on it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, inspect

from qbc_plugin.errors import QbcError
from qbc_storage import errors, schema
from qbc_storage.database import Database
from qbc_storage.location import FileLocation, Where, locate
from qbc_storage.tables.asking import Draws, Leases, Queue
from qbc_storage.tables.history import Classes, Events, States
from qbc_storage.tables.pool import Embeddings, Items, Settings
from qbc_storage.tables.rounds import Locks, Rounds

# A larger file would delay the first item, so its damage is found where it is read.
_CHECKED_BYTES = 20_000_000


class Transaction:
    """A session's tables within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self.settings = Settings(connection)
        self.items = Items(connection)
        self.embeddings = Embeddings(connection)
        self.classes = Classes(connection)
        self.events = Events(connection)
        self.states = States(connection)
        self.draws = Draws(connection)
        self.queue = Queue(connection)
        self.leases = Leases(connection)
        self.rounds = Rounds(connection)
        self.locks = Locks(connection)


class Store:
    """An open session database. It may be shared between threads."""

    def __init__(self, where: Where, *, read_only: bool = False, durable: bool = True) -> None:
        self.location = locate(where)
        self.read_only = read_only
        if isinstance(self.location, FileLocation):
            _check_file(self.location, read_only)
        with ExitStack() as cleanup:
            self.database = Database(self.location, read_only=read_only, durable=durable)
            cleanup.callback(self.database.close)
            version = _checked_version(self.database)
            if version < schema.FORMAT_VERSION:
                from qbc_storage.upgrading import upgraded

                self.database = cleanup.enter_context(upgraded(self.database, version))
            if not read_only:
                self.database.choose_journal()
            self._cleanup = cleanup.pop_all()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.read() as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.database.write() as connection:
            yield Transaction(connection)

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def session_exists(where: Where) -> bool:
    """Whether there is a file at a path, or a session at a URL."""
    location = locate(where)
    if isinstance(location, FileLocation):
        return location.path.exists()
    database = Database(location, read_only=True)
    try:
        with database.read() as connection:
            return stored_version(connection) is not None
    finally:
        database.close()


def stored_version(connection: Connection) -> str | None:
    if connection.dialect.name == "sqlite":
        if connection.exec_driver_sql("PRAGMA application_id").scalar() != schema.APPLICATION_ID:
            return None
    elif not inspect(connection).has_table("qbc_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM qbc_version").scalar()


def _check_file(location: FileLocation, read_only: bool) -> None:
    path: Path = location.path
    if not path.exists():
        raise QbcError(f"There is no session at {path}; `qbc init FILE` makes one.")
    if not path.is_file():
        raise errors.not_a_session(path)
    if not read_only and not location.writable:
        raise errors.read_only(path)


def _checked_version(database: Database) -> str:
    location = database.location
    with database.read() as connection:
        version = stored_version(connection)
        if version is None:
            raise errors.not_a_session(location)
        if version > schema.FORMAT_VERSION:
            raise QbcError(f"{location} was saved by a newer version of qbc; upgrade to open it.")
        tables = set(inspect(connection).get_table_names())
        if version == schema.FORMAT_VERSION and not tables >= schema.metadata.tables.keys():
            raise errors.damaged(location)
        if (
            isinstance(location, FileLocation)
            and location.path.stat().st_size < _CHECKED_BYTES
            and connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok"
        ):
            raise errors.damaged(location)
    return version
