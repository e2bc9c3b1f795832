"""Delimited text to records, with stray quotation marks kept as typed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import repeat

from qbc_storage.files import limits
from qbc_storage.files.chunks import Chunk, PlainChunk

_BLANK = " \t\xa0\u3000"
_INSIDE = r'(?:[^"]++|"")*+'
_STILL_OPEN = re.compile(rf' *"{_INSIDE}\Z')


class Splitter:
    """Splits at a delimiter, which is "" for one cell a line.

    A cell is quoted only if its closing mark stands right before a delimiter or a line end. A
    record runs over several lines only if that does not give it the wrong ``width``.
    """

    def __init__(self, delimiter: str, quoting: bool, newline: str, width: int = 0) -> None:
        self.delimiter, self.quoting, self.newline, self.width = delimiter, quoting, newline, width
        self._at = None if delimiter == " " else delimiter or newline
        self.quoted = self.strays = self.multiline = 0
        end = rf"(?P<end>\r*{newline}|\r?\Z)"
        after = f"(?:{re.escape(delimiter)}|{end})" if delimiter else end
        pad = " *"
        if delimiter == " ":  # any run of them, as in aligned columns
            pad, after = "", f"(?: *+{end}| ++)"
        self._bare = re.compile(f"([^{newline}]*?){after}")
        self._quoted = re.compile(f'{pad}"({_INSIDE})"{pad}{after}')
        # Cells from writers that escape inner marks with a backslash, or not at all.
        self._escaped = re.compile(rf'"((?:[^"\\{newline}]++|\\.)*+)"{after}')
        self._careless = re.compile(
            f'"([^"{newline}]*+(?:"[^"{newline}]*+"[^"{newline}]*+)+?)"{after}'
        )

    def split(self, blocks: Iterable[str]) -> Iterator[Chunk]:
        rest = ""
        for block in blocks:
            if rest and '"' not in block and len(rest) < 2 * limits.CELL_CHARACTERS:
                rest += block  # the open cell cannot close in this block
                continue
            text, rest = rest + block, ""
            if plain := self._plain(text):
                yield plain
                continue
            records = self._regular(text)
            if records is None:
                records, rest = self.carefully(text, final=False)
            yield Chunk(records)
        if rest:
            yield Chunk(self.carefully(rest, final=True)[0])

    def _plain(self, text: str) -> PlainChunk | None:
        """A block whose every line is a row, with something in it, of the right width."""
        mark = self.delimiter
        if mark not in (",", ";", "|", "\t") or "\\" in text or (self.quoting and '"' in text):
            return None
        if "\r" in text and "\r" in (text := text.replace("\r\n", "\n")):
            return None
        lines = text.removesuffix("\n").split("\n")
        even = set(map(str.count, lines, repeat(mark))) == {self.width - 1}
        if (
            self.newline != "\n"
            or not even
            or not all(map(str.strip, lines, repeat(mark + _BLANK)))
        ):
            return None
        return PlainChunk(lines, mark, self.width)

    def _regular(self, text: str) -> list[list[str]] | None:
        """The records of a block that needs no care, at the speed of C."""
        if not self.quoting or '"' not in text:
            lines = text.removesuffix(self.newline).split(self.newline)
            if "\r" in text:
                lines = [line.rstrip("\r") for line in lines]
            return [line.split(self._at) for line in lines]
        if len(self.delimiter.strip(" ")) != 1 or f'{self.delimiter} "' in text:
            return None
        stream = io.StringIO(text, newline="")
        try:
            records = list(csv.reader(stream, delimiter=self.delimiter, strict=True))
        except csv.Error:
            return None
        if set(map(len, records)) - {0, self.width} or text.lstrip(" ") != text:
            return None
        if len(records) < text.count(self.newline):
            self.multiline += sum(self.newline in "".join(record) for record in records)
        return records

    def carefully(self, text: str, final: bool) -> tuple[list[list[str]], str]:
        """The records, and the text of a last one that may go on in the next block."""
        records, start = [], 0
        while start < len(text):
            line_end = text.find(self.newline, start) + 1 or len(text)
            line = text[start:line_end]
            if not self.quoting or '"' not in line:
                records.append(line.rstrip("\r\n").split(self._at))
                start = line_end
                continue
            record, end = self._record(text, start, final)
            if record is None:
                break
            if end > line_end and self.width not in (0, len(record)):
                alone, _ = self._record(line, 0, final=True)
                if alone and len(alone) == self.width:
                    record, end = alone, line_end
            self.multiline += end > line_end
            records.append(record)
            start = end
        return records, text[start:]

    def _record(self, text: str, at: int, final: bool) -> tuple[list[str] | None, int]:
        cells = []
        while True:
            if found := self._quoted.match(text, at):
                self.quoted += 1
                cell = found[1].replace('""', '"')
            elif (
                not final
                and len(text) - at < 2 * limits.CELL_CHARACTERS
                and _STILL_OPEN.match(text, at)
            ):
                return None, at
            else:
                found, cell = self._irregular(text, at)
            cells.append(cell)
            at = found.end()
            if found["end"] is not None:
                return cells, at

    def _irregular(self, text: str, at: int) -> tuple[re.Match[str], str]:
        bare = self._bare.match(text, at)
        assert bare is not None  # it matches any text
        if not text.startswith('"', at):
            return bare, bare[1]
        if escaped := self._escaped.match(text, at):
            self.quoted += 1
            return escaped, escaped[1].replace('\\"', '"')
        self.strays += 1
        careless = self._careless.match(text, at)
        if careless and bare[1].count('"') % 2:
            return careless, careless[1]
        return bare, bare[1]
