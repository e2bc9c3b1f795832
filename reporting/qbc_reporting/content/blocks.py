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
    first: int | None = None  # so many rows are shown, and a page can unfold the rest


class Lines(NamedTuple):
    title: str
    x_label: str
    series: Sequence[Series]
    crowded: bool = False  # its lines would hide one another in a terminal
    percent: bool = True  # its values are shares, and not counts


class Bar(NamedTuple):
    name: str
    figure: Estimate
    cell: Cell


class Bars(NamedTuple):
    """Figures with their ranges, on one scale that starts at 0."""

    bars: Sequence[Bar]
    first: int | None = None

    @property
    def longest(self) -> float:
        return max(bar.figure.high for bar in self.bars) or 1


class Matrix(NamedTuple):
    """Counts by label (down) and prediction (across). Only a page shows it."""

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


class Folded(NamedTuple):
    """A page shows its blocks on request. A print and a terminal always do."""

    title: str
    blocks: Sequence[Paragraph | Table]


Block = Paragraph | Table | Lines | Bars | Matrix | Gallery | Folded
Parts = Mapping[str, Sequence[Block]]  # by title


def rows_shown(first: int | None, count: int) -> int:
    """Saying that a row or two are left out would take as much room as they do."""
    return count if first is None or count <= first + 2 else first


class Chapter(NamedTuple):
    """One session, or the comparison of several."""

    title: str
    subtitle: str
    opening: Parts  # one screen
    sections: Parts
    details: Parts  # folded away on a page, and only named in a terminal
