"""A grid of cells as a table, with a notice for each row that is skipped or mended."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from qbc_plugin.errors import QbcError
from qbc_storage.files import header
from qbc_storage.files.cells import cell_text
from qbc_storage.files.formulas import looks_guarded, unguarded
from qbc_storage.files.header import filled
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import Cell, Row, Source
from qbc_storage.phrases import counted

SAMPLE_ROWS = 1000
_EXPORT_MARK = "qbc_label"


class GridSource(Source):
    """Delimited text or a sheet."""

    blank: Cell = ""

    @abstractmethod
    def _grid(self) -> Iterator[list[Row]]:
        """Every record of the file, in batches."""

    def find_table(self, sample: Sequence[Row], options: ReadOptions) -> None:
        titles = header.title_rows(sample) if options.skip_rows is None else options.skip_rows
        if titles < 0:
            raise QbcError(f"--skip-rows cannot be {titles}; give 0 or more.")
        while titles < len(sample) and not filled(sample[titles]):
            titles += 1
        table = [row for row in sample[titles:] if filled(row)]
        if not table:
            raise QbcError(f"{self.title} has no rows; check the file and any --skip-rows.")
        self._exported = _EXPORT_MARK in table[0]
        depth = (
            1
            if self._exported and options.header is None
            else header.read_header(self, table, options)
        )
        self._header = table[0] if depth else None
        self._start = titles + depth
        names = (
            [cell_text(cell) for cell in table[0]] if depth else [""] * header.usual_width(table)
        )
        if depth and _has_row_names(table[depth:], len(names)):
            names.insert(0, "")
            self.note("row names", "The header is one name short, so the first column has none.")
        self._width = len(names)
        self._unguard = options.unguard
        if self._unguard is None:
            self._unguard = self.blank == "" and self._exported and looks_guarded(table)
        self.add_names(map(unguarded, names) if self._unguard else names)
        self._mended(table[depth:], 0, {})  # to name the extra cells of long rows
        self.understood |= {"header": bool(depth), "skip_rows": titles}
        if skipped := [row for row in sample[:titles] if filled(row)]:
            self.note(
                "titles",
                f"Skipped {counted(len(skipped), 'title row')} above the table, starting "
                f"{cell_text(filled(skipped[0])[0])[:40]!r}; --skip-rows sets how many.",
            )

    def _read(self) -> Iterator[list[Row]]:
        oddities: dict[str, list[int]] = {}  # how many there are, and where the first is
        skip, seen = self._start, 0
        for records in self._grid():
            batch, skip = records[skip:], max(0, skip - len(records))
            if not self._is_regular(batch):
                batch = self._mended(batch, seen, oddities)
            if self._unguard:
                batch = [[unguarded(c) if c[:1] == "'" else c for c in row] for row in batch]
            seen += len(batch)
            yield batch

    def _is_regular(self, batch: list[Row]) -> bool:
        return (
            set(map(len, batch)) == {self._width} == {len(self.names)}
            and self._header not in batch
            and all(filled(row) for row in batch if not row[0] or str(row[0]).isspace())
        )

    def _mended(self, batch: list[Row], seen: int, oddities: dict[str, list[int]]) -> list[Row]:
        rows: list[Row] = []
        for row in batch:
            while len(row) > self._width and row[-1] == self.blank:
                row = row[:-1]
            if oddity := self._oddity(row):
                oddities.setdefault(oddity, [0, seen + len(rows) + 1])[0] += 1
            if oddity != "empty":
                rows.append(row)
        self.add_names([""] * (max(map(len, rows), default=0) - len(self.names)))
        for oddity, (number, first) in oddities.items():
            self.note(oddity, _ODDITIES[oddity].format(counted(number, "row"), f"row {first:,}"))
        return self.padded(rows, seen)

    def _oddity(self, row: Row) -> str | None:
        if not filled(row) and not (self._exported and len(row) == self._width):
            return "empty"
        if len(row) != self._width:
            return "short" if len(row) < self._width else "long"
        return "repeat" if row == self._header and self._width > 1 else None


_ODDITIES = {
    "empty": "Skipped {} with nothing in any cell.",
    "short": "{} had too few cells, first {}; the missing ones are blank.",
    "long": "{} had too many cells, first {}; the extra ones are kept in added columns.",
    "repeat": "The header comes again in {}, first {}, kept among the items.",
}


def _has_row_names(rows: Sequence[Row], names: int) -> bool:
    """As R writes them: each row starts with a name of its own, which the header leaves out."""
    if {len(row) for row in rows} != {names + 1}:
        return False
    return len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)
