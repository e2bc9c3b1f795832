"""Weka's ARFF, dense or sparse. SciPy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import NOMINAL, Row, Source

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(?:,|$)")
_SPARSE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "arff")
        self._file = self.open_text(path, options)
        attributes = self._read_header(self._lines())
        self.add_names(name for name, _ in attributes)
        self._zeros = []  # what a sparse row leaves unsaid
        for name, (_, kind) in zip(self.names, attributes, strict=True):
            if kind.startswith("{"):
                self.types[name] = NOMINAL
                self._zeros.append(_values(kind[1:].rpartition("}")[0])[0])
            else:
                self._zeros.append("" if kind.lower().startswith(("string", "date")) else "0")

    def _lines(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(map(str.strip, self._file.lines()), 1):
            if line and not line.startswith("%"):
                yield number, line

    def _read_header(self, lines: Iterator[tuple[int, str]]) -> list[tuple[str, str]]:
        attributes = []
        for _, line in lines:
            if found := _ATTRIBUTE.match(line):
                attributes.append((_unquoted(found[1]), found[2]))
            elif line.lower().startswith("@data") and attributes:
                return attributes
            elif attributes and not line.startswith("@"):  # a list of values that runs on
                attributes[-1] = (attributes[-1][0], attributes[-1][1] + line)
        raise QbcError(f"{self.title} has no @attribute and @data lines; check that it is ARFF.")

    def _read(self) -> Iterator[list[Row]]:
        lines = self._lines()
        self._read_header(lines)
        while batch := [self._row(*line) for line in islice(lines, self.batch_rows())]:
            self.fraction = self._file.fraction
            yield batch

    def _row(self, number: int, line: str) -> Row:
        if line.startswith("{"):
            cells = dict(enumerate(self._zeros))
            cells |= {int(at): _unquoted(value.strip()) for at, value in _SPARSE.findall(line)}
            row = list(cells.values())
        else:
            row = _values(line.removesuffix(","))
        if len(row) != len(self.names):
            raise QbcError(
                f"Line {number:,} of {self.title} has {len(row)} values for {len(self.names)} "
                "attributes; mend or remove it."
            )
        return row


def _values(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return [value.strip() for value in line.split("," if "," in line else "\t")]
    return [_unquoted(value) for value in _VALUE.findall(line)[:-1]]


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
