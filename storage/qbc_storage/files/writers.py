"""Tables to CSV, TSV, JSON, JSON Lines, Parquet and Excel."""

import csv
import gzip
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

import orjson

from qbc_plugin.errors import QbcError
from qbc_storage.files.atomic import atomic_path, check_target
from qbc_storage.files.cells import cell_text
from qbc_storage.files.formulas import needs_guard
from qbc_storage.files.source import NEVER_NULL, Field, Row
from qbc_storage.phrases import counted

_TEXT_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_MAY_RUN = re.compile(r"\0(?:['=+@\s]|-(?![\d.]++\0))")


@dataclass
class Written:
    rows: int = 0
    notices: list[str] = field(default_factory=list)


def check_output(target: str | os.PathLike[str], force: bool) -> str:
    """Refuse a bad name before any slow work. Returns the suffix that picks the format."""
    name = Path(target).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in _TEXT_SUFFIXES or name.endswith((".parquet", ".xlsx")):
        check_target(Path(target), force)
        return suffix
    raise QbcError(
        f"Cannot tell a format from the name {Path(target).name!r}; end it in .csv, .tsv, "
        ".jsonl, .json, .parquet or .xlsx."
    )


def write_table(
    target: str | os.PathLike[str],
    fields: Sequence[Field],
    batches: Iterable[list[Row]],
    *,
    force: bool = False,
    raw: bool = False,
) -> Written:
    """Stream rows to a file, atomically. ``raw`` leaves formula-like cells unguarded."""
    suffix = check_output(target, force)
    written = Written()

    def counting() -> Iterator[list[Row]]:
        for batch in filter(None, batches):
            written.rows += len(batch)
            yield batch

    with atomic_path(target, force) as draft:
        if suffix == ".parquet":
            from qbc_storage.files.parquet import write_parquet

            write_parquet(draft, fields, counting())
        elif suffix == ".xlsx":
            from qbc_storage.files.excel import write_excel

            write_excel(draft, fields, counting())
        else:
            with _output(draft, zipped=str(target).lower().endswith(".gz")) as file:
                if suffix in (".csv", ".tsv"):
                    written.notices = _write_delimited(file, fields, counting(), suffix, raw)
                else:
                    _write_json(file, fields, counting(), lines=suffix != ".json")
    return written


@contextmanager
def _output(path: Path, zipped: bool) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if zipped:
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield cast("IO[bytes]", packed)
        else:
            yield file


def _write_delimited(
    file: IO[bytes], fields: Sequence[Field], batches: Iterable[list[Row]], suffix: str, raw: bool
) -> list[str]:
    def write(rows: list[Row]) -> int:
        texts = [[c if type(c) is str else cell_text(c) for c in row] for row in rows]
        guarded = 0 if raw else sum(map(_guard, texts))
        lines: list[str] = []
        sink = SimpleNamespace(write=lines.append)
        csv.writer(sink, delimiter="," if suffix == ".csv" else "\t").writerows(texts)
        # Asked for LF line ends itself, the writer would leave a cell with a CR unquoted.
        file.write("".join([line[:-2] + "\n" for line in lines]).encode())
        return guarded

    guarded = write([[field.name for field in fields]]) + sum(map(write, batches))
    notice = (
        f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a "
        "formula; qbc takes it off on import, and --raw leaves it out."
    )
    return [notice] if guarded else []


def _guard(row: list[str]) -> int:
    if not _MAY_RUN.search("\0" + "\0".join(row) + "\0"):  # one search clears most rows
        return 0
    positions = [position for position, cell in enumerate(row) if needs_guard(cell)]
    for position in positions:
        row[position] = "'" + row[position]
    return len(positions)


def _write_json(
    file: IO[bytes], fields: Sequence[Field], batches: Iterable[list[Row]], lines: bool
) -> None:
    before = b"" if lines else b"[\n"
    between = b"\n" if lines else b",\n"
    started = False
    for batch in batches:
        records = between.join(orjson.dumps(_record(fields, row)) for row in batch)
        file.write((between if started else before) + records)
        started = True
    if started or not lines:
        file.write(b"\n" if lines else b"\n]\n" if started else b"[]\n")


def _record(fields: Sequence[Field], row: Row) -> dict[str, Any]:
    """Nested as the source had it."""
    record: dict[str, Any] = {}
    for column, cell in zip(fields, row, strict=True):
        if cell is None and column.source_type == NEVER_NULL:
            continue
        if not column.path:
            if cell is not None or column.name not in record:
                record[column.name] = cell
        elif not _nest(record, column.path, cell) and cell is not None:
            record[column.name] = cell
    return record


def _nest(record: Any, path: Sequence[str], cell: Any) -> bool:
    """False if a value is in the way."""
    for key in path[:-1]:
        if key not in record or (record[key] is None and cell is not None):
            record[key] = {}
        record = record[key]
        if not isinstance(record, dict):
            return False
    if cell is not None or path[-1] not in record:
        record[path[-1]] = cell
    return True
