"""The files that a session's rows came from, and whether one has changed since."""

import os
import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

from qbc_labeling.view import SessionView
from qbc_storage.files import ReadOptions, Source
from qbc_storage.files.fingerprints import content_digest, is_database, stamp
from qbc_storage.location import is_url
from qbc_storage.store import Transaction


def names_a_session(argument: str) -> bool:
    """Whether an argument that may be a file of rows is a session instead."""
    if is_url(argument) or argument.lower().endswith(".qbc"):
        return True
    return is_database(Path(argument))


def session_beside(file: str | os.PathLike[str]) -> Path:
    """``data.qbc`` for ``data.csv``, ``data.csv.gz`` or the folder ``data``."""
    path = Path(file)
    if path.name in ("", ".."):
        path = path.resolve()
    name = path.name[:-3] if path.name.lower().endswith(".gz") else path.name
    return path.parent / f"{name if path.is_dir() else Path(name).stem}.qbc"


def record_origin(tx: Transaction, source: Source, options: ReadOptions) -> None:
    given = {field.name: getattr(options, field.name) for field in fields(ReadOptions)}
    origin: dict[str, Any] = {
        "name": source.title,
        "understood": source.understood,
        "options": {name: value for name, value in given.items() if value is not None},
    }
    if source.path is not None:
        path, images = source.path, source.rows_are_files
        origin |= {
            "stamp": stamp(path, images=images),
            "sha256": content_digest(path, images=images),
        }
    tx.settings.update(sources=[*tx.settings.get("sources", []), origin])


def is_repeat(tx: Transaction) -> bool:
    """Whether the file that was recorded last had been recorded before, with the same content."""
    *earlier, newest = (origin.get("sha256") for origin in tx.settings.get("sources"))
    return newest is not None and newest in earlier


def source_change(view: SessionView, file: str | os.PathLike[str]) -> str | None:
    """What to do, if ``file`` is not a file whose rows the session holds. Else None."""
    path = Path(file)
    known = [origin for origin in view.origins() if "sha256" in origin]
    if not known or not path.exists():
        return None
    images = path.is_dir() and known[0]["understood"]["format"] == "images"
    if stamp(path, images=images) in [origin["stamp"] for origin in known]:
        return None
    if content_digest(path, images=images) in [origin["sha256"] for origin in known]:
        return None
    place = str(view.location)
    what = (
        f"{path} has changed since {place} was made"
        if any(origin["name"] == path.name for origin in known)
        else f"{path} is not the file that {place} was made from ({known[0]['name']})"
    )
    return (
        f"{what}, and the session keeps the rows that it had; run "
        f"`{shlex.join(['qbc', 'add', place, str(path)])}` to bring in new rows, or pass "
        "--session with a new name to start afresh."
    )
