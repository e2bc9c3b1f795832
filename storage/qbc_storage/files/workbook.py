"""Excel files out: ready to read and filter, and with text that stays text."""

import datetime as dt
import math
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from qbc_storage.files import limits
from qbc_storage.files.cells import cell_text
from qbc_storage.files.source import Cell, Field, Row
from qbc_storage.files.summary import SHEET_NAME, Section, Summarise

_INSTEAD = "export to CSV or Parquet instead"
_ROWS = limits.Limit(1_048_575, "cannot hold more than {} rows", _INSTEAD)
_CELL = limits.Limit(32_767, "cannot hold a cell of over {} characters", _INSTEAD)
_EXACT_INTEGERS = 10**15  # Excel would round a longer one, such as an id
_TEXT = {"num_format": "@"}  # so that editing does not retype it
_HEADER = _TEXT | {"bold": True, "bg_color": "#E7ECF2", "bottom": 1}
_STYLES: dict[str, dict[str, Any]] = {
    "text": _TEXT,
    "header": _HEADER,
    "day": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "heading": _TEXT | {"bold": True, "font_size": 13},
    "paragraph": {"text_wrap": True, "valign": "top"},
    "figures' header": _HEADER | {"align": "right", "text_wrap": True},
    "count": {"num_format": "#,##0"},
    "share": {"num_format": "0.0%"},
}
# Widths are in characters. A header shares its cell with the filter's button.
_NARROWEST, _WIDEST, _BUTTON, _MARGIN = 8, 60, 4, 2
_MEASURED_ROWS = 1000
_FIGURES, _FIGURE_WIDTH, _NAME_WIDTH = 6, 13, 18
_LINE_POINTS = 15

Styles = dict[str, Any]


def write_excel(
    path: Path,
    fields: Sequence[Field],
    batches: Iterable[list[Row]],
    summarise: Summarise | None = None,
) -> None:
    with tempfile.TemporaryDirectory(prefix=f"{path.name}-", dir=path.parent) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        try:
            _write_rows(book.add_worksheet(), styles, fields, chain.from_iterable(batches))
            if summarise:
                _write_summary(book.add_worksheet(SHEET_NAME), styles, summarise())
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError behind it
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()  # XlsxWriter has no public way to abandon a workbook


def _write_rows(sheet: Any, styles: Styles, fields: Sequence[Field], rows: Iterable[Row]) -> None:
    dated = [(field.source_type or "").startswith(("timestamp", "date")) for field in fields]
    for at, field in enumerate(fields):
        _write_text(sheet, (0, at), field.name, styles["header"])
    # XlsxWriter's autofit needs all the rows in memory. A column may start late, as labels do.
    widths, measured = [_width(field.name) + _BUTTON for field in fields], [0] * len(fields)
    number = 0
    for number, row in enumerate(rows, 1):
        _ROWS.check("An Excel sheet", number)
        for at, cell in enumerate(row):
            if cell not in (None, ""):
                _write(sheet, styles, (number, at), cell, dated[at])
                if measured[at] < _MEASURED_ROWS:
                    measured[at] += 1
                    widths[at] = max(widths[at], _width(cell) + _MARGIN)
    for at, width in enumerate(widths):
        sheet.set_column(at, at, min(max(width, _NARROWEST), _WIDEST))
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, number, len(fields) - 1)


def _write_summary(sheet: Any, styles: Styles, sections: Sequence[Section]) -> None:
    names = (_width(row[0]) + _MARGIN for section in sections for row in section.table)
    first = max([_NAME_WIDTH, *names])
    sheet.set_column(0, 0, first)
    sheet.set_column(1, _FIGURES, _FIGURE_WIDTH)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    number = 0
    for heading, paragraphs, table in sections:
        _write_text(sheet, (number, 0), heading, styles["heading"])
        for text in paragraphs:
            number += 1
            # A spreadsheet does not fit a row's height to merged cells.
            lines = math.ceil(len(text) / (first + _FIGURES * _FIGURE_WIDTH))
            sheet.set_row(number, _LINE_POINTS * lines + 3)
            sheet.merge_range(number, 0, number, _FIGURES, "", styles["paragraph"])
            _write_text(sheet, (number, 0), text, styles["paragraph"])
        for place, (name, *figures) in enumerate(table):
            number += 1
            _write_text(sheet, (number, 0), str(name), styles["text" if place else "header"])
            for at, figure in enumerate(figures, 1):
                if isinstance(figure, str):
                    sheet.set_row(number, 2 * _LINE_POINTS)
                    _write_text(sheet, (number, at), figure, styles["figures' header"])
                elif figure is not None:
                    style = styles["share" if isinstance(figure, float) else "count"]
                    sheet.write_number(number, at, figure, style)
        number += 2


def _width(cell: Cell) -> int:
    """A spreadsheet shortens a fraction to fit, and gives an Asian character two places."""
    text = f"{cell:.8g}" if isinstance(cell, float) else cell_text(cell)[:_WIDEST]
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


class _Exact(float):
    """XlsxWriter asks for 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _write(sheet: Any, styles: Styles, at: tuple[int, int], cell: Any, dated: bool) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(*at, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT_INTEGERS):
        sheet.write_number(*at, _Exact(cell))
    elif dated and (moment := _moment(cell)):
        sheet.write_datetime(*at, moment, styles["day" if moment.time() == dt.time() else "moment"])
    else:
        _write_text(sheet, at, cell_text(cell), styles["text"])


def _write_text(sheet: Any, at: tuple[int, int], text: str, style: Any) -> None:
    if len(text) > _CELL.most:
        raise _CELL.refusal(f"Row {at[0]:,} of an Excel sheet")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a string for its own markup, and write it unescaped.
        sheet.write_rich_string(*at, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(*at, text, style)


def _moment(cell: Cell) -> dt.datetime | None:
    """None for what Excel's dates cannot hold: time zones, microseconds, early years."""
    try:
        moment = dt.datetime.fromisoformat(str(cell))
    except ValueError:
        return None
    return None if moment.tzinfo or "." in str(cell) or moment.year <= 1900 else moment
