"""Where a table starts: the title rows above it, and the rows that name its columns."""

import re
from collections import Counter
from collections.abc import Sequence

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import cell_text
from qbc_storage.files.source import ReadOptions, Row, Source

_MOST_TITLE_ROWS = 20
_FIGURE = re.compile(r"[-+−(]?[$€£]? ?[.,]?\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)? ?[%€)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_USUAL_NAME = re.compile(
    r"(?i)(?:\w+[_.])?(?:id|text|label|class|category|message|comment|review|title|name|status"
    r"|description|sentence|content)s?(?:[_.]\w+)?"
)
# In the further header rows of Qualtrics and SurveyMonkey.
_SURVEY_MARK = re.compile(r"\{.ImportId.:|Duration \(in seconds\)$|Open-Ended Response$")
_GAPS = {"", "?", "-", "na", "n/a", "nan", "null"}


def filled(row: Row) -> Row:
    return [cell for cell in row if cell is not None and str(cell).strip()]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest width. Of two as common, the greater."""
    counts = Counter(len(row) for row in rows if filled(row))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def title_rows(sample: Sequence[Row]) -> int:
    """How many rows stand above the table: those clearly narrower than the rows below."""
    width = usual_width(sample)
    sizes = sorted(size for row in sample[:100] if (size := len(filled(row))))
    usual = sizes[len(sizes) // 2] if sizes else 0
    for position, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        size = len(filled(row))
        lone = size == 1 and usual > 1 and bool(filled(row[:-1]) or len(row) < width)
        comment = cell_text(row[0] if row else "").startswith("#") and len(row) != width
        spaced = size < usual and not any(map(filled, sample[position + 1 : position + 2]))
        if size and not (lone or comment or spaced or size <= usual / 3):
            return position
    return 0


def read_header(
    source: Source, table: Sequence[Row], options: ReadOptions, usual: bool = True
) -> int:
    """The number of header rows. ``usual`` is whether this format has one in case of doubt."""
    if (rows := options.header_rows) is not None:
        if rows < 0 or options.header is (rows == 0):
            raise QbcError(f"--header-rows cannot be {rows} here; give 1 or more, and it alone.")
        return rows
    if options.header is not False and (rows := _survey_header_rows(table)):
        source.note("header", f"Took {rows} rows for a survey's header (see --header-rows).")
        return rows
    found = has_header(table) if options.header is None else options.header
    if found is None and usual:
        first = ", ".join(map(cell_text, table[0]))[:40]
        doubt = f"The first row, {first!r}, is taken for the header; --no-header makes it an item."
        source.note("header", doubt)
    elif not found:
        if options.header is None:
            source.note("header", "The first row looks like data, so it is an item (see --header).")
        return 0
    if (rows := _likely_header_rows(table)) > 1:
        doubt = f"The header may have {rows} rows; if so, pass --header-rows {rows}."
        source.note("header rows", doubt)
    return 1


def has_header(table: Sequence[Row]) -> bool | None:
    """Whether the first row names the columns. None if little speaks for or against it."""
    first = [cell_text(cell).strip() for cell in table[0]]
    if len(first) > 2 and first[:3] == ["0", "1", "2"]:  # as pandas numbers its columns
        return all(name == str(n) or not name.isdigit() for n, name in enumerate(first))
    years = [int(name) for name in first if _YEAR.fullmatch(name)]
    if len(years) > 1 and years == list(range(years[0], years[0] + len(years))):
        below = [cell_text(cell) for row in table[1:3] for cell in row]
        return sum(bool(_YEAR.fullmatch(cell)) for cell in below) < len(years)
    body = [row for row in table[1 : max(200, 5000 // len(first))] if row != table[0]]
    votes: Counter[str | None] = Counter()
    for position, name in enumerate(first[:200]):
        below = [cell_text(row[position]).strip() for row in body if position < len(row)]
        votes[_resembles(name, [cell for cell in below if cell.lower() not in _GAPS])] += 1
    if votes["name"] or votes["data"] > votes["likely name"] / 2:
        return bool(votes["name"])
    return any(map(_USUAL_NAME.fullmatch, first)) or None


def _resembles(cell: str, below: list[str]) -> str | None:
    if cell.lower() in _GAPS or not below:
        return None
    short = cell.isidentifier() and 3 * len(cell) * len(below) < sum(map(len, below))
    likely = short or _USUAL_NAME.fullmatch(cell)
    others = [other for other in below if other != cell] or [cell]
    unlike = 2 * len(cell) * len(others) < sum(map(len, others)) or (
        not cell.islower() and all(map(str.islower, others))
    )
    if below.count(cell) > bool(likely or unlike) and cell.lower() not in ("text", "label"):
        return "data"  # a name may turn up once by chance
    figures = sum(bool(_FIGURE.fullmatch(other)) for other in below) / len(below)
    if _FIGURE.fullmatch(cell):
        return "data" if figures else "name"
    if figures >= 0.9:
        return "name"
    if _is_sentence(cell, below):
        return "data"
    return "likely name" if likely else None


def _is_sentence(cell: str, below: list[str]) -> bool:
    words = len(cell.split())
    if cell.endswith(("?", ":")):  # a survey's question is a name, unless more questions follow
        return words > 2 and sum(other[-1] == cell[-1] for other in below) > len(below) / 4
    return words > 8 or (words > 3 and cell.endswith((".", "!")))


def _survey_header_rows(table: Sequence[Row]) -> int:
    """How many header rows a survey tool wrote, or 0 if there is no sign of one."""
    rows = enumerate(table[1:4], 2)
    marked = [n for n, row in rows if any(_SURVEY_MARK.match(cell_text(cell)) for cell in row)]
    return marked[-1] if 0 < len(marked) < 3 else 0


def _likely_header_rows(table: Sequence[Row]) -> int:
    """The header, and the next rows if they echo it or lack the figures that all others have."""
    rows = [[cell_text(cell).strip() for cell in row[:200]] for row in table[:50]]
    columns = enumerate(zip(*rows[3:] or rows[2:], strict=False))
    figures = [at for at, cells in columns if all(map(_FIGURE.fullmatch, cells))]
    for count, row in enumerate(rows[1:3], 1):
        echoes = sum(cell == name != "" for cell, name in zip(row, rows[0], strict=False))
        wordy = figures and not any(re.search(r"\d", "".join(row[at : at + 1])) for at in figures)
        if not wordy and not len(row) / 2 <= echoes < len(row):
            return count
    return min(3, len(rows))
