"""Weka's ARFF, dense or sparse. SciPy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.source import NOMINAL, ReadOptions, Row, Source

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
# As in Weka, commas and blanks both separate, braces stand alone, and % starts a comment.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_BETWEEN_COMMAS = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(?:,|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "arff")
        self._file = self.open_text(path, options)
        attributes = self._read_header(self._lines())
        self.add_names(name for name, _ in attributes)
        self._zeros = {}  # what a sparse row leaves unsaid
        for at, (_, kind) in enumerate(attributes):
            self._zeros[at] = "" if "".join(kind).lower().startswith(("string", "date")) else "0"
            if kind[:1] == ["{"]:
                self.types[self.names[at]], self._zeros[at] = NOMINAL, _unquoted("".join(kind[1:2]))

    def _lines(self) -> Iterator[tuple[int, str]]:
        lines = enumerate(map(str.strip, self._file.lines()), 1)
        return ((number, line) for number, line in lines if line and not line.startswith("%"))

    def _read_header(self, lines: Iterator[tuple[int, str]]) -> list[tuple[str, list[str]]]:
        attributes = []
        for _, line in lines:
            if found := _ATTRIBUTE.match(line):
                attributes.append((_unquoted(found[1]), _tokens(found[2])))
            elif line.lower().startswith("@data") and attributes:
                return attributes
            elif attributes and not line.startswith("@"):  # a list of values that runs on
                attributes[-1][1].extend(_tokens(line))
        raise QbcError(f"{self.title} has no @attribute and @data lines; check that it is ARFF.")

    def _rows(self) -> Iterator[Row]:
        lines = self._lines()
        self._read_header(lines)
        return starmap(self._row, lines)

    def _row(self, number: int, line: str) -> Row:
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
            del tokens[-3:]
            self.note("weights", "The rows' weights are ignored.")
        row = [_unquoted(token) for token in tokens]
        if tokens[:1] == ["{"] and len(row) % 2 == 0 and all(map(str.isdecimal, row[1:-1:2])):
            given = zip(map(int, row[1:-1:2]), row[2::2], strict=True)
            row = list((self._zeros | dict(given)).values())
        elif len(row) != len(self.names):  # other writers leave blanks and % unquoted
            row = [*map(_unquoted, _BETWEEN_COMMAS.findall(line.removesuffix(","))[:-1])]
        if len(row) != len(self.names):
            counts = f"{len(row)} values for {len(self.names)} attributes"
            raise QbcError(f"Line {number:,} of {self.title} has {counts}; mend or remove it.")
        return row


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
