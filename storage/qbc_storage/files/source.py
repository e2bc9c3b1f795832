"""What every reader takes and offers: options, names, rows, and an account of its guesses."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits, streams

Cell: TypeAlias = "str | int | float | bool | list[Any] | dict[str, Any] | None"
Row: TypeAlias = list[Any]  # of cells
Part: TypeAlias = Callable[[], list[Row] | None]  # gives its rows, in any process

BATCH_CELLS = 100_000
# Source types, beside Arrow's.
NEVER_NULL = "never null"  # in JSON: where the cell is None, the record had no such key
NOMINAL = "nominal"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """An override for each guess that a reader makes. None leaves it to be worked out."""

    format: str | None = None  # csv, lines, json, jsonl, parquet, excel or arff; images or texts
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    header_rows: int | None = None  # the first names the columns, and the others are skipped
    skip_rows: int | None = None  # title rows above the header
    quoting: bool | None = None  # False: a quotation mark is an ordinary character
    line_end: str | None = None  # lf (which covers crlf) or cr
    sheet: str | None = None  # a sheet's name or number, or the key of a JSON file's records
    unguard: bool | None = None  # take off the apostrophes that an export put before formulas


class Field(Protocol):
    """A column, as a writer needs to know it."""

    @property
    def name(self) -> str: ...
    @property
    def source_type(self) -> str | None: ...
    @property
    def path(self) -> tuple[str, ...]: ...


class MoreColumns(QbcError):
    """Columns turned up late in a file. Its source now names them all, so read it again."""


class Source(ABC):
    """A table that can be read any number of times."""

    blank: Cell = None  # stands for a cell that a row lacks
    most_batch_rows = 4000
    rows_are_files = False  # so a row whose file can't be read has nothing to keep

    def __init__(self, path: Path | None, format: str) -> None:
        self.path = path
        self.title = path.name.encode(errors="replace").decode() if path else "the DataFrame"
        self.names: list[str] = []
        self.unnamed: set[str] = set()  # the names that the reader made up
        # By column name: what a writer needs in order to give typed and nested cells back.
        self.types: dict[str, str] = {}
        self.paths: dict[str, tuple[str, ...]] = {}
        self.roles: dict[str, Any] = {}  # where the format tells what a column is for
        self.kinds: dict[str, str] = {}  # where it tells what a column holds
        self.understood: dict[str, Any] = {"format": format}
        self.length: int | None = None  # about how many rows, where the format tells it
        self.fraction = 0.0  # of the file, read by the latest pass
        self._text: streams.TextFile | None = None
        self._notices: dict[str, str] = {}

    @property
    def notices(self) -> list[str]:
        """Sentences on all that was skipped or mended. Complete after a full pass."""
        return list(self._notices.values())

    @property
    def folder(self) -> str | None:
        """Where the relative paths in its cells start."""
        if self.path is None:
            return None
        return str((self.path if self.path.is_dir() else self.path.parent).resolve())

    def note(self, topic: str, sentence: str) -> None:
        self._notices[topic] = sentence

    def open_text(self, path: Path, options: ReadOptions) -> streams.TextFile:
        file = self._text = streams.TextFile(path, options.encoding, options.line_end)
        self.understood["encoding"] = file.encoding
        if file.doubt:
            self.note("encoding", f"Read {file.doubt}")
        return file

    def batches(self) -> Iterator[list[Row]]:
        """The rows in order, each as wide as ``names``. May raise ``MoreColumns``."""
        width = len(self.names)
        yield from (batch for batch in self._read() if len(self.names) == width)
        self.fraction = 1.0
        if len(self.names) > width:
            raise MoreColumns(f"{self.title} changed while it was being read; try again.")

    def parts(self, rows: int, characters: int) -> Iterator[Part] | None:
        """The file in unparsed pieces of about this size, if it can be cut so.

        A piece that is not plain gives None. From there on, the rows must come from `batches`.
        """
        return None

    def head(self, rows: int) -> list[Row]:
        """The first rows, as wide as ``names`` is afterwards."""
        found = list(islice(chain.from_iterable(self._read()), rows))
        return [row + [None] * (len(self.names) - len(row)) for row in found]

    def find_late_columns(self) -> bool:
        """Read on to the end, where a later record may have more keys. True if some did."""
        width = len(self.names)
        if self.understood["format"] in ("json", "jsonl"):
            deque(self._read(), maxlen=0)
        return len(self.names) > width

    @abstractmethod
    def _rows(self) -> Iterator[Row]:
        """None is wider than ``names``, which may grow on the way."""

    def _read(self) -> Iterator[list[Row]]:
        rows, text, seen = self._rows(), self._text, 0
        for first in rows:
            batch, full = [first], (text.characters if text else 0) + streams.BLOCK_CHARACTERS
            for row in islice(rows, self.batch_rows() - 1):
                batch.append(row)
                if text and text.characters > full:
                    break
            seen, width = seen + len(batch), len(self.names)
            if text:
                limits.DENSITY.check(self.title, seen * width, text.characters)
                self.fraction = text.fraction
            if self.length:
                self.fraction = min(1, seen / self.length)
            yield [r if len(r) == width else r + [self.blank] * (width - len(r)) for r in batch]

    def add_names(self, names: Iterable[str]) -> None:
        """Append columns, giving a name of its own to each blank or repeated one."""
        names = list(names)
        limits.COLUMNS.check(self.title, len(self.names) + len(names))
        taken, reserved = set(self.names), set(names)
        for given in names:
            stem = given if given.strip() else f"column_{len(self.names) + 1}"
            name, number = stem, 1
            while name in taken or (name != given and name in reserved):
                number += 1
                name = f"{stem}_{number}"
            if not given.strip():
                self.unnamed.add(name)
            elif name != given:
                self.note(f"name {name}", f"A further column named {given!r} became {name!r}.")
            taken.add(name)
            self.names.append(name)

    def batch_rows(self) -> int:
        return max(1, min(self.most_batch_rows, BATCH_CELLS // max(1, len(self.names))))
