"""Transactions, on either engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import orjson
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from qbc_plugin.errors import QbcError
from qbc_storage import errors
from qbc_storage.link import Link
from qbc_storage.location import Location

WAIT_SECONDS = 30


class Database(ABC):
    """An engine whose writers take turns, and whose failures come out as sentences."""

    location: Location

    def __init__(self, engine: Engine, name: object, read_only: bool) -> None:
        self.name = str(name)
        self.read_only = read_only
        self._engine = engine
        self._closed = False

    @contextmanager
    def connect(self, engine: Engine | None = None) -> Iterator[Connection]:
        if self._closed:
            raise QbcError(f"{self.name} has been closed; open it again.")
        try:
            with (engine or self._engine).connect() as connection:
                yield connection
        except DBAPIError as error:
            if explained := errors.explain(error.orig, self.name):
                raise explained from None
            raise
        except orjson.JSONDecodeError:
            raise errors.damaged(self.name) from None

    @abstractmethod
    def reading(self) -> AbstractContextManager[Link]:
        """One consistent view, which blocks no writer."""

    @contextmanager
    def writing(self, *, rebuilding: bool = False) -> Iterator[Link]:
        """All or nothing. ``rebuilding`` says that tables will be altered."""
        if self.read_only:
            raise QbcError(f"{self.name} was opened read-only, so it cannot be changed.")
        with self.connect() as connection:
            link = self._lock(connection, rebuilding)
            yield link
            link.commit()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.reading() as link:
            yield link.direct()

    @contextmanager
    def write(self, *, rebuilding: bool = False) -> Iterator[Connection]:
        with self.writing(rebuilding=rebuilding) as link:
            yield link.direct()

    def close(self) -> None:
        self._closed = True
        self._engine.dispose()

    @abstractmethod
    def _lock(self, connection: Connection, rebuilding: bool) -> Link:
        """Begin with the lock, because a reader cannot wait to become a writer."""
