"""How much a file may hold. docs/limits.md states the same figures."""

from pathlib import Path

from qbc_plugin.errors import QbcError

ROWS = 10_000_000
COLUMNS = 10_000
CELL_CHARACTERS = 10_000_000
LINE_CHARACTERS = 50_000_000
NESTING = 32
# Beyond its first FREE_CELLS, a table may have this many cells for a character of its text.
CELLS_PER_CHARACTER = 25
FREE_CELLS = 1_000_000
# JSON documents and spreadsheets are parsed whole, so they must fit in memory.
WHOLE_FILE_BYTES = 1 << 30
SHEET_CELLS = 50_000_000
# Beyond its first EXPANSION_FREE_BYTES, compressed data may grow this many times over.
EXPANSION = 500
EXPANSION_FREE_BYTES = 1 << 26
LINE_BYTES = 100  # what a line adds to the decompressed size, since even a blank one takes time


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_FREE_BYTES, EXPANSION * packed):
        raise QbcError(
            f"{path} grows more than {EXPANSION} times when decompressed, which is the limit; "
            "if you trust it, save it as uncompressed CSV first."
        )


def check_fits(path: Path, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise QbcError(
            f"{path} holds over {WHOLE_FILE_BYTES >> 30} GB, the limit for a format that is read "
            "whole; save it as CSV, JSON Lines or Parquet."
        )


def check_density(title: str, rows: int, columns: int, characters: int) -> None:
    if rows * columns > FREE_CELLS + CELLS_PER_CHARACTER * characters:
        raise QbcError(
            f"{title} has {columns:,} columns or more, nearly all blank in each row, which is past "
            "the limit for its size; keep only the columns that rows share."
        )
