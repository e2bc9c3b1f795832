"""Finding the table in a grid of cells: title rows, the header, and rows of the wrong width."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import cell_text
from qbc_storage.files.formulas import looks_guarded, unguarded
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import Cell, Row, Source
from qbc_storage.phrases import counted

SAMPLE_ROWS = 1000
_MOST_TITLE_ROWS = 20
_EXPORT_MARK = "qbc_label"
_FIGURE = re.compile(r"[-+−(]?[$€£]? ?[.,]?\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)? ?[%€)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_USUAL = re.compile(r"(?i)text|message|comment|review|title|name|description|sentence|content")
_GAPS = {"", "?", "-", "na", "n/a", "nan", "null"}


class GridSource(Source):
    """Delimited text or a sheet."""

    blank: Cell = ""

    @abstractmethod
    def _grid(self) -> Iterator[list[Row]]:
        """Every record of the file, in batches."""

    def find_table(self, sample: Sequence[Row], options: ReadOptions) -> None:
        titles = title_rows(sample) if options.skip_rows is None else options.skip_rows
        if titles < 0:
            raise QbcError(f"--skip-rows cannot be {titles}; give 0 or more.")
        while titles < len(sample) and not filled(sample[titles]):
            titles += 1
        table = [row for row in sample[titles:] if not is_blank(row)]
        if not table:
            raise QbcError(f"{self.title} has no rows; check the file and any --skip-rows.")
        self._exported = _EXPORT_MARK in table[0]
        header = self._exported or has_header(table) if options.header is None else options.header
        self._header = table[0] if header else None
        self._start = titles + header
        self._width = len(table[0]) if header else usual_width(table)
        self._unguard = options.unguard
        if self._unguard is None:
            self._unguard = self.blank == "" and self._exported and looks_guarded(table)
        names = [cell_text(cell) for cell in table[0]] if header else [""] * self._width
        self.add_names(map(unguarded, names) if self._unguard else names)
        self._mended(table[header:], 0, {})  # to name the extra cells of long rows
        self.understood |= {"header": header, "skip_rows": titles}
        if skipped := [row for row in sample[:titles] if filled(row)]:
            self.note(
                "titles",
                f"Skipped {counted(len(skipped), 'title row')} above the table, starting "
                f"{cell_text(filled(skipped[0])[0])[:40]!r}; --skip-rows sets how many.",
            )
        if header and options.header is None and len(names) == 1 and not _USUAL.search(names[0]):
            self.note(
                "header",
                f"The first row, {names[0][:40]!r}, is taken for the column's name; "
                "--no-header makes it an item.",
            )
        if not header and options.header is None:
            self.note("header", "The first row looks like data, so it is an item (see --header).")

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
            and not any(is_blank(row) for row in batch if not row[0] or str(row[0]).isspace())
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
        return [row + [self.blank] * (len(self.names) - len(row)) for row in rows]

    def _oddity(self, row: Row) -> str | None:
        if is_blank(row) and not (self._exported and len(row) == self._width):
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


def filled(row: Row) -> Row:
    return [cell for cell in row if cell is not None and str(cell).strip()]


def is_blank(row: Row) -> bool:
    return all(cell is None or not str(cell).strip() for cell in row)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest width. Of two as common, the greater."""
    counts = Counter(len(row) for row in rows if not is_blank(row))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def title_rows(sample: Sequence[Row]) -> int:
    """How many rows stand above the table: those clearly narrower than the rows below."""
    width = usual_width(sample)
    sizes = sorted(size for row in sample[:100] if (size := len(filled(row))))
    usual = sizes[len(sizes) // 2] if sizes else 0
    for position, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        size = len(filled(row))
        lone = size == 1 and usual > 1 and bool(filled(row[:-1]) or len(row) < width)
        comment = cell_text(row[0] if row else "").startswith("#") and len(row) != width
        spaced = size < usual and not any(map(filled, sample[position + 1 : position + 2]))
        if size and not (lone or comment or spaced or size <= usual / 3):
            return position
    return 0


def has_header(table: Sequence[Row]) -> bool:
    """Yes, unless the first row resembles the rows below it."""
    first = [cell_text(cell).strip() for cell in table[0]]
    if len(first) > 2 and first[:3] == ["0", "1", "2"]:  # as pandas numbers its columns
        return all(name == str(n) or not name.isdigit() for n, name in enumerate(first))
    years = [int(name) for name in first if _YEAR.fullmatch(name)]
    if len(years) > 1 and years == list(range(years[0], years[0] + len(years))):
        below = [cell_text(cell) for row in table[1:3] for cell in row]
        return sum(bool(_YEAR.fullmatch(cell)) for cell in below) < len(years)
    body = [row for row in table[1 : max(200, 5000 // len(first))] if row != table[0]]
    votes: Counter[str | None] = Counter()
    for position, name in enumerate(first[:200]):
        below = [cell_text(row[position]).strip() for row in body if position < len(row)]
        votes[_resembles(name, [cell for cell in below if cell.lower() not in _GAPS])] += 1
    return bool(votes["name"]) or votes["data"] <= votes["short name"] / 2


def _resembles(cell: str, below: list[str]) -> str | None:
    if cell.lower() in _GAPS or not below:
        return None
    if cell in below and cell.lower() not in ("text", "label"):
        return "data"
    figures = sum(bool(_FIGURE.fullmatch(other)) for other in below) / len(below)
    if _FIGURE.fullmatch(cell):
        return "data" if figures else "name"
    if figures >= 0.9:
        return "name"
    if _is_sentence(cell, below):
        return "data"
    short = cell.isidentifier() and 3 * len(cell) * len(below) < sum(map(len, below))
    return "short name" if short else None


def _is_sentence(cell: str, below: list[str]) -> bool:
    words = len(cell.split())
    if cell.endswith(("?", ":")):  # a survey's question is a name, unless more questions follow
        return words > 2 and sum(other[-1] == cell[-1] for other in below) > len(below) / 4
    return words > 8 or (words > 3 and cell.endswith((".", "!")))
