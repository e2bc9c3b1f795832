"""New session databases, empty or copied. Each appears whole or not at all."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, MetaData, inspect, select
from sqlalchemy.schema import CreateSchema

from qbc_plugin.errors import QbcError
from qbc_storage import schema, write_ahead_log
from qbc_storage.database import Database
from qbc_storage.files import atomic_path
from qbc_storage.link import Link
from qbc_storage.location import FileLocation, Location, ServerLocation, Where, locate
from qbc_storage.opening import check_writable, open_database, stored_version
from qbc_storage.postgres import PostgresDatabase
from qbc_storage.sqlite import SqliteDatabase
from qbc_storage.tables.transaction import Transaction

MIGRATIONS = Path(__file__).parent / "migrations"
_BATCH_ROWS = 2_000
_EARLIER_TABLES = ("embeddings",)


@contextmanager
def create_store(where: Where, *, force: bool = False) -> Iterator[Transaction]:
    """The transaction that fills a new session."""
    with _new_database(where, schema.FORMAT_VERSION, force) as link:
        yield (tx := Transaction(link))
        tx.counts.save()


def copy_database(source: Database, target: Where, version: str, *, force: bool) -> None:
    with source.read() as reader, _new_database(target, version, force) as link:
        tables, writer = MetaData(), link.direct()
        tables.reflect(writer, only=lambda name, _: name not in ("qbc_version", "locks"))
        for table in tables.sorted_tables:
            rows = reader.execute(select(table).execution_options(yield_per=_BATCH_ROWS))
            for batch in rows.mappings().partitions():
                writer.execute(table.insert(), [dict(row) for row in batch])


def migrate(connection: Connection, version: str) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, version)


@contextmanager
def _new_database(where: Where, version: str, force: bool) -> Iterator[Link]:
    location = locate(where)
    with (
        _new_file(location, force)
        if isinstance(location, FileLocation)
        else _new_schema(location, force)
    ) as link:
        migrate(link.direct(), version)
        yield link


@contextmanager
def _new_file(location: FileLocation, force: bool) -> Iterator[Link]:
    check_writable(location)
    if location.path.is_file() and not force:
        raise _already_there(location)
    with atomic_path(location.path, force) as draft:
        _refuse_if_open(location)
        draft.touch()
        with closing(SqliteDatabase(FileLocation(draft), name=location)) as database:
            with database.connect() as connection:
                # A failed draft is thrown away, so it needs no journal on disk.
                connection.exec_driver_sql("PRAGMA journal_mode = MEMORY").close()
            with database.writing() as link:
                link.direct().exec_driver_sql(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                yield link
            database.choose_journal()
        write_ahead_log.set_aside(location)


def _refuse_if_open(location: FileLocation) -> None:
    if not location.path.exists():
        return
    # Closing the last connection removes the journal, so one that stays is someone else's.
    with suppress(QbcError):
        open_database(location, read_only=True).close()
    if location.sidecar("wal").exists():
        raise QbcError(f"{location} is open in another program; close it there first.")


@contextmanager
def _new_schema(location: ServerLocation, force: bool) -> Iterator[Link]:
    with closing(PostgresDatabase(location)) as database, database.writing() as link:
        connection = link.direct()
        if not inspect(connection).has_schema(location.schema):
            connection.execute(CreateSchema(location.schema))
        elif stored_version(connection) is not None:
            if not force:
                raise _already_there(location)
            if (seconds := Transaction(link).locks.longest_wait()) > 0:
                raise QbcError(
                    f"{location} is open in another program; close it there first, or wait "
                    f"{math.ceil(seconds)} seconds if that program has been killed."
                )
            tables = MetaData()
            ours = {*schema.metadata.tables, *_EARLIER_TABLES, "qbc_version"}
            tables.reflect(connection, only=lambda name, _: name in ours)
            tables.drop_all(connection)
        elif inspect(connection).get_table_names(location.schema):
            raise QbcError(
                f"The schema {location.schema} holds other tables; name a new one by adding "
                "?session=NAME to the URL."
            )
        yield link


def _already_there(location: Location) -> QbcError:
    return QbcError(
        f"{location} already exists; `qbc label` resumes it, and --force replaces it and loses "
        "its labels."
    )
