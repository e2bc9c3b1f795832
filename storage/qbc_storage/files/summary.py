"""What a workbook says about its rows, on a sheet of its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from qbc_storage.files.source import Row

SHEET_NAME = "qbc summary"  # by which an import knows to pass over it


class Section(NamedTuple):
    heading: str
    paragraphs: Sequence[str]
    table: Sequence[Row] = ()  # its header first; an int is a count, and a float a share


Summarise = Callable[[], Sequence[Section]]  # called once the rows are written
