"""Opening a session's database, and the transactions on it."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Self

from qbc_plugin.errors import QbcError
from qbc_storage import database, schema
from qbc_storage.location import FileLocation, Location, Where, locate
from qbc_storage.opening import checked_version, open_database, stored_version
from qbc_storage.rescuing import OpenFile
from qbc_storage.sqlite import SqliteDatabase
from qbc_storage.tables.transaction import Transaction

__all__ = ["Store", "Transaction", "session_exists"]


class Store:
    """An open session database. It may be shared between threads.

    A file that is moved or deleted meanwhile is followed or written anew, by each process that
    has it open for writing. ``location`` then says where it is, and `take_notices` what happened.
    """

    def __init__(self, where: Where, *, read_only: bool = False, durable: bool = True) -> None:
        self.read_only, self._durable = read_only, durable
        self._notices: list[str] = []
        self._idle, self._transactions = threading.Condition(), 0
        self._open(locate(where))

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._in_use(), self.database.reading() as link:
            yield Transaction(link)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        while True:
            self.check_place()
            with self._in_use(), self.database.writing() as link:
                # Once this holds the lock, no other process can rescue the file without the change.
                if not self._displaced:
                    yield (tx := Transaction(link))
                    tx.counts.save()
                    return
                link.direct().rollback()

    def check_place(self) -> None:
        """Rescue the file, if it has been moved or deleted."""
        with self._idle:
            # SQLite cannot open a file under a new name while this process has it under the old.
            if not self._idle.wait_for(
                lambda: not (self._displaced and self._transactions), database.WAIT_SECONDS
            ):
                raise QbcError(f"{self.location} has been moved, and is being read; try again.")
            if self._file and self._displaced:
                location, notice = self._file.rescue()
                self._cleanup.close()
                self._open(location)
                self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def close(self) -> None:
        try:
            self.check_place()
        finally:
            self._cleanup.close()
        for notice in self.take_notices():
            warnings.warn(notice, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _displaced(self) -> bool:
        return self._file is not None and self._file.displaced

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._idle:
            if not self._transactions:
                self.check_place()
            self._transactions += 1
        try:
            yield
        finally:
            with self._idle:
                self._transactions -= 1
                self._idle.notify_all()

    def _open(self, location: Location) -> None:
        self.location = location
        self._file: OpenFile | None = None
        with ExitStack() as cleanup:
            self.database = cleanup.enter_context(
                closing(open_database(location, read_only=self.read_only, durable=self._durable))
            )
            version = checked_version(self.database)
            self.is_outdated = version < schema.FORMAT_VERSION  # as it was found
            if self.is_outdated:
                from qbc_storage.upgrading import upgraded  # Alembic is slow to import

                self.database = cleanup.enter_context(upgraded(self.database, version))
            if isinstance(self.database, SqliteDatabase) and not self.read_only:
                self.database.choose_journal()
                self._file = cleanup.enter_context(closing(OpenFile(self.database)))
                cleanup.callback(setattr, self, "_file", None)
            self._cleanup = cleanup.pop_all()


def session_exists(where: Where) -> bool:
    """Whether there is a file at a path, or a session at a URL."""
    location = locate(where)
    if isinstance(location, FileLocation):
        return location.path.exists()
    with closing(open_database(location, read_only=True)) as opened, opened.read() as reader:
        return stored_version(reader) is not None
