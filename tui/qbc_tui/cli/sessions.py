"""Opening a session for a command that changes no label."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    from qbc_labeling.session import Session


def open_for_results(where: str) -> Session:
    """Read-only, unless there may be vectors to keep: those can take many minutes to make.

    One of an earlier format stays as it is, since opening it to write would migrate it.
    """
    from qbc_labeling.session import Session

    session = Session.open(where, read_only=True)
    if session.settings.encoders and not session.view.is_outdated:
        with suppress(QbcError):
            writable = Session.open(where)
            session.close()
            return writable
    return session
