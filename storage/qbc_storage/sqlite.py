"""A session in a SQLite file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import PurePath
from urllib.parse import quote

from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine

from qbc_plugin.errors import QbcError
from qbc_storage import database, errors, write_ahead_log
from qbc_storage.link import Link
from qbc_storage.location import FileLocation


class SqliteDatabase(database.Database):
    location: FileLocation

    def __init__(
        self,
        location: FileLocation,
        *,
        read_only: bool = False,
        durable: bool = True,
        name: object = None,
    ) -> None:
        self.location, self.durable = location, durable
        self._path, self._log = location.path.resolve(), location.sidecar("wal")
        # Readers open for writing too where they may, since only then does SQLite tidy up.
        self._can_start_log = location.writable
        engine = self._make_engine("mode=rw" if self._can_start_log else "mode=ro", read_only)
        super().__init__(engine, name or location, read_only)
        self._file_alone = self._make_engine("immutable=1", read_only=True)

    def check_room(self) -> None:
        """Find out whether a reader must do without side files, because the disk is full."""
        if self.read_only and self._can_start_log:
            try:
                with self.connect() as connection:
                    connection.exec_driver_sql("PRAGMA user_version").close()
            except errors.DiskFullError:
                self._can_start_log = False

    @contextmanager
    def reading(self) -> Iterator[Link]:
        """A reader that can make no side files reads the file alone, while it has no log.

        Nothing then keeps a writer out, so the choice is made anew for each transaction, and the
        result counts only if the file has stayed as it was.
        """
        before = None if self._can_start_log else self._version_without_log()
        with self.connect(self._file_alone if before else None) as connection:
            connection.exec_driver_sql("BEGIN")
            yield Link(connection)
        if before and before != self._version():
            raise QbcError(f"{self.name} was changed while it was being read; try again.")

    def choose_journal(self) -> None:
        """WAL lets readers and a writer work at once, but needs memory that hosts can't share."""
        with self.connect() as connection:
            if self.location.on_network:
                # With an exclusive lock SQLite leaves WAL without touching shared memory.
                connection.detach()
                connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()
            else:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def stamp_of_file(self) -> int:
        """The last commit that the file itself holds, whatever its log says."""
        # Through SQLite, since closing a plain file would drop this process's locks on it.
        with closing(sqlite3.connect(f"{file_uri(self._path)}?immutable=1", uri=True)) as file:
            try:
                # A kill may have left the header ahead of the pages, which the log will mend.
                file.execute("PRAGMA writable_schema = ON")
                return int(file.execute("PRAGMA user_version").fetchone()[0])
            except sqlite3.Error as error:
                raise errors.explain(error, self.name) or error from None

    def plain_connection(
        self, mode: str = "mode=rw", read_only: bool = False
    ) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{file_uri(self._path)}?{mode}",
            uri=True,
            timeout=database.WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript(
                f"PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;"
                f"PRAGMA query_only = {read_only};"
                f"PRAGMA synchronous = {'FULL' if self.durable else 'OFF'};"
                # Without it, a sync on macOS stops at the drive's cache.
                f"PRAGMA fullfsync = {self.durable};"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _make_engine(self, mode: str, read_only: bool) -> Engine:
        # A reader that cannot tidy up must not linger, or the last writer could not either.
        pool = QueuePool if mode == "mode=rw" else NullPool
        return create_engine(
            "sqlite://", creator=lambda: self.plain_connection(mode, read_only), poolclass=pool
        )

    def _lock(self, connection: Connection, rebuilding: bool) -> Link:
        if rebuilding:
            # SQLite alters a table by copying it, which foreign keys would take for a deletion.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.detach()
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        last = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        connection.exec_driver_sql(f"PRAGMA user_version = {write_ahead_log.stamp_after(last)}")
        return Link(connection)

    def _version_without_log(self) -> tuple[int, int] | None:
        version = self._version()
        return None if write_ahead_log.holds_changes(self._log) else version

    def _version(self) -> tuple[int, int]:
        return self._path.stat().st_mtime_ns, self.stamp_of_file()


def file_uri(path: PurePath) -> str:
    """Unlike ``as_uri``, it keeps a Windows share's server in the path, as SQLite demands."""
    text = path.as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"
