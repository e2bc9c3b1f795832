"""Which file a write-ahead log belongs to.

SQLite pairs a log with a file by name alone, and would write one session's log into another that
has taken its name. So each commit puts a stamp in the file's header: 16 random bits, after 15 of
the stamp before. A log belongs to a file that holds one of its stamps, or the one before its first.
The offsets below are those of https://www.sqlite.org/fileformat2.html#the_write_ahead_log.
"""

import secrets
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.location import FileLocation

_HEADER = struct.Struct(">8xI4x8s8x")  # the page size and the salt
_FRAME = struct.Struct(">II8s8x")  # the page's number, a size if this is a commit, and the salt
_STAMP = struct.Struct(">60xi")  # SQLite's user_version, on page 1


def stamp_after(stamp: int) -> int:
    return (stamp & 0x7FFF) << 16 | secrets.randbits(16)


def holds_changes(log: Path) -> bool:
    return _stamps(log) is not None


def set_aside_if_foreign(location: FileLocation, stamp_of_file: Callable[[], int]) -> None:
    """Call this before SQLite opens the file."""
    log = location.sidecar("wal")
    if not log.exists():
        return
    before, stamps, stamp = stamp_of_file(), _stamps(log), stamp_of_file()
    if stamps is None or stamp != before:  # a file that is changing is in use, with this log
        return
    # Other programs, and qbc before it stamped commits, may leave the header alone.
    if stamps and stamp not in stamps and stamps[0] >> 16 != stamp & 0x7FFF:
        set_aside(location)
    elif not stamps and stamp:
        raise QbcError(
            f"{log} holds changes that another program made, or that belong to another session; "
            f"close that program, or move that file away from {location}."
        )


def set_aside(location: FileLocation) -> None:
    """Clear away the side files of a session that no longer has this name. Changes are kept."""
    log = location.sidecar("wal")
    if holds_changes(log):
        names = (log.with_name(f"{log.name}.leftover-{number}") for number in count(1))
        kept = log.rename(next(name for name in names if not name.exists()))
        warnings.warn(
            f"{log.name} was left by an earlier session of that name, and may hold its last "
            f"labels. It is kept as {kept}: if that session is now OTHER.qbc, rename it to "
            "OTHER.qbc-wal before you open that one.",
            stacklevel=2,
        )
    for suffix in ("wal", "shm", "journal"):
        location.sidecar(suffix).unlink(missing_ok=True)


def _stamps(log: Path) -> list[int] | None:
    """The stamps in a log, oldest first. None if it holds no commit."""
    stamps, committed = [], False
    with suppress(FileNotFoundError, struct.error), log.open("rb") as file:
        page_size, salt = _HEADER.unpack(file.read(_HEADER.size))
        while True:
            page, commit, frame_salt = _FRAME.unpack(file.read(_FRAME.size))
            if frame_salt != salt:  # left from before the log was last restarted
                break
            (stamp,) = _STAMP.unpack_from(file.read(page_size))
            stamps += [stamp] * (page == 1)
            committed |= commit > 0
    return stamps if committed else None
