"""CSV, TSV and their kin, and plain lines of text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.chunks import Chunk
from qbc_storage.files.grid import (
    SAMPLE_ROWS,
    GridSource,
    has_header,
    is_blank,
    title_rows,
    usual_width,
)
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.records import Splitter
from qbc_storage.files.source import Row
from qbc_storage.files.streams import TextFile
from qbc_storage.phrases import counted

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", "none": ""}
_CANDIDATES = "\t;|,"  # on a tie the earlier wins: it is the less likely to be part of a cell
_SAMPLE_BLOCKS = 4
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}


class DelimitedSource(GridSource):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "csv")
        self._file = TextFile(path, options.encoding, options.line_end)
        blocks = [*islice(self._file.blocks(), _SAMPLE_BLOCKS + 1)]
        start, self._is_short = "".join(blocks[:_SAMPLE_BLOCKS]), len(blocks) <= _SAMPLE_BLOCKS
        if start[:1000].count("\0") > len(start[:1000]) / 8:
            raise QbcError(
                f"{path} does not look like text; if it is, name its encoding with --encoding."
            )
        declared = re.match(r'"?sep=(.)"?[\r\n]', start)  # Excel's hint
        tabular = options.format == "csv" or bool(
            _TABLE_SUFFIXES & {*map(str.lower, path.suffixes)}
        )
        if options.format == "lines":
            self._delimiter = ""
        elif options.delimiter is not None:
            self._delimiter = _named(options.delimiter)
        else:
            self._delimiter = declared[1] if declared else self._guess_delimiter(start, tabular)
        if not self._delimiter and (options.format == "lines" or not tabular):
            self.understood["format"] = "lines"
            options = replace(options, header=bool(options.header), quoting=bool(options.quoting))
        self._quoting = self._is_quoted(start) if options.quoting is None else options.quoting
        sample = self._sample(start, self._splitter(self._quoting))
        self.understood |= {
            "encoding": self._file.encoding,
            "delimiter": self._delimiter,
            "quoting": self._quoting,
            "line_end": "cr" if self._file.newline == "\r" else "crlf" if "\r\n" in start else "lf",
        }
        self.find_table(sample, options)
        if self.understood["format"] == "lines" and not options.header:
            self.names, self.unnamed = ["text"], set()
        if not self._quoting and options.quoting is None:
            self.note("quotes", "Quotation marks are read as part of the text (see --quoting).")
        if self._file.encoding == "cp1252" and options.encoding is None:
            self.note("encoding", "Read as Windows-1252; if letters look wrong, pass --encoding.")

    def _grid(self) -> Iterator[Chunk]:
        splitter = self._splitter(self._quoting, self._width)
        for chunk in splitter.split(self._file.blocks()):
            self.fraction = self._file.fraction
            if splitter.strays:
                self.note("strays", "Stray quotation marks were kept as typed.")
            if splitter.multiline:
                self.note(
                    "multiline",
                    f"Found line breaks inside quotation marks in "
                    f"{counted(splitter.multiline, 'row')}; --no-quoting reads each line as a row.",
                )
            yield chunk

    def _splitter(self, quoting: bool, width: int = 0) -> Splitter:
        return Splitter(self._delimiter, quoting, self._file.newline, width)

    def _sample(self, start: str, splitter: Splitter, lines: int = SAMPLE_ROWS) -> list[Row]:
        newline = self._file.newline
        text = newline.join(start.split(newline, lines)[:lines])
        whole = self._is_short and len(start) - len(text) < 2
        records, rest = splitter.carefully(text, final=whole)
        if rest and len(records) < 3:  # long cells, or a mark that never closes
            records, rest = splitter.carefully(start, final=self._is_short)
        return records or splitter.carefully(rest, final=True)[0]

    def _guess_delimiter(self, start: str, tabular: bool) -> str:
        scores = {"": 0.0}
        for candidate in _CANDIDATES:
            if candidate in start:
                scores[candidate] = max(
                    _regularity(self._sample(start, splitter, 200), candidate, tabular, splitter)
                    for quoting in (True, False)
                    for splitter in [Splitter(candidate, quoting, self._file.newline)]
                )
        best = max(scores, key=scores.__getitem__)
        return best or (" " if _is_aligned(start.split(self._file.newline, 50)[:50]) else "")

    def _is_quoted(self, start: str) -> bool:
        """No, if some marks are stray, few are not, and every line is a whole row without them."""
        if '"' not in start:
            return True
        splitter = self._splitter(True)
        records, _ = splitter.carefully(start, final=self._is_short)
        rare = splitter.quoted < len(records) / 20 and '"""' not in start
        if splitter.strays <= (0 if rare else splitter.quoted / 4):
            return True
        rows = [row for row in self._splitter(False).carefully(start, True)[0] if not is_blank(row)]
        return len({len(row) for row in rows[title_rows(rows[:SAMPLE_ROWS]) :]}) > 1


def _regularity(rows: list[Row], delimiter: str, tabular: bool, splitter: Splitter) -> float:
    """How well a delimiter explains the sample. 0 if the lines are more likely single cells."""
    titles = title_rows(rows)
    table = [row for row in rows[titles:] if not is_blank(row)]
    if not table or len(table[0]) < 2 or (len(table) <= 2 * titles and not tabular):
        return 0
    if not splitter.quoting and sum(row[0].count('"') % 2 for row in table) > len(table) / 2:
        return 0  # it cuts quoted cells in two
    width = usual_width(table)
    even = sum(len(row) == width for row in table) / len(table)
    split = sum(len(row) > 1 for row in table) / len(table)
    named = tabular and not titles and all(len(cell.split()) < 4 for cell in table[0])
    lone_name = titles == 1 and len(rows[0]) == 1 and rows[0][0].isidentifier()
    if lone_name and delimiter == "," and not has_header(table):
        return 0  # the supposed title is the name of the only column
    spaces = [cell[:1] == " " for row in table for cell in row[1:]]
    prose = delimiter in ",;" and sum(spaces) > 0.8 * len(spaces)
    if prose and not named and (even < 1 or (width < 4 and (titles or not tabular))):
        return 0
    if not named and (split < 0.8 or even < (0.5 if tabular or delimiter == "\t" else 0.9)):
        return 0
    return even * (len(table[0]) == width) + split + named - 0.1 * bool(titles) - 0.05 * prose


def _is_aligned(lines: list[str]) -> bool:
    """Whether these are mostly numbers, as many on each line, with spaces between them."""
    rows = [row for line in lines if (row := line.split())]
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 3:
        return False
    numbers = [bool(re.fullmatch(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", c)) for r in rows[1:] for c in r]
    return sum(numbers) > len(numbers) / 2


def _named(delimiter: str) -> str:
    delimiter = DELIMITERS.get(delimiter.lower(), delimiter.replace("\\t", "\t"))
    if set(delimiter) & set('"\r\n'):
        raise QbcError(f"{delimiter!r} cannot be a delimiter; try , or ; or tab.")
    return delimiter
