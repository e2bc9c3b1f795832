"""A grid of cells as a table, with a notice for each row that is skipped or mended."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import cell_text
from qbc_storage.files.formulas import needs_guard, unguarded
from qbc_storage.files.header import filled, read_header, title_rows, usual_width
from qbc_storage.files.source import Cell, ReadOptions, Row, Source
from qbc_storage.phrases import counted

SAMPLE_ROWS = 1000
_EXPORT_MARK = "qbc_label"
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|sum|summe|gesamt|totale|итого|合计|合計)\W*")
_ODDITIES = {
    "empty": "Skipped {} with nothing in any cell.",
    "short": "{} had too few cells, first {}; the missing ones are blank.",
    "long": "{} had too many cells, first {}; the extra ones are kept in added columns.",
    "repeat": "The header comes again in {}, first {}, kept among the items.",
}


class GridSource(Source):
    """Delimited text or a sheet."""

    blank: Cell = ""

    @abstractmethod
    def _grid(self) -> Iterator[Row]:
        """Every record of the file."""

    def find_table(self, sample: Sequence[Row], options: ReadOptions) -> None:
        titles = title_rows(sample) if options.skip_rows is None else options.skip_rows
        if titles < 0:
            raise QbcError(f"--skip-rows cannot be {titles}; give 0 or more.")
        while titles < len(sample) and not filled(sample[titles]):
            titles += 1
        table = [row for row in sample[titles:] if filled(row)]
        if not table:
            raise QbcError(f"{self.title} has no rows; check the file and any --skip-rows.")
        self._exported = _EXPORT_MARK in table[0]
        known = self._exported and options.header is None
        depth = 1 if known else read_header(self, table, options)
        self._header = table[0] if depth else None
        self._start = titles + depth
        names = list(map(cell_text, table[0])) if depth else [""] * usual_width(table)
        if depth and _has_row_names(table[depth:], len(names)):
            names.insert(0, "")
            self.note("row names", "The header is one name short, so the first column has none.")
        self._width = len(names)
        self._unguard = options.unguard
        if self._unguard is None and self._exported and self.blank == "":  # unless it is a raw one
            self._unguard = not any(needs_guard(c) and c[0] != "'" for row in table for c in row)
        self.add_names(map(unguarded, names) if self._unguard else names)
        list(self._mended(table[depth:]))  # to name the extra cells of long rows
        self.understood |= {"header": bool(depth), "skip_rows": titles}
        if skipped := [*filter(None, map(filled, sample[:titles]))]:
            rows, first = counted(len(skipped), "title row"), cell_text(skipped[0][0])[:40]
            self.note("titles", f"Skipped {rows}, starting {first!r}; --skip-rows sets how many.")

    def _rows(self) -> Iterator[Row]:
        return self._table_rows(islice(self._grid(), self._start, None))

    def _table_rows(self, records: Iterable[Row]) -> Iterator[Row]:
        rows = self._mended(records)
        return (list(map(unguarded, row)) for row in rows) if self._unguard else rows

    def _mended(self, records: Iterable[Row]) -> Iterator[Row]:
        oddities: dict[str, list[int]] = {}  # how many there are, and where the first is
        number, last = 1, []
        for row in records:
            if len(row) != self._width or row == self._header or not str(row[0] or "").strip():
                while len(row) > self._width and row[-1] == self.blank:
                    row = row[:-1]
                if oddity := self._oddity(row):
                    oddities.setdefault(oddity, [0, number])[0] += 1
                if oddity == "empty":
                    continue
                if len(row) > len(self.names):
                    self.add_names([""] * (len(row) - len(self.names)))
            number, last = number + 1, row
            yield row
        if self._width > 1 and any(_TOTAL.fullmatch(str(cell)) for cell in filled(last)[:1]):
            self.note("total", "The last row looks like a total, and is kept as an item.")
        for oddity, (count, first) in oddities.items():
            self.note(oddity, _ODDITIES[oddity].format(counted(count, "row"), f"row {first:,}"))

    def _oddity(self, row: Row) -> str | None:
        if not filled(row) and not (self._exported and len(row) == self._width):
            return "empty"
        if len(row) != self._width:
            return "short" if len(row) < self._width else "long"
        return "repeat" if row == self._header and self._width > 1 else None


def _has_row_names(rows: Sequence[Row], names: int) -> bool:
    """As R writes them: each row starts with a name of its own, which the header leaves out."""
    if {len(row) for row in rows} != {names + 1}:
        return False
    return len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)
