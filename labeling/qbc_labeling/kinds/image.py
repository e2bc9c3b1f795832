"""Paths of image files. The model learns from the pixels, and never from the path."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from qbc_labeling import images
from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import ColumnKind, Hints, Reading, Respelling, Sample
from qbc_labeling.kinds.cells import as_text

_NAMED = 0.75  # the share of cells that must end as images do; that the files exist says more
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # of a file's name that is not UTF-8


class Image(ColumnKind):
    name, title, turn = "image", "Images", -1
    features, gap, names_files = ("pixels",), "", True

    def recognise(self, sample: Sample, hints: Hints) -> Reading | None:
        if hints.kind is None:
            named = [text for text in sample.values if text[-5:].lower().endswith(images.SUFFIXES)]
            if not named or sample.share(named) < _NAMED * sample.share(sample.values):
                return None
        # Paths in a table start at the table's folder, or else at the working one.
        starts = filter(None, (hints.folder, str(Path.cwd())))
        each = [Column(sample.name, kind=self.name, gaps=sample.gaps, folders=(f,)) for f in starts]
        column = max(each, key=partial(_share_found, sample))
        if _share_found(sample, column) >= 0.5:
            return column, []
        doubt = f"Most files in {sample.name!r} are not found; --image-folder says where they are."
        return (column, [doubt]) if hints.kind else None

    def parser(self, column: Column) -> Callable[[Any], str]:
        return partial(locate, column=column)

    def key(self, cell: Any, column: Column) -> str | float:
        return images.file_digest(locate(cell, column)) or super().key(cell, column)

    def fault(self, cell: Any, column: Column) -> str | None:
        return images.fault_of(path) if (path := locate(cell, column)) else None

    def respelling(self, column: Column, stored: Sample, new: Sample, hints: Hints) -> Respelling:
        """Another file's paths start at its own folder, unless they lead nowhere from there."""
        folders = (hints.folder or str(Path.cwd()), str(Path.cwd()), *column.folders)
        return partial(_respelled, theirs=replace(column, folders=folders), ours=column), []

    def may_be_ids(self, texts: list[str]) -> bool:
        return False


def locate(cell: Any, column: Column) -> str:
    """The path of a cell's file, or where it would be if it is missing. A gap gives ""."""
    text = as_text(cell)
    if text.strip() in ("", *column.gaps):
        return ""
    found = next(filter(images.is_file, _places(text, column.folders)), None)
    return found or next(_places(text, column.folders))


def paths_in(row: Sequence[Any], columns: Sequence[Column]) -> tuple[str, ...]:
    """Of the images that a row is classified by."""
    pairs = [(cell, c) for cell, c in zip(row, columns, strict=True) if c.role == "feature"]
    return tuple(filter(None, (locate(cell, c) for cell, c in pairs if c.kind == Image.name)))


def _places(text: str, folders: tuple[str, ...]) -> Iterator[str]:
    unescaped = _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), text)
    for spelling in dict.fromkeys([text, text.strip(), unescaped, text.strip().replace("\\", "/")]):
        path = PurePath(spelling)
        if path.is_absolute():
            yield spelling
            # One below a folder that has moved is now below the folder's new place.
            tails = [path.relative_to(old) for old in folders if path.is_relative_to(old)]
        else:
            tails = [path]
        for folder in folders or (os.curdir,):
            yield from (str(Path(folder, tail).absolute()) for tail in tails)


def _share_found(sample: Sample, column: Column) -> float:
    found = [images.is_file(locate(value, column)) for value in sample.probes]
    return sum(found) / max(len(found), 1)


def _same_file(path: str, other: str) -> bool:
    both = images.is_file(other)
    return path == other or (both and images.file_digest(path) == images.file_digest(other))


def _respelled(text: str, *, theirs: Column, ours: Column) -> str:
    path = locate(text, theirs)
    if not images.is_file(path) or _same_file(path, locate(text, ours)):
        return text
    found = PurePath(os.path.normpath(path))
    tails = [found.relative_to(f).as_posix() for f in ours.folders[:1] if found.is_relative_to(f)]
    return [*tails, str(found)][0].encode(errors="backslashreplace").decode()
