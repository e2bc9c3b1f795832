"""Keeping text from running as a formula when a spreadsheet opens a CSV file."""

import re

# Apostrophes that are already there get one more, so that taking one off is exact.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")
_MAY_RUN = re.compile(r"\0(?:['=+@\s]|-(?![\d.]++\0))")
_HARMLESS = re.compile(r"\s*(?:[-+]|[-+][$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[%€]?|-inf)\s*")


def needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else cell


def guard_row(row: list[str]) -> int:
    """Change the row in place, and count the cells changed."""
    if not _MAY_RUN.search("\0" + "\0".join(row) + "\0"):  # one search clears most rows
        return 0
    positions = [position for position, cell in enumerate(row) if needs_guard(cell)]
    for position in positions:
        row[position] = "'" + row[position]
    return len(positions)
