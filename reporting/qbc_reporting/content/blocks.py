"""The pieces of a report. Their text is plain, and each rendering makes it safe."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.text_chart import Series


class Cell(NamedTuple):
    text: str
    interval: str = ""  # shown more quietly, after the text


Rows = list[list[Cell | str]]


class Paragraph(NamedTuple):
    text: str
    style: Literal["lead", "plain", "note"] = "plain"


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    text_columns: Sequence[int] = (0,)  # the others hold numbers
    short: bool = False  # the worst come first, so a terminal may stop early


class Lines(NamedTuple):
    title: str
    x_label: str
    series: Sequence[Series]
    crowded: bool = False  # its lines would hide one another in a terminal


class Dots(NamedTuple):
    """Figures with their intervals, on one axis. A terminal makes do with the table beside it."""

    title: str
    names: Sequence[str]
    groups: Mapping[str, Sequence[Estimate | None]]


class Matrix(NamedTuple):
    """Counts by label (down) and prediction (across)."""

    names: Sequence[str]
    counts: Sequence[Sequence[int]]

    @property
    def worst(self) -> int:
        """The largest count of errors, and at least 1."""
        return max(1, *(max([0, *row[:k], *row[k + 1 :]]) for k, row in enumerate(self.counts)))


class Exhibit(NamedTuple):
    title: str
    detail: str
    paths: Sequence[str]


class Gallery(NamedTuple):
    """Images with a few words under each. A terminal makes do with the table beside it."""

    exhibits: Sequence[Exhibit]


Block = Paragraph | Table | Lines | Dots | Matrix | Gallery


class Chapter(NamedTuple):
    """One session, or the comparison of several."""

    title: str
    subtitle: str
    opening: Sequence[Block]
    sections: Mapping[str, Sequence[Block]]  # by title
