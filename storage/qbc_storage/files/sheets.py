"""Excel and OpenDocument spreadsheets."""

import datetime as dt
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits
from qbc_storage.files.cells import to_cell
from qbc_storage.files.chunks import Chunk
from qbc_storage.files.grid import SAMPLE_ROWS, GridSource
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import Cell
from qbc_storage.files.streams import check_expansion, check_fits, seekable

_COVER_ROWS = 30  # a first sheet shorter than this may be only a cover or a read-me
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


class SheetSource(GridSource):
    blank = None

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "excel")
        with seekable(path) as content:
            try:
                _check_size(path, content)
                self._sheet = self._choose(CalamineWorkbook.from_filelike(content), options.sheet)
            except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
                raise QbcError(
                    f"{path} is damaged, has a password or is not a spreadsheet; save it again "
                    "as .xlsx or CSV, and unpack it first if it is a zip archive."
                ) from error
        self.understood["sheet"] = self._sheet.name
        sample = list(islice(self._rows(), SAMPLE_ROWS))
        self.find_table([list(map(_cell, row)) for row in sample], options)
        for name, values in zip(self.names, zip(*sample[self._start :], strict=True), strict=False):
            if (kinds := {type(v) for v in values if v != ""}) and kinds <= {dt.date, dt.datetime}:
                self.types[name] = "timestamp"

    def _choose(self, book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
        names = book.sheet_names
        listed = ", ".join(map(repr, names))
        if wanted is not None:
            wanted = str(wanted)
            if wanted in names:
                return book.get_sheet_by_name(wanted)
            if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
                return book.get_sheet_by_index(int(wanted) - 1)
            raise QbcError(f"{self.title} has no sheet {wanted!r}; choose from {listed}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheet = book.get_sheet_by_name((visible or names)[0])
        for other in map(book.get_sheet_by_name, visible[1:] if sheet.height < _COVER_ROWS else ()):
            if other.height * other.width > 3 * sheet.height * sheet.width:
                sheet = other
        if len(names) > 1:
            self.note("sheets", f"Read only {sheet.name!r} of the sheets {listed} (see --sheet).")
        return sheet

    def _rows(self) -> Iterator[list[Any]]:
        return iter(self._sheet.iter_rows() if self._sheet.height else ())

    def _grid(self) -> Iterator[Chunk]:
        rows, done = self._rows(), 0
        while batch := [list(map(_cell, row)) for row in islice(rows, self.batch_rows())]:
            done += len(batch)
            self.fraction = min(1, done / self._sheet.height)
            yield Chunk(batch)


def _cell(value: Any) -> Cell:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)  # a spreadsheet has one type of number
    return None if value == "" else to_cell(value)


def _check_size(path: Path, content: IO[bytes]) -> None:
    check_fits(path, path.stat().st_size)
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            size = sum(member.file_size for member in archive.infolist())
            check_expansion(path, path.stat().st_size, size)
            check_fits(path, size)
            for name in archive.namelist():
                if name.startswith("xl/worksheets/sheet"):
                    with archive.open(name) as member:
                        _check_range(path, member.read(4096))
    content.seek(0)


def _check_range(path: Path, start: bytes) -> None:
    """One stray cell far out would make the reader lay out all the cells between."""
    if found := _DIMENSION.search(start):
        width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(found[1])))
        if width * int(found[2]) > limits.SHEET_CELLS:
            raise QbcError(
                f"A sheet of {path} reaches cell {(found[1] + found[2]).decode()}, past the limit "
                f"of {limits.SHEET_CELLS:,} cells; delete the unused ones or save it as CSV."
            )
