"""What is checked before a database is taken for a session."""

from sqlalchemy import Connection, inspect

from qbc_plugin.errors import QbcError
from qbc_storage import errors, schema, write_ahead_log
from qbc_storage.database import Database
from qbc_storage.location import FileLocation, Location, ServerLocation
from qbc_storage.postgres import PostgresDatabase
from qbc_storage.sqlite import SqliteDatabase

# A larger file would delay the first item, so its damage is found where it is read.
_CHECKED_BYTES = 20_000_000


def open_database(location: Location, *, read_only: bool, durable: bool = True) -> Database:
    if isinstance(location, ServerLocation):
        return PostgresDatabase(location, read_only=read_only)
    if not location.path.exists():
        raise QbcError(f"There is no session at {location}; `qbc init FILE` makes one.")
    if not location.path.is_file():
        raise errors.not_a_session(location)
    if not read_only:
        check_writable(location)
    database = SqliteDatabase(location, read_only=read_only, durable=durable)
    write_ahead_log.set_aside_if_foreign(location, database.stamp_of_file)
    database.check_room()
    return database


def check_writable(location: FileLocation) -> None:
    if part := location.unwritable_part:
        raise errors.not_writable(part, location.path.resolve())


def stored_version(connection: Connection) -> str | None:
    if connection.dialect.name == "sqlite":
        if connection.exec_driver_sql("PRAGMA application_id").scalar() != schema.APPLICATION_ID:
            return None
    elif not inspect(connection).has_table("qbc_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM qbc_version").scalar()


def checked_version(database: Database) -> str:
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
