"""JSON and JSON Lines. A nested field becomes a column with a dotted name."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits
from qbc_storage.files.cells import cell_text, to_cell
from qbc_storage.files.header import read_header
from qbc_storage.files.source import NEVER_NULL, Field, ReadOptions, Row, Source

_DECODER = json.JSONDecoder(strict=False)  # takes NaN, raw tabs and integers of any length
_USUAL_KEYS = ("data", "items", "records", "rows", "results", "examples")


class JsonSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        named = options.format or path.name.lower().removesuffix(".gz")
        super().__init__(path, "jsonl" if named.endswith(("jsonl", "ndjson")) else "json")
        self._file = self.open_text(path, options)
        self._positions: dict[tuple[str, ...], int] = {}
        self._records: list[Any] | None = None
        if options.format is None:
            self.understood["format"] = self._guess_format(self.understood["format"])
        if self.understood["format"] == "json":
            self._records = self._find_records(self._parse(self._file.whole(), 1), options.sheet)
            self.length = len(self._records)
        self._keys: list[str] = []  # for records that are lists
        self._header_rows = 0
        first = list(islice(self._all_records(), 200))
        if first and all(isinstance(record, list) and record for record in first):
            table = [list(map(to_cell, record)) for record in first]
            self._header_rows = read_header(self, table, options, usual=False)
            self.add_names(map(cell_text, table[0] if self._header_rows else []))
            self._keys = self.names.copy()
            self._positions = {(name,): at for at, name in enumerate(self._keys)}
        self.head(1)  # to learn the names in the first batch

    def _guess_format(self, named: str) -> str:
        """Either is often saved under the other's extension."""
        first, _, rest = self._file.start.strip().partition(self._file.newline)
        if first.strip() in ("[", "{") or (first.startswith("[") and not rest):
            return "json"
        whole = first.rstrip().endswith("}") and first.startswith("{")
        return "jsonl" if (whole and rest.lstrip().startswith("{")) or not first else named

    def _rows(self) -> Iterator[Row]:
        for record in islice(self._all_records(), self._header_rows, None):
            if isinstance(record, list):
                unnamed = (f"column_{n + 1}" for n in range(len(self._keys), len(record)))
                record = dict(zip([*self._keys, *unnamed], record, strict=False))
            row: Row = [None] * len(self.names)
            self._fill(row, record if isinstance(record, dict) else {"text": record}, ())
            yield row

    def _all_records(self) -> Iterable[Any]:
        if self._records is not None:
            return self._records
        lines = enumerate(map(str.rstrip, self._file.lines()), 1)
        return (self._parse(line, number) for number, line in lines if line)

    def _parse(self, text: str, line: int) -> Any:
        try:
            return _DECODER.decode(text)
        except json.JSONDecodeError as error:
            raise QbcError(
                f"Line {line + error.lineno - 1:,} of {self.title} is not valid JSON "
                f"({error.msg.lower()}, column {error.colno}); mend or remove it, or pass "
                "--format lines if this is plain text."
            ) from error
        except RecursionError:
            raise limits.NESTING.refusal(self.title) from None

    def _find_records(self, document: Any, key: str | None) -> list[Any]:
        if isinstance(document, list) and key is None:
            return document
        if not isinstance(document, dict):
            raise QbcError(f"{self.title} has no list of records there; check it and --sheet.")
        if key is None and (records := _from_table(document)) is not None:
            return records
        lists = [name for name, value in document.items() if isinstance(value, list) and value]
        if key is None and not lists:
            inner = [value for value in document.values() if isinstance(value, dict)]
            nested = [v for part in inner for v in part.values() if isinstance(v, list) and v]
            return nested[0] if len(nested) == 1 and isinstance(nested[0][0], dict) else [document]
        likely = [name for name in lists if name in _USUAL_KEYS] or lists
        if key is None and len(likely) == 1:
            key = likely[0]
        if key is None or key not in lists:
            listed = ", ".join(map(repr, lists))
            raise QbcError(f"Say which list of {self.title} has the items, with --sheet: {listed}.")
        self.understood["sheet"] = key
        return list(document[key])

    def _fill(self, row: Row, record: dict[str, Any], parent: tuple[str, ...]) -> None:
        limits.NESTING.check(self.title, len(parent) + 1)
        for key, value in record.items():
            path = (*parent, key)
            if type(value) is dict and value:
                self._fill(row, value, path)
                continue
            if (position := self._positions.get(path)) is None:
                position = self._add_column(path)
                row.append(None)
            if value is None:
                self.types.pop(self.names[position], None)
            plain = type(value) is str and value.isascii()
            row[position] = value if plain else to_cell(value, len(path))

    def _add_column(self, path: tuple[str, ...]) -> int:
        position = self._positions[path] = len(self.names)
        path = tuple(str(to_cell(key)) for key in path)
        self.add_names([".".join(path)])
        self.types[self.names[-1]] = NEVER_NULL
        if path != (self.names[-1],):
            self.paths[self.names[-1]] = path
        return position


def _from_table(document: dict[str, Any]) -> list[Any] | None:
    """The records of a document laid out by column or by id, as pandas writes them."""
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names, rows = list(map(str, document["columns"])), document["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
    if not parts:
        return []
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        if any(part and isinstance(part[0], dict) for part in parts):
            return None
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if not all(isinstance(part, dict) for part in parts):
        return None
    if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdigit, parts[0])):
        return [{name: part[key] for name, part in document.items()} for key in parts[0]]
    return [{"key": key} | part for key, part in document.items()] if len(parts) > 1 else None


def write_json(file: IO[bytes], fields: Sequence[Field], rows: Iterable[Row], lines: bool) -> None:
    records = (orjson.dumps(_record(fields, row)) for row in rows)
    if lines:
        file.writelines(record + b"\n" for record in records)
    else:
        file.write(b"[\n" + next(records, b""))
        file.writelines(b",\n" + record for record in records)
        file.write(b"\n]\n")


def _record(fields: Sequence[Field], row: Row) -> dict[str, Any]:
    """Nested as the source had it."""
    record: dict[str, Any] = {}
    for column, cell in zip(fields, row, strict=True):
        if cell is None and column.source_type == NEVER_NULL:
            continue
        *parents, key = column.path or [column.name]
        place = record
        for parent in parents:
            if parent not in place or (place[parent] is None and cell is not None):
                place[parent] = {}
            if not isinstance(place := place[parent], dict):  # a value is in the way
                place, key = {} if cell is None else record, column.name
                break
        if cell is not None or key not in place:
            place[key] = cell
    return record
