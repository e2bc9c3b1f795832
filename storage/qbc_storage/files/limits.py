"""How much a file may hold. docs/limits.md states the same figures."""

ROWS = 10_000_000
COLUMNS = 10_000
CELL_CHARACTERS = 10_000_000
LINE_CHARACTERS = 50_000_000
NESTING = 32
# JSON documents and spreadsheets are parsed whole, so they must fit in memory.
WHOLE_FILE_BYTES = 1 << 30
SHEET_CELLS = 50_000_000
# Beyond its first EXPANSION_FREE_BYTES, compressed data may grow this many times over.
EXPANSION = 500
EXPANSION_FREE_BYTES = 1 << 26
