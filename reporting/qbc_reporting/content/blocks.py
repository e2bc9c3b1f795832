"""The pieces of a report. Their text is plain, and each rendering makes it safe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.text_chart import Series


class Cell(NamedTuple):
    text: str
    interval: str = ""  # shown more quietly, after the text


Rows = list[list[Cell | str]]


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["lead", "plain", "note"] = "plain"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    text_columns: Sequence[int] = (0,)  # the others hold numbers
    short: bool = False  # the worst come first, so a terminal may stop early


@dataclass(frozen=True)
class Lines:
    title: str
    x_label: str
    series: Sequence[Series]
    crowded: bool = False  # its lines would hide one another in a terminal


@dataclass(frozen=True)
class Dots:
    """Figures with their intervals, on one axis. A terminal makes do with the table beside it."""

    title: str
    names: Sequence[str]
    groups: Mapping[str, Sequence[Estimate | None]]


@dataclass(frozen=True)
class Matrix:
    """Counts by label (down) and prediction (across)."""

    names: Sequence[str]
    counts: Sequence[Sequence[int]]

    @property
    def worst(self) -> int:
        """The largest count of errors, and at least 1."""
        return max(1, *(max([0, *row[:k], *row[k + 1 :]]) for k, row in enumerate(self.counts)))


Block = Paragraph | Table | Lines | Dots | Matrix


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Chapter:
    """One session, or the comparison of several."""

    title: str
    subtitle: str
    opening: Sequence[Block]
    sections: Sequence[Section] = field(default_factory=list)
