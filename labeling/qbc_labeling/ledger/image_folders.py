"""Images stay outside a session. It keeps the digests of a few, to know their folder anywhere."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from qbc_labeling.columns import Column
from qbc_labeling.images import file_digest, is_file
from qbc_labeling.kinds import giving
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.image import locate
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.store import Transaction

KnownFiles = Mapping[str, Mapping[str, str]]  # column → cell → digest
_KNOWN_FILES = 12


def remember_files(tx: Transaction, columns: Sequence[Column]) -> None:
    """For each column of images that has none yet."""
    names, known = giving("pixels", columns), tx.settings.get("image_digests", {})
    if not (new := [(n, c) for n, c in enumerate(columns) if c.name in names - known.keys()]):
        return
    count = tx.items.count()
    rows = tx.items.get(range(0, count, count // 200 + 1)).values()
    for place, column in new:
        cells = [as_text(row.cells[place]) for row in rows]
        cells = [cell for cell in cells if is_file(locate(cell, column))]
        some = cells[:: len(cells) // _KNOWN_FILES + 1]
        if digests := {cell: d for cell in some if (d := file_digest(locate(cell, column)))}:
            known[column.name] = digests
    tx.settings.update(image_digests=known)


def lost_columns(columns: Sequence[Column], known: KnownFiles) -> list[Column]:
    """Those of which no known file is there."""
    names = giving("pixels", columns) & known.keys()
    return [
        column
        for column in columns
        if column.name in names
        and not any(is_file(locate(cell, column)) for cell in known[column.name])
    ]


def check_found(columns: Sequence[Column], known: KnownFiles) -> None:
    for column in lost_columns(columns, known):
        was = Path(locate(next(iter(known[column.name])), column))
        raise QbcError(
            f"The images, such as {was}, are no longer there; say where they are now with "
            "`qbc columns SESSION --image-folder FOLDER`."
        )


def pointed_to(settings: Settings, known: KnownFiles, folder: str | os.PathLike[str]) -> Settings:
    """Earlier folders are kept as second choices, since each of a team may have their own."""
    place, names = Path(folder).expanduser().resolve(), giving("pixels", settings.columns)
    if not names:
        raise QbcError("The session has no column of images; name one with --kind NAME=image.")
    moved = {
        column.name: found
        for column in settings.columns
        if column.name in names and (found := _at(column, known.get(column.name, {}), place))
    }
    if not moved:
        example = next((cell for name in names for cell in known.get(name, {})), "")
        raise QbcError(
            f"{folder} does not hold the session's images; give the folder that has the same "
            f"files under the same names, such as {example!r}."
        )
    return replace(settings, columns=tuple(moved.get(c.name, c) for c in settings.columns))


def _at(column: Column, digests: Mapping[str, str], folder: Path) -> Column | None:
    """The column with its files in ``folder``, if most of the known ones are there, unchanged."""
    first = PurePath(next(iter(digests), ""))
    # Of a whole path, any of the parents may be what has moved.
    for old in [[], *([str(parent)] for parent in first.parents if first.is_absolute())]:
        tried = replace(column, folders=(str(folder), *old))
        found = {cell: locate(cell, tried) for cell in digests}
        same = sum(file_digest(path) == digests[cell] for cell, path in found.items())
        if 2 * same > len(digests) or not digests:
            return replace(column, folders=tuple(dict.fromkeys([*tried.folders, *column.folders])))
    return None
