"""Choosing the reader for a file. Each loads only when needed, to keep start-up fast."""

import os
import re
from pathlib import Path
from pkgutil import resolve_name

from qbc_plugin.errors import QbcError
from qbc_storage.files.fingerprints import is_database, is_image_name
from qbc_storage.files.source import ReadOptions, Source
from qbc_storage.files.streams import first_bytes

FORMATS = {
    "csv": "delimited:DelimitedSource",
    "lines": "delimited:DelimitedSource",
    "json": "json_records:JsonSource",
    "jsonl": "json_records:JsonSource",
    "parquet": "parquet:ParquetSource",
    "excel": "excel:SheetSource",
    "arff": "arff:ArffSource",
    "ris": "ris:RisSource",
}
_ALIASES = {"tsv": "csv", "ndjson": "jsonl", "xlsx": "excel", "xls": "excel", "ods": "excel"}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


def open_source(data: object, options: ReadOptions | None = None) -> Source:
    """Open a file, a folder or a DataFrame, reading no more than its start."""
    options = options or ReadOptions()
    reader = "frames:FrameSource"
    if isinstance(data, str | os.PathLike):
        data = Path(data)
        folder = os.path.isdir(data)  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        reader = "folders:open_folder" if folder else FORMATS[_format_of(data, options)]
    source: Source = resolve_name(f"qbc_storage.files.{reader}")(data, options)
    return source


def _format_of(path: Path, options: ReadOptions) -> str:
    start = _start_of(path)
    if is_image_name(path) and options.format is None:
        raise QbcError(f"{path} is one image; give the folder that holds the images.")
    if options.format is not None:
        if (format := _ALIASES.get(options.format, options.format)) not in FORMATS:
            raise QbcError(f"{format!r} is not a format; use one of {', '.join(FORMATS)}.")
        return format
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    named = _ALIASES.get(suffix, suffix)
    if start[:4] in _SIGNATURES and (named != "csv" or b"\0" in start):
        return _SIGNATURES[start[:4]]
    if named in FORMATS and suffix != "xls":  # web applications give that name to TSV
        return named
    if re.match(rb'\W{0,3}\s*(\{\s*"|\[\s*[{"])', start) and options.delimiter is None:
        return "json"
    if re.search(rb"(?m)^(\xef\xbb\xbf)?TY  - ", start[:1000]) and options.delimiter is None:
        return "ris"
    return "arff" if re.search(rb"(?im)^@relation\s", start) else "csv"


def _start_of(path: Path) -> bytes:
    if not os.path.exists(path):  # noqa: PTH110
        raise QbcError(f"{path} does not exist; check the name and the folder.")
    if not path.is_file():
        raise QbcError(f"{path} cannot be read twice, as an import must; save it to a file first.")
    if is_database(path):
        raise QbcError(f"{path} is a session or another database; give a file of rows, like CSV.")
    start = first_bytes(path, 1 << 16)
    if not start.strip():
        raise QbcError(f"{path} is empty; give a file with rows to label.")
    return start
