"""Writing Excel files, in which text stays text."""

import datetime as dt
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import cell_text
from qbc_storage.files.source import Cell, Field, Row

_MOST_ROWS, _MOST_CHARACTERS = 1_048_576, 32_767
_EXACT_DIGITS = 15


def write_excel(path: Path, fields: Sequence[Field], batches: Iterable[list[Row]]) -> None:
    dated = [(field.source_type or "").startswith(("timestamp", "date")) for field in fields]
    with tempfile.TemporaryDirectory(prefix=f"{path.name}-", dir=path.parent) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        sheet = _Sheet(book)
        header = [field.name for field in fields]
        try:
            for number, row in enumerate(chain([header], chain.from_iterable(batches))):
                if number == _MOST_ROWS:
                    raise _too_much(f"more than {_MOST_ROWS - 1:,} rows")
                for position, cell in enumerate(row):
                    sheet.write(number, position, cell, dated[position] and number > 0)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError behind it
        finally:
            sheet.release()


class _Exact(float):
    """XlsxWriter asks for 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._text = book.add_format({"num_format": "@"})  # so that editing does not retype it
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, row: int, column: int, cell: Cell, dated: bool) -> None:
        if cell is None or cell == "":
            return
        if isinstance(cell, bool):
            self._sheet.write_boolean(row, column, cell)
        elif isinstance(cell, int | float) and _survives(cell):
            self._sheet.write_number(row, column, _Exact(cell))
        elif dated and (moment := _moment(cell)):
            style = self._day if moment.time() == dt.time() else self._moment
            self._sheet.write_datetime(row, column, moment, style)
            self._sheet.set_column(column, column, 19)
        else:
            self._write_text(row, column, cell_text(cell))

    def _write_text(self, row: int, column: int, text: str) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise _too_much(f"the {len(text):,} characters of a cell in row {row:,}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take such a string for its own markup, and write it unescaped.
            self._sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], self._text)
        else:
            self._sheet.write_string(row, column, text, self._text)

    def release(self) -> None:
        """XlsxWriter has no public way to abandon a workbook."""
        self._sheet.row_data_fh.close()


def _survives(number: float) -> bool:
    """Excel would round a long integer, such as an id."""
    return isinstance(number, float) or abs(number) < 10**_EXACT_DIGITS


def _moment(cell: Cell) -> dt.datetime | None:
    """None for what Excel's dates cannot hold: time zones, microseconds, early years."""
    try:
        moment = dt.datetime.fromisoformat(str(cell))
    except ValueError:
        return None
    return None if moment.tzinfo or "." in str(cell) or moment.year <= 1900 else moment


def _too_much(what: str) -> QbcError:
    return QbcError(f"An Excel sheet cannot hold {what}; export to CSV or Parquet instead.")
