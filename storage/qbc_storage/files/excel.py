"""Spreadsheets in."""

import datetime as dt
import fnmatch
import math
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits
from qbc_storage.files.cells import to_cell
from qbc_storage.files.grid import SAMPLE_ROWS, GridSource
from qbc_storage.files.source import Cell, ReadOptions, Row
from qbc_storage.files.streams import seekable
from qbc_storage.files.summary import SHEET_NAME

Merges = list[tuple[tuple[int, int], tuple[int, int]]]  # each one's first and last cell

_COVER_ROWS = 30  # a first sheet shorter than this may be only a cover or a read-me
_ROW_SPAN = re.compile(rb'number-rows-spanned="(?!1")')
_FIRST_ROW_ONLY = (
    "In an OpenDocument file, a cell merged over several rows counts only for the first. Save it "
    "as .xlsx to make it count for each."
)
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d+)"')


class SheetSource(GridSource):
    blank = None

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "excel")
        with seekable(path) as content:
            try:
                _check_size(path, content)
                self._sheet, self._merges = self._choose(
                    CalamineWorkbook.from_filelike(content), options.sheet
                )
                if _hides_merges(content):
                    self.note("merged", _FIRST_ROW_ONLY)
            except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
                raise QbcError(
                    f"{path} is damaged, has a password or is not a spreadsheet; save it again "
                    "as .xlsx or CSV, and unpack it first if it is a zip archive."
                ) from error
        self.understood["sheet"] = self._sheet.name
        self.length = self._sheet.height
        sample = list(islice(self._values(), SAMPLE_ROWS))
        self.find_table([list(map(_cell, row)) for row in sample], options)
        for name, values in zip(self.names, zip(*sample[self._start :], strict=True), strict=False):
            if (kinds := {type(v) for v in values if v != ""}) and kinds <= {dt.date, dt.datetime}:
                self.types[name] = "timestamp"

    def _choose(self, book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, Merges]:
        names = book.sheet_names
        listed = ", ".join(map(repr, names))
        if wanted is not None:
            known = {str(n): name for n, name in enumerate(names, 1)} | {n: n for n in names}
            if str(wanted) not in known:
                raise QbcError(f"{self.title} has no sheet {wanted!r}; choose from {listed}.")
            return _load(book, known[str(wanted)])
        names = [name for name in names if name != SHEET_NAME] or names
        shown = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        visible = [name for name in shown if name in names]
        sheet, merges = _load(book, (visible or names)[0])
        for name in visible[1:] if sheet.height < _COVER_ROWS else ():
            other, its_merges = _load(book, name)
            if other.height * other.width > 3 * sheet.height * sheet.width:
                sheet, merges = other, its_merges
        if len(names) > 1:
            self.note("sheets", f"Read only {sheet.name!r} of the sheets {listed} (see --sheet).")
        return sheet, merges

    def _values(self) -> Iterator[list[Any]]:
        """A cell that is merged down a column counts for each of its rows."""
        sheet, starting = self._sheet, defaultdict(list)
        for (top, left), (bottom, _) in self._merges:
            starting[top].append((left - (sheet.start or (0, 0))[1], bottom))
        running: list[tuple[int, int, Any]] = []
        for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
            running = [run for run in running if run[1] >= number]
            for at, _, value in running:
                row[at] = value
                self.note("merged", "A cell merged over several rows counts for each of them.")
            running += [(at, end, row[at]) for at, end in starting[number] if 0 <= at < len(row)]
            yield row

    def _grid(self) -> Iterator[Row]:
        return (list(map(_cell, row)) for row in self._values())


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, Merges]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _hides_merges(content: IO[bytes]) -> bool:
    if not zipfile.is_zipfile(content):
        return False
    with zipfile.ZipFile(content) as archive:
        return "content.xml" in archive.namelist() and bool(
            _ROW_SPAN.search(archive.read("content.xml"))
        )


def _cell(value: Any) -> Cell:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)  # a spreadsheet has one type of number
    return None if value == "" else to_cell(value)


def _check_size(path: Path, content: IO[bytes]) -> None:
    limits.WHOLE_FILE.check(path, path.stat().st_size)
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.EXPANSION.check(path, size, path.stat().st_size)
            limits.WHOLE_FILE.check(path, size)
            # One stray cell far out would make the reader lay out all the cells between.
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/sheet*"):
                with archive.open(name) as member:
                    for corner in map(bytes.decode, _DIMENSION.findall(member.read(4096))):
                        cells = math.prod(n + 1 for n in xl_cell_to_rowcol(corner))
                        limits.SHEET.check(f"A sheet of {path}, up to {corner},", cells)
    content.seek(0)
