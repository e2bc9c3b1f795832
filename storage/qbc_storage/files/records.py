"""Lines of delimited text to records, by the csv module."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal

from qbc_storage.files import limits

_STAND_IN = "\uffff"  # for a delimiter that is not one character, which the csv module needs
_MOST_PIECES = 200

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.CELL_CHARACTERS))


class Splitter:
    """Splits at a delimiter, which is "" for one cell a line and " " for any run of blanks.

    A line that is not valid CSV is kept as typed, and so is one whose open quotation mark would
    swallow the next lines into a record that is not ``width`` cells wide.
    """

    def __init__(self, delimiter: str, quoting: bool, width: int = 0) -> None:
        self.delimiter, self.quoting, self.width = delimiter, quoting, width
        self._mark = delimiter if len(delimiter) == 1 else _STAND_IN
        self.quoted = self.strays = self.multiline = 0

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.delimiter == " ":
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        if len(self.delimiter) < 2:
            return self._records(iter(lines))
        records = self._records(line.replace(self.delimiter, _STAND_IN) for line in lines)
        return ([cell.replace(_STAND_IN, self.delimiter) for cell in row] for row in records)

    def _records(self, lines: Iterator[str]) -> Iterator[list[str]]:
        taken: list[str] = []  # the lines of the record in hand
        returned: deque[str] = deque()

        def feed() -> Iterator[str]:
            while line := returned.popleft() if returned else next(lines, ""):
                taken.append(line)
                yield line

        while True:
            try:
                for record in self._reader(feed()):
                    if '"' in taken[0] and not self._accept(record, taken):
                        break
                    taken.clear()
                    yield record
            except csv.Error:
                pass
            if not taken:
                return
            yield self._as_typed(taken[0])
            returned.extendleft(reversed(taken[1:]))
            taken.clear()

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
        aligned = self._mark == " "
        return csv.reader(
            lines, delimiter=self._mark, quoting=quoting, strict=True, skipinitialspace=aligned
        )

    def _accept(self, record: list[str], lines: list[str]) -> bool:
        first, mark = lines[0], self._mark
        if len(lines) > 1:
            if self.width not in (0, len(record)) and first.count(mark) + 1 == self.width:
                return False
            self.multiline += 1
        elif f'{mark} "' in mark + first and any(cell.startswith(' "') for cell in record):
            return False  # a blank before a quoted cell
        self.quoted += (mark + first).count(mark + '"')
        return True

    def _as_typed(self, line: str) -> list[str]:
        """Only marks that enclose a whole cell are taken off."""
        pieces = deque(line.rstrip("\r\n").split(None if self._mark == " " else self._mark))
        cells = []
        while pieces:
            cell = pieces.popleft()
            if self.quoting and cell.lstrip(" ").startswith('"'):
                cell = self._enclosed(cell, pieces)
            cells.append(cell)
        return cells

    def _enclosed(self, first: str, rest: deque[str]) -> str:
        text, used = first, 0
        while text.replace('\\"', "").count('"') % 2 and used < min(len(rest), _MOST_PIECES):
            text, used = text + self._mark + rest[used], used + 1
        text = text.strip(" ")
        inner = text[1:-1].replace('\\"', "")
        stray = '"' in inner.replace('""', "") or not text[1:].endswith('"')
        self.strays += stray
        self.quoted += not stray
        if stray and not (used and text.endswith('"') and inner.count('"') % 2 == 0):
            return first
        for _ in range(used):
            rest.popleft()
        return text[1:-1] if stray else text[1:-1].replace('\\"' if '\\"' in text else '""', '"')
