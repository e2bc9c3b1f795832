"""Opening a session that an earlier version saved."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from qbc_storage import errors, schema
from qbc_storage.creating import copy_database, migrate
from qbc_storage.database import Database
from qbc_storage.files.atomic import atomic_path
from qbc_storage.location import FileLocation, Location
from qbc_storage.sqlite import SqliteDatabase


@contextmanager
def upgraded(database: Database, version: str) -> Iterator[Database]:
    """The session in today's format: itself after a backup or, for a reader, a passing copy."""
    if not database.read_only:
        _copy(database, _backup_path(database.location, version), version)
        _upgrade(database)
        yield database
        return
    with TemporaryDirectory(prefix="qbc-") as folder:
        copy = FileLocation(Path(folder) / "session.qbc")
        _copy(database, copy.path, version)
        with closing(SqliteDatabase(copy, name=database.name)) as writable:
            _upgrade(writable)
        with closing(SqliteDatabase(copy, read_only=True, name=database.name)) as readable:
            yield readable


def _copy(database: Database, path: Path, version: str) -> None:
    if not isinstance(database, SqliteDatabase):
        copy_database(database, path, version, force=False)
        return
    # Page by page, which keeps `qbc status` quick on an old session of a million rows.
    with (
        atomic_path(path) as draft,
        closing(sqlite3.connect(draft)) as copy,
        database.read() as old,
    ):
        try:
            old.connection.backup(copy)
        except sqlite3.Error as error:
            raise errors.explain(error, path) or error from None


def _upgrade(database: Database) -> None:
    with database.write(rebuilding=True) as connection:
        migrate(connection, schema.FORMAT_VERSION)
        unchecked = isinstance(database, SqliteDatabase)
        if unchecked and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise errors.damaged(database.name)


def _backup_path(location: Location, version: str) -> Path:
    stem = location.path.with_suffix("") if isinstance(location, FileLocation) else location.schema
    paths = (Path(f"{stem}.format-{version}{f'-{n}' if n > 1 else ''}.qbc") for n in count(1))
    return next(path for path in paths if not path.exists())
