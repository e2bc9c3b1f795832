"""CSV, TSV and their kin, and plain lines of text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from types import SimpleNamespace
from typing import IO

from qbc_plugin.errors import QbcError
from qbc_storage.files import streams
from qbc_storage.files.cells import cell_text
from qbc_storage.files.formulas import guard_row
from qbc_storage.files.grid import SAMPLE_ROWS, GridSource
from qbc_storage.files.header import filled, has_header, title_rows, usual_width
from qbc_storage.files.records import Splitter
from qbc_storage.files.source import Field, Part, ReadOptions, Row
from qbc_storage.phrases import counted

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", "none": ""}
_CANDIDATES = "\t;|,"  # on a tie the earlier wins: it is the less likely to be part of a cell
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
_QUOTED_NAMES = re.compile(r'"[^"\n]*"([ ,;\t])"[^"\n]*"(?:\1"[^"\n]*")*\r?\n"')  # as R writes them
_SAMPLE_BLOCKS = 4
_MARK_ROWS = 20_000  # stray quotation marks are rare, so they need a longer sample
# Text that is neither a table nor an item a line: how it starts, or else its extension.
_OTHER_FORMATS = {
    "HTML": r"(?i)(?:<!--.*-->\s*)?<(?:!doctype html|html|head|body|meta|style|table)\b",
    "XML": r"<\?xml|<\w[^<>\n]*>\s*\n\s*<\w",
    "RIS": r"(?:.*\n){0,5}TY  - ",
    "MEDLINE": r"PMID- ",
    "BibTeX": r"(?:%.*\n\s*)*@\w+\{",
    "fastText": r"__label__[^\s,]+ (?!,)",
    "LIBSVM": r"[-+\d.,]+(?: \d+:[-\d.e]+){2,} *\r?\n",
}
_OTHER_SUFFIXES = re.compile(r"\.(html?|xml|ris|bib|enw|ciw|ya?ml|rtf|sql|srt|vtt|mbox|conllu?)")
_TABLE_SUFFIX = re.compile(r"(?i)\.(csv|tsv|tab|psv)(\.|$)")


class DelimitedSource(GridSource):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "csv")
        self._file = self.open_text(path, options)
        start = self._file.start
        _refuse_other_formats(path, start, options)
        declared = _EXCEL_HINT.match(start) or _QUOTED_NAMES.match(start)
        tabular = options.format == "csv" or bool(_TABLE_SUFFIX.search(path.name))
        if options.format == "lines":
            self._delimiter = ""
        elif options.delimiter is not None:
            self._delimiter = _named(options.delimiter)
        else:
            self._delimiter = declared[1] if declared else self._guess_delimiter(tabular)
        if not self._delimiter and (options.format == "lines" or not tabular):
            self.understood["format"] = "lines"
            named = bool(options.header or options.header_rows)
            options = replace(options, header=named, quoting=bool(options.quoting))
        self._quoting = self._is_quoted() if options.quoting is None else options.quoting
        sample = self._sample(Splitter(self._delimiter, self._quoting))
        self.understood |= {
            "delimiter": self._delimiter,
            "quoting": self._quoting,
            "line_end": "cr" if self._file.newline == "\r" else "crlf" if "\r\n" in start else "lf",
        }
        self.find_table(sample, options)
        if self.understood["format"] == "lines" and not options.header:
            self.names, self.unnamed = ["text"], set()
        if not self._quoting and options.quoting is None:
            self.note("quotes", "Quotation marks are read as part of the text (see --quoting).")

    def parts(self, rows: int, characters: int) -> Iterator[Part] | None:
        lines = self._file.lines()

        def run(count: int = rows) -> list[str]:
            found, full = [], self._file.characters + characters
            for line in islice(lines, count):
                found.append(line)
                if self._file.characters > full:
                    break
            self.fraction = self._file.fraction if found else 1.0
            return found

        if not (first := self._plain_rows(run(self._start + rows), self._start)):
            return None
        later = (partial(self._plain_rows, found) for found in iter(run, []))
        return chain([partial(list, first)], later)

    def _plain_rows(self, lines: list[str], skipped: int = 0) -> list[Row] | None:
        """None unless each line is one whole row, which needs no mending and no notice."""
        splitter, part = Splitter(self._delimiter, self._quoting, self._width), deepcopy(self)
        part._notices = {}
        rows = list(part._table_rows(islice(splitter.split(lines), skipped, None)))
        odd = splitter.invalid or splitter.multiline or part.notices
        return None if odd or len(self.names) != self._width else rows

    def _grid(self) -> Iterator[Row]:
        splitter = Splitter(self._delimiter, self._quoting, self._width)
        yield from splitter.split(self._file.lines())
        if splitter.strays:
            self.note("strays", "Stray quotation marks were kept as typed.")
        if splitter.multiline:
            breaks = f"line breaks inside quotation marks in {counted(splitter.multiline, 'row')}"
            self.note("multiline", f"Found {breaks}; --no-quoting reads each line as a row.")

    def _sample(self, splitter: Splitter, rows: int = SAMPLE_ROWS) -> list[Row]:
        records = splitter.split(self._file.lines())
        most = _SAMPLE_BLOCKS * streams.BLOCK_CHARACTERS
        more = takewhile(lambda _: self._file.characters < most, islice(records, rows - 4))
        return [*islice(records, 4), *more]

    def _guess_delimiter(self, tabular: bool) -> str:
        """csv.Sniffer and CleverCSV both misjudge prose with commas, titles and stray quotes."""
        scores = {"": 0.0}
        for mark in filter(self._file.start.__contains__, _CANDIDATES):
            splitters = [Splitter(mark, True), Splitter(mark, False)]
            scores[mark] = max(_regularity(self._sample(s, 200), tabular, s) for s in splitters)
        best = max(scores, key=scores.__getitem__)
        return best or (" " if _is_aligned(islice(self._file.lines(), 50)) else "")

    def _is_quoted(self) -> bool:
        """No, if some marks are stray, few are not, and every line is a whole row without them."""
        splitter = Splitter(self._delimiter, True)
        records = self._sample(splitter, _MARK_ROWS)
        rare = splitter.quoted < len(records) / 20 and '"""' not in self._file.start
        if splitter.strays <= (0 if rare else splitter.quoted / 4):
            return True
        rows = list(filter(filled, self._sample(Splitter(self._delimiter, False), _MARK_ROWS)))
        return len({len(row) for row in rows[title_rows(rows[:SAMPLE_ROWS]) :]}) > 1


def _refuse_other_formats(path: Path, start: str, options: ReadOptions) -> None:
    if len(re.findall(r"[\0-\x08]", start[:1000])) > len(start[:1000]) / 8:
        raise QbcError(f"{path} does not look like text; if it is, name its --encoding.")
    names = [name for name, opening in _OTHER_FORMATS.items() if re.match(opening, start.lstrip())]
    chosen = options.format is not None or options.delimiter is not None
    if not chosen and (names or _OTHER_SUFFIXES.fullmatch(path.suffix.lower())):
        name = names[0] if names else path.suffix[1:].upper()
        better = "RIS" if name in ("MEDLINE", "BibTeX", "BIB", "ENW", "CIW") else "CSV"
        raise QbcError(
            f"{path} looks like {name}, which qbc does not read; convert it to {better}, or pass "
            "--format lines if each line is an item."
        )


def _regularity(rows: list[Row], tabular: bool, splitter: Splitter) -> float:
    """How well a delimiter explains the sample. 0 if the lines are more likely single cells."""
    titles, delimiter = title_rows(rows), splitter.delimiter
    table = [row for row in rows[titles:] if filled(row)]
    if not table or len(table[0]) < 2 or (len(table) <= 2 * titles and not tabular):
        return 0
    if not splitter.quoting and sum(row[0].count('"') % 2 for row in table) > len(table) / 2:
        return 0  # it cuts quoted cells in two
    width = usual_width(table)
    even = sum(len(row) == width for row in table) / len(table)
    split = sum(len(row) > 1 for row in table) / len(table)
    named = tabular and not titles and all(len(cell.split()) < 4 for cell in table[0])
    lone_name = titles == 1 and len(rows[0]) == 1 and rows[0][0].isidentifier()
    if lone_name and delimiter == "," and has_header(table) is False:
        return 0  # the supposed title is the name of the only column
    spaces = [cell[:1] == " " for row in table for cell in row[1:]]
    prose = delimiter in ",;" and sum(spaces) > 0.8 * len(spaces)
    if prose and not named and (even < 1 or (width < 4 and (titles or not tabular))):
        return 0
    if not named and (split < 0.8 or even < (0.5 if tabular or delimiter == "\t" else 0.9)):
        return 0
    return even * (len(table[0]) == width) + split + named - 0.1 * bool(titles) - 0.05 * prose


def _is_aligned(lines: Iterable[str]) -> bool:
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


@dataclass
class Lines:
    """A batch of rows as a delimited file holds them. Any process may make it."""

    content: bytes
    rows: int
    guarded: int

    def __len__(self) -> int:
        return self.rows


def as_lines(rows: list[Row], delimiter: str, raw: bool) -> Lines:
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
    guarded = 0
    for row in rows:
        texts = [cell if type(cell) is str else cell_text(cell) for cell in row]
        guarded += 0 if raw else guard_row(texts)
        writer.writerow(texts)
    # Asked for LF line ends itself, the writer would leave a cell with a CR unquoted.
    return Lines("".join(f"{line[:-2]}\n" for line in lines).encode(), len(rows), guarded)


def write_delimited(
    file: IO[bytes],
    fields: Sequence[Field],
    batches: Iterable[list[Row] | Lines],
    delimiter: str,
    raw: bool,
) -> list[str]:
    guarded = 0
    for batch in chain([[[field.name for field in fields]]], batches):
        lines = batch if isinstance(batch, Lines) else as_lines(batch, delimiter, raw)
        file.write(lines.content)
        guarded += lines.guarded
    notice = (
        f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a "
        "formula; qbc takes it off on import, and --raw leaves it out."
    )
    return [notice] if guarded else []
