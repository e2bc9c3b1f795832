"""Spreadsheets in, and Excel files out, in which text stays text."""

import datetime as dt
import fnmatch
import math
import re
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_cell_to_rowcol

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits
from qbc_storage.files.cells import cell_text, to_cell
from qbc_storage.files.grid import SAMPLE_ROWS, GridSource
from qbc_storage.files.source import Cell, Field, ReadOptions, Row
from qbc_storage.files.streams import seekable

_INSTEAD = "export to CSV or Parquet instead"
_ROWS = limits.Limit(1_048_575, "cannot hold more than {} rows", _INSTEAD)
_CELL = limits.Limit(32_767, "cannot hold a cell of over {} characters", _INSTEAD)
_EXACT_INTEGERS = 10**15  # Excel would round a longer one, such as an id
# Text has a style so that editing does not retype it.
_STYLES = {"text": "@", "day": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:mm:ss"}
_COVER_ROWS = 30  # a first sheet shorter than this may be only a cover or a read-me
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d+)"')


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
        self.length = self._sheet.height
        sample = list(islice(self._values(), SAMPLE_ROWS))
        self.find_table([list(map(_cell, row)) for row in sample], options)
        for name, values in zip(self.names, zip(*sample[self._start :], strict=True), strict=False):
            if (kinds := {type(v) for v in values if v != ""}) and kinds <= {dt.date, dt.datetime}:
                self.types[name] = "timestamp"

    def _choose(self, book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
        names = book.sheet_names
        listed = ", ".join(map(repr, names))
        if wanted is not None:
            known = {str(n): name for n, name in enumerate(names, 1)} | {n: n for n in names}
            if str(wanted) not in known:
                raise QbcError(f"{self.title} has no sheet {wanted!r}; choose from {listed}.")
            return book.get_sheet_by_name(known[str(wanted)])
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheet = book.get_sheet_by_name((visible or names)[0])
        for other in map(book.get_sheet_by_name, visible[1:] if sheet.height < _COVER_ROWS else ()):
            if other.height * other.width > 3 * sheet.height * sheet.width:
                sheet = other
        if len(names) > 1:
            self.note("sheets", f"Read only {sheet.name!r} of the sheets {listed} (see --sheet).")
        return sheet

    def _values(self) -> Iterator[list[Any]]:
        """A cell that is merged down a column counts for each of its rows."""
        sheet, starting = self._sheet, defaultdict(list)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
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


def write_excel(path: Path, fields: Sequence[Field], batches: Iterable[list[Row]]) -> None:
    dated = [(field.source_type or "").startswith(("timestamp", "date")) for field in fields]
    rows = chain([[field.name for field in fields]], chain.from_iterable(batches))
    with tempfile.TemporaryDirectory(prefix=f"{path.name}-", dir=path.parent) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        styles = {name: book.add_format({"num_format": code}) for name, code in _STYLES.items()}
        try:
            for number, row in enumerate(rows):
                _ROWS.check("An Excel sheet", number)
                for at, cell in enumerate(row):
                    if cell not in (None, ""):
                        _write(sheet, styles, (number, at), cell, dated[at] and number > 0)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError behind it
        finally:
            sheet.row_data_fh.close()  # XlsxWriter has no public way to abandon a workbook


class _Exact(float):
    """XlsxWriter asks for 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _write(sheet: Any, styles: dict[str, Any], at: tuple[int, int], cell: Any, dated: bool) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(*at, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT_INTEGERS):
        sheet.write_number(*at, _Exact(cell))
    elif dated and (moment := _moment(cell)):
        sheet.write_datetime(*at, moment, styles["day" if moment.time() == dt.time() else "moment"])
        sheet.set_column(at[1], at[1], 19)
    elif len(text := cell_text(cell)) > _CELL.most:
        raise _CELL.refusal(f"Row {at[0]:,} of an Excel sheet")
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a string for its own markup, and write it unescaped.
        sheet.write_rich_string(*at, text[:1], text[1:2], text[2:], styles["text"])
    else:
        sheet.write_string(*at, text, styles["text"])


def _moment(cell: Cell) -> dt.datetime | None:
    """None for what Excel's dates cannot hold: time zones, microseconds, early years."""
    try:
        moment = dt.datetime.fromisoformat(str(cell))
    except ValueError:
        return None
    return None if moment.tzinfo or "." in str(cell) or moment.year <= 1900 else moment
