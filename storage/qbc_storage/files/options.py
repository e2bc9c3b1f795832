"""An override for each guess that a reader makes."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves the matter to be worked out."""

    format: str | None = None  # csv, lines, json, jsonl, parquet, excel or arff
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    header_rows: int | None = None  # the first names the columns, and the others are skipped
    skip_rows: int | None = None  # title rows above the header
    quoting: bool | None = None  # False: a quotation mark is an ordinary character
    line_end: str | None = None  # lf (which covers crlf) or cr
    sheet: str | None = None  # a sheet's name or number, or the key of a JSON file's records
    unguard: bool | None = None  # take off the apostrophes that an export put before formulas
