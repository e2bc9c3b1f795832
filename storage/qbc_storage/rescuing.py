"""Keeping every change when a session's file is moved or deleted while it is open.

SQLite would go on writing to a log that no file of that name will ever read.
"""

import os
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import psutil

from qbc_plugin.errors import QbcError
from qbc_storage import database, errors, write_ahead_log
from qbc_storage.files.atomic import atomic_path
from qbc_storage.location import FileLocation
from qbc_storage.sqlite import SqliteDatabase

_RETRY_SECONDS = 0.01


class OpenFile:
    """Holds on to a session's file and its log, whatever becomes of their names."""

    def __init__(self, opened: SqliteDatabase) -> None:
        self._location = opened.location
        self._path, self._log_path = self._location.path.resolve(), self._location.sidecar("wal")
        self._connection = opened.plain_connection()
        self._connection.execute("PRAGMA user_version").fetchall()  # which opens the log
        self._file = self._path.stat()
        self._log = self._log_path.open("rb") if self._log_path.exists() else None
        self._log_file = os.fstat(self._log.fileno()) if self._log else self._file

    @property
    def displaced(self) -> bool:
        log_in_place = self._log is None or self._is_the_log(self._log_path)
        return not (_is(self._path, self._file) and log_in_place)

    def rescue(self) -> tuple[FileLocation, str]:
        """Put every change in a file that has a name. Returns where, and a notice."""
        try:
            if (found := self._whereabouts()) and self._bring_log_to(found):
                if found.path == self._path:
                    return self._location, f"{self._log_path} was removed, but no label is lost."
                return found, f"{self._location} was moved to {found}, which holds every label."
            copy = self._write_anew()
        except sqlite3.Error as error:
            raise errors.explain(error, self._location) or error from None
        return copy, f"{self._location} was moved or deleted in use; every label is now in {copy}."

    def close(self) -> None:
        # SQLite empties the log only on closing the last connection, which may be a reader's.
        with suppress(sqlite3.Error):
            if not self.displaced:
                self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        if self._log:
            self._log.close()
        self._connection.close()

    def _is_the_log(self, path: Path) -> bool:
        return self._log is not None and _is(path, self._log_file)

    def _whereabouts(self) -> FileLocation | None:
        paths = (Path(file.path) for file in psutil.Process().open_files())
        found = next((path for path in paths if _is(path, self._file)), None)
        # A network folder keeps a deleted file under a hidden name until it is closed.
        return None if found is None or found.name.startswith(".") else FileLocation(found)

    def _bring_log_to(self, place: FileLocation) -> bool:
        """False if the file has been changed under its new name, so that the two have parted."""
        if self._log is None or self._is_the_log(place.sidecar("wal")):
            return True
        self._connection.executescript("BEGIN IMMEDIATE; COMMIT")  # ends a commit that is under way
        deadline = time.monotonic() + database.WAIT_SECONDS
        while True:
            # In this order, since another process empties the old log before it starts a new one.
            changed = write_ahead_log.holds_changes(place.sidecar("wal"))
            if not os.fstat(self._log.fileno()).st_size:
                self._remove_side_files()
                return True
            if changed or time.monotonic() > deadline:
                return False
            # SQLite does not wait for another process that is doing the same.
            if self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                time.sleep(_RETRY_SECONDS)

    def _write_anew(self) -> FileLocation:
        """Under the old name if it is free. The old file tells other processes where that was."""
        old = self._connection
        old.executescript("BEGIN IMMEDIATE; COMMIT")  # lets a commit that is under way end
        with ExitStack() as turn:
            if (path := self._forwarded()) is None:
                path = self._free_name()
                with suppress(_AlreadyRescuedError), atomic_path(path, force=True) as draft:
                    with closing(sqlite3.connect(draft)) as copy:
                        old.backup(copy)
                    old.execute("BEGIN IMMEDIATE")
                    turn.enter_context(old)
                    if self._forwarded() is not None:
                        raise _AlreadyRescuedError
                    self._remove_side_files()
                    write_ahead_log.set_aside(FileLocation(path))
                    if self._log:  # without one the file is in a network folder, and read-only now
                        old.execute("CREATE TABLE forwarded AS SELECT ? path", [os.fsencode(path)])
                path = self._forwarded() or path
        return self._location if path == self._path else FileLocation(path)

    def _forwarded(self) -> Path | None:
        if not self._connection.execute("PRAGMA table_info(forwarded)").fetchall():
            return None
        return Path(os.fsdecode(self._connection.execute("SELECT * FROM forwarded").fetchone()[0]))

    def _free_name(self) -> Path:
        folder = next(folder for folder in self._path.parents if folder.is_dir())
        stems = (f"{self._path.stem}{f'-rescued-{n}' if n else ''}" for n in count())
        names = (folder / f"{stem}{self._path.suffix}" for stem in stems)
        return next(name for name in names if not os.path.lexists(name))

    def _remove_side_files(self) -> None:
        if self._is_the_log(self._log_path) or not self._log_path.exists():
            for suffix in ("wal", "shm"):
                Path(f"{self._path}-{suffix}").unlink(missing_ok=True)


class _AlreadyRescuedError(QbcError):
    """Another process was quicker."""


def _is(path: Path, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.stat(), file)
    except (FileNotFoundError, NotADirectoryError):
        return False
