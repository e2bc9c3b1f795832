"""Output files appear whole or not at all."""

import errno
import os
import platform
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from qbc_plugin.errors import QbcError

_DRAFT = f".qbc-draft-{zlib.crc32(platform.node().encode()):08x}"  # of this machine


@contextmanager
def atomic_path(target: str | os.PathLike[str], force: bool = False) -> Iterator[Path]:
    """Yield an empty, hidden file beside ``target``, which takes its place if the block succeeds.

    The draft's name ends as the target's does. An existing target is replaced only with ``force``.
    """
    target = Path(target)
    check_target(target, force)
    place = target.resolve()  # write through a link instead of replacing it
    draft = place.with_name(f"{_DRAFT}-{os.getpid()}-{secrets.token_hex(4)}-{place.name[-40:]}")
    try:
        _sweep(place.parent)
        draft.touch(exist_ok=False)
        yield draft
        check_target(target, force)
        _publish(draft, place)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cause = "the disk is full" if full else (error.strerror or str(error)).lower()
        remedy = "free some space or choose" if full else "choose"
        raise QbcError(f"Cannot write {target}: {cause}; {remedy} another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def check_target(target: Path, force: bool) -> None:
    """Refuse a place that cannot take the file, before any slow work is done."""
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        raise QbcError(f"{target} is a folder; give the name of a file to write.")
    if os.path.exists(target):  # noqa: PTH110
        if not target.is_file():
            raise QbcError(f"{target} is not an ordinary file; give the name of a file to write.")
        if not force:
            raise QbcError(f"{target} already exists; choose another name or pass --force.")
    if not target.parent.is_dir():
        raise QbcError(f"The folder {target.parent} does not exist; create it or choose another.")


def _publish(draft: Path, place: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if place.exists():
        shutil.copymode(place, draft)
    draft.replace(place)
    with suppress(OSError):  # Windows and some network folders cannot sync a folder
        folder = os.open(place.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sweep(folder: Path) -> None:
    """Remove the drafts that killed processes of this machine left behind."""
    for draft in folder.glob(f"{_DRAFT}-*"):
        process = draft.name.split("-")[3]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(draft, ignore_errors=True)  # a writer's scratch folder
            with suppress(OSError):
                draft.unlink()
