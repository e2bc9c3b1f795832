"""Lines of delimited text to records, by the csv module."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice

from qbc_storage.files import limits

_STAND_IN = "\uffff"  # for a delimiter that is not one character, which the csv module needs
_MOST_PIECES = 200
# Writers double a quotation mark inside a cell, or escape it, or leave it as it is.
_ENCLOSED = [
    (re.compile(r' *"((?:[^"]|"")*+)" *'), '""'),
    (re.compile(r'"((?:[^"\\]|\\.)*+)"'), '\\"'),
    (re.compile(r'"([^"]*+(?:"[^"]*+"[^"]*+)+?)"'), '"'),
]

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.CELL.most))


class Splitter:
    """Splits at a delimiter, which is "" for one cell a line and " " for any run of blanks.

    A line that is not valid CSV is kept as typed, and so is one whose open quotation mark would
    swallow the next lines into a record that is not ``width`` cells wide.
    """

    def __init__(self, delimiter: str, quoting: bool, width: int = 0) -> None:
        self.delimiter, self.quoting, self.width = delimiter, quoting, width
        self._mark = delimiter if len(delimiter) == 1 else _STAND_IN
        quote = '"' if quoting else None
        self._reader = partial(csv.reader, delimiter=self._mark, quotechar=quote, strict=True)
        self.quoted = self.invalid = self.strays = self.multiline = 0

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

        padded = False  # a second try, for a cell with line breaks and a blank before its mark
        while True:
            with suppress(csv.Error):
                for record in self._reader(feed(), skipinitialspace=padded or self._mark == " "):
                    if '"' in taken[0] and not self._accept(record, taken):
                        break
                    taken.clear()
                    yield record
                    if padded:
                        break
                else:
                    return
            unclosed = bool(taken) and taken[0].count('"') % 2 == 1
            padded = not padded and unclosed and f'{self._mark} "' in "".join(taken)
            if taken and not padded:
                yield self._as_typed(taken.pop(0))
            returned.extendleft(reversed(taken))
            taken.clear()

    def _accept(self, record: list[str], lines: list[str]) -> bool:
        mark, text = self._mark, "".join([self._mark, *lines])
        if f'{mark} "' in text and '" ""' not in text and any(c.startswith(' "') for c in record):
            return False  # a blank stands before a quoted cell
        if len(lines) > 1 and len(record) != self.width == lines[0].count(mark) + 1:
            return False
        self.multiline += len(lines) > 1
        self.quoted += text.count(mark + '"')
        return True

    def _as_typed(self, line: str) -> list[str]:
        """Only marks that enclose a whole cell are taken off."""
        self.invalid += 1
        pieces = deque(line.rstrip("\r\n").split(None if self._mark == " " else self._mark))
        cells = []
        while pieces:
            cell = pieces.popleft()
            if self.quoting and cell.lstrip(" ").startswith('"'):
                cell = self._enclosed(cell, pieces)
            cells.append(cell)
        return cells

    def _enclosed(self, first: str, rest: deque[str]) -> str:
        for pattern, inner_mark in _ENCLOSED[: 2 + first.count('"') % 2]:
            pieces = (self._mark + piece for piece in islice(rest, _MOST_PIECES))
            for used, text in enumerate(accumulate(pieces, initial=first)):
                if found := pattern.fullmatch(text):
                    for _ in range(used):
                        rest.popleft()
                    self.strays += inner_mark == '"'
                    self.quoted += inner_mark != '"'
                    return found[1].replace(inner_mark, '"')
        self.strays += first.startswith('"')
        return first
