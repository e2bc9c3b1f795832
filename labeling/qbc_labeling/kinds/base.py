"""What a kind of column must say. Nothing here loads NumPy until whole columns are parsed."""

from __future__ import annotations

import math
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from qbc_labeling.columns import Column
from qbc_labeling.kinds.cells import FORMULA_ERRORS, NOT_AVAILABLE, as_name, stripped

if TYPE_CHECKING:
    from numpy.typing import NDArray

Feature = Literal["quantity", "cycles", "levels", "ngrams", "embedding", "pixels"]
Reading = tuple[Column, list[str]]  # and a sentence on each guess that could be wrong
Respelling = tuple[Callable[[str], str] | None, list[str]]  # and the same notices

MOSTLY = 0.95  # the share of cells that a kind must be able to read
PROBES = 300
MARKERS = {"?", "-", "--", "—", "–", ".", "na", "n/a", "n.a.", "nan", "null", "none", "nil"}
MARKERS |= {"missing", "unknown", "<na>", "nat", "\\n", "inf", "-inf"}
MARKERS |= NOT_AVAILABLE | FORMULA_ERRORS


@dataclass(frozen=True)
class Hints:
    """What the user or the file's dialect says about cells."""

    kind: str | None = None
    declared: str | None = None  # the source's own word for it, which gets the first turn
    decimal: str | None = None
    usual_decimal: str = "."  # settles 1,234 where nothing in the column does
    gaps: Sequence[str] | None = None
    date_format: str | None = None
    folder: str | None = None  # where relative paths start

    def gaps_among(self, values: Iterable[str], markers: set[str]) -> tuple[str, ...]:
        found = sorted(value for value in values if value.lower() in markers)
        return tuple(found if self.gaps is None else self.gaps)


class Sample:
    """Some cells of a column. ``values`` are the distinct ones, and ``probes`` a few of those."""

    def __init__(self, name: str, cells: Sequence[Any], hints: Hints) -> None:
        self.name, self.cells = name, cells
        self.counts = Counter(stripped(cells))
        del self.counts[""]
        self.gaps = hints.gaps_among(self.counts, MARKERS)
        self.values = [value for value in self.counts if value not in self.gaps]
        self.probes = self.values[:: max(1, len(self.values) // PROBES)]

    def share(self, values: Iterable[str]) -> float:
        """Of the cells that are not blank."""
        return sum(self.counts[value] for value in values) / max(self.counts.total(), 1)


class ColumnKind(ABC):
    name: str
    title: str  # over a list of such columns
    turn: int  # kinds are offered a column from the lowest turn up: the choosiest first
    features: tuple[Feature, ...]  # what the model makes of the parsed cells
    gap: Any = math.nan  # what a blank cell is parsed to
    has_notation = False  # its cells are written by rules, so some can be unreadable
    survives_spreadsheets = True  # a spreadsheet saves its cells with the same `key`
    is_prose = False  # it is shown as a paragraph, and stands for its item in a list
    names_files = False  # a cell stands for a file, which may be unreadable, or a copy of another

    @abstractmethod
    def recognise(self, sample: Sample, hints: Hints) -> Reading | None:
        """None if the cells are of another kind, but never if the hints ask for this one."""

    @abstractmethod
    def parser(self, column: Column) -> Callable[[Any], Any]:
        """From a cell, as text or already typed, to its value or `gap`."""

    def parse(self, cells: NDArray[Any], column: Column) -> NDArray[Any]:
        """Floats or objects. Each distinct cell is parsed once."""
        import numpy as np
        import pandas as pd

        if cells.dtype.kind in "mM":
            cells = np.array([None if pd.isna(t) else t.isoformat() for t in pd.Series(cells)])
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:  # lists and dicts have no hash
            codes, distinct = np.where(pd.isna(cells), -1, np.arange(len(cells))), cells
        values = [*map(self.parser(column), distinct.tolist()), self.gap]
        return np.array(values, dtype=float if isinstance(self.gap, float) else object)[codes]

    def key(self, cell: Any, column: Column) -> str | float:
        """The same for a cell that another program has saved again, as TRUE becomes true."""
        text = unicodedata.normalize("NFKC", as_name(cell)).replace("\r\n", "\n")
        if text in column.gaps or not text:
            return math.nan
        return text.lower() if text.lower() in ("true", "false") else text

    def fault(self, cell: Any, column: Column) -> str | None:
        """What is wrong with the file that a cell names, in words that follow the name."""
        return None

    def respelling(self, column: Column, stored: Sample, new: Sample, hints: Hints) -> Respelling:
        """How to write another file's cells as the ``stored`` ones are; None if they are so."""
        return None, []

    def unusable(self, column: Column, stored: Sample, new: Sample) -> list[str]:
        """The new values that mean nothing to the model, if they are unexpectedly many."""
        if not self.has_notation:
            return []
        parse = self.parser(column)
        bad, usual = ([v for v in s.values if math.isnan(parse(v))] for s in (new, stored))
        return bad if new.share(bad) > stored.share(usual) + 1 - MOSTLY else []

    def may_be_ids(self, texts: list[str]) -> bool:
        return True
