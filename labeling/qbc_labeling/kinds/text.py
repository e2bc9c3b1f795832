"""Free text: whatever no other kind recognises."""

from collections.abc import Callable
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import ColumnKind, Hints, Reading, Sample
from qbc_labeling.kinds.cells import as_text


class Text(ColumnKind):
    name, title, turn = "text", "Text", 9
    features, gap, is_prose = ("ngrams", "embedding"), "", True

    def recognise(self, sample: Sample, hints: Hints) -> Reading:
        return Column(sample.name, kind=self.name, gaps=tuple(hints.gaps or ())), []

    def parser(self, column: Column) -> Callable[[Any], str]:
        return lambda cell: "" if (text := as_text(cell)) in column.gaps else text
