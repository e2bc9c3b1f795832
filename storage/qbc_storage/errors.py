"""Database failures, in a user's words."""

import shlex
from pathlib import Path

from qbc_plugin.errors import QbcError


class ConnectionLostError(QbcError):
    """The database server cannot be reached. The same call may work later."""


class DiskFullError(QbcError):
    """The disk takes no more, or is failing."""


def not_a_session(where: object) -> QbcError:
    return QbcError(
        f"{where} is not a qbc session; name the .qbc file that `qbc label` or `qbc init` makes "
        "beside a data file."
    )


def damaged(where: object) -> QbcError:
    return QbcError(
        f"{where} is damaged and was left as it is; restore a copy, or rescue it with the "
        "`.recover` command of the sqlite3 program."
    )


def read_only(where: object) -> QbcError:
    return QbcError(f"{where} or its folder is read-only; use a folder that you can write to.")


def not_writable(part: Path, session: Path) -> QbcError:
    """``part`` is the session's file, one of its side files or its folder."""
    name, folder = (shlex.quote(str(path)) for path in (session, session.parent))
    if part == session.parent:
        return QbcError(
            f"The folder {part} is read-only for you, and a session needs side files there; use "
            f"another, or have its owner share it with `chgrp TEAM {folder}; chmod g+ws {folder}`."
        )
    return QbcError(
        f"The file {part} is read-only for you; work on a copy from `qbc copy`, or have its owner "
        f"share it with `chgrp TEAM {folder} {name}*; chmod g+ws {folder}; chmod g+w {name}*`."
    )


def _disk_full(where: object) -> QbcError:
    return DiskFullError(
        f"The disk that holds {where} is full or failing, so the last change was not saved; "
        "free some space and try again."
    )


def _narrow_encoding(where: object) -> QbcError:
    return QbcError(
        f"The database of {where} has an encoding that cannot hold this text; use a database made "
        "with ENCODING 'UTF8'."
    )


def _busy(where: object) -> QbcError:
    return QbcError(f"Another program is writing to {where}; try again when it has finished.")


_BY_SQLITE_CODE = {
    "NOTADB": not_a_session,
    "CORRUPT": damaged,
    "READONLY": read_only,
    "CANTOPEN": read_only,
    "FULL": _disk_full,
    "IOERR": _disk_full,
    "BUSY": _busy,
}
_BY_SQLSTATE = {
    "53100": _disk_full,
    "55P03": _busy,
    "22P05": _narrow_encoding,
    "22021": _narrow_encoding,
}
# Lost connections, failed logins, unknown databases, and a server that is stopping or starting.
_UNREACHABLE = ("08", "28", "3D", "53", "57")


def explain(error: BaseException | None, where: object) -> QbcError | None:
    """The driver's error in words, or None where it is a fault of ours."""
    if name := getattr(error, "sqlite_errorname", None):
        make = _BY_SQLITE_CODE.get(name.split("_")[1])
        return make(where) if make else None
    state = getattr(error, "sqlstate", "")
    if state in _BY_SQLSTATE:
        return _BY_SQLSTATE[state](where)
    cause = str(error).partition("\n")[0].rstrip(".")
    if state is None or state.startswith(_UNREACHABLE):
        return ConnectionLostError(f"Cannot reach {where} ({cause}); check the server and the URL.")
    if state in ("42501", "25006"):
        return QbcError(f"The server refuses this in {where} ({cause}); ask its administrator.")
    return None
