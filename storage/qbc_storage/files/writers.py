"""Tables to CSV, TSV, JSON, JSON Lines, Parquet, Excel and RIS."""

import codecs
import gzip
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, cast

from qbc_plugin.errors import QbcError
from qbc_storage.files.atomic import atomic_path, check_target
from qbc_storage.files.delimited import Lines, as_lines, write_delimited
from qbc_storage.files.json_records import write_json
from qbc_storage.files.source import Field, Row
from qbc_storage.files.summary import Summarise

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_TYPED_WRITERS = {
    ".parquet": "parquet:write_parquet",
    ".xlsx": "workbook:write_excel",
    ".ris": "ris:write_ris",
}  # load late


@dataclass
class Written:
    rows: int = 0
    notices: list[str] = field(default_factory=list)


def check_output(target: str | os.PathLike[str], force: bool) -> str:
    """Refuse a bad name before any slow work. Returns the suffix that picks the format."""
    name = Path(target).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (*_DELIMITERS, ".jsonl", ".ndjson", ".json") or name.endswith((*_TYPED_WRITERS,)):
        check_target(Path(target), force)
        return suffix
    raise QbcError(
        f"Cannot tell a format from the name {Path(target).name!r}; end it in .csv, .tsv, "
        ".jsonl, .json, .parquet, .xlsx or .ris."
    )


def holds_lists(target: str | os.PathLike[str]) -> bool:
    return Path(target).name.lower().removesuffix(".gz").endswith(("json", ".jsonl", ".parquet"))


def holds_summary(target: str | os.PathLike[str]) -> bool:
    return Path(target).name.lower().endswith(".xlsx")


def preparer(suffix: str, raw: bool) -> Callable[[list[Row]], list[Row] | Lines]:
    """What another process can do to a batch, to leave less to `write_table`."""
    delimiter = _DELIMITERS.get(suffix)
    return partial(as_lines, delimiter=delimiter, raw=raw) if delimiter else list


def write_table(
    target: str | os.PathLike[str],
    fields: Sequence[Field],
    batches: Iterable[list[Row] | Lines],
    *,
    force: bool = False,
    raw: bool = False,
    bom: bool = False,
    summarise: Summarise | None = None,
) -> Written:
    """Stream rows to a file, atomically. ``raw`` leaves formula-like cells unguarded.

    ``summarise`` is for a format that `holds_summary`.
    """
    suffix = check_output(target, force)
    if bom and suffix not in _DELIMITERS:
        raise QbcError("Only a .csv or .tsv file takes a byte-order mark; leave out --bom.")
    written = Written()

    def counting() -> Iterator[Any]:
        for batch in filter(None, batches):
            written.rows += len(batch)
            yield batch

    with atomic_path(target, force) as draft:
        if suffix in _TYPED_WRITERS:
            write = resolve_name(f"qbc_storage.files.{_TYPED_WRITERS[suffix]}")
            write(draft, fields, counting(), **({"summarise": summarise} if summarise else {}))
            return written
        with draft.open("wb") as plain, _packed(plain, str(target)) as file:
            file.write(codecs.BOM_UTF8 if bom else b"")
            if delimiter := _DELIMITERS.get(suffix):
                written.notices = write_delimited(file, fields, counting(), delimiter, raw)
            else:
                write_json(file, fields, chain.from_iterable(counting()), lines=suffix != ".json")
    return written


def _packed(file: IO[bytes], name: str) -> IO[bytes]:
    zipped = name.lower().endswith(".gz")
    return cast("IO[bytes]", gzip.GzipFile("", "wb", 6, file, mtime=0)) if zipped else file
