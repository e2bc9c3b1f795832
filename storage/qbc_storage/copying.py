"""Copying a session."""

from qbc_plugin.errors import QbcError
from qbc_storage import schema
from qbc_storage.creating import copy_database
from qbc_storage.location import Where, locate
from qbc_storage.store import Store


def copy_session(source: Where, target: Where, *, force: bool = False) -> None:
    """Copy a session, even one in use, between files and PostgreSQL in any direction."""
    with Store(source, read_only=True) as store:
        if str(store.location) == str(locate(target)):
            raise QbcError(f"{store.location} cannot be copied onto itself; name another place.")
        copy_database(store.database, target, schema.FORMAT_VERSION, force=force)
