"""Values from a short list."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import ColumnKind, Hints, Reading, Sample
from qbc_labeling.kinds.cells import PLAIN_NUMBER, as_text

# Among words, "NA" may be Namibia and "none" an answer.
_MARKERS = {"?", "#n/a", "\\n", "<na>"}


class Category(ColumnKind):
    name, title, turn, features, gap = "category", "Categories", 3, ("levels",), None

    def recognise(self, sample: Sample, hints: Hints) -> Reading | None:
        if hints.kind is None and not _few_and_short(sample.counts):
            return None
        gaps = hints.gaps_among(sample.counts, _MARKERS)
        return Column(sample.name, kind=self.name, gaps=gaps), []

    def parser(self, column: Column) -> Callable[[Any], str | None]:
        gaps = {"", *map(as_category, column.gaps)}
        return lambda cell: None if (text := as_category(cell)) in gaps else text


def as_category(cell: Any) -> str:
    """One spelling for a value, whether or not a reader such as pandas has typed it."""
    text = " ".join(unicodedata.normalize("NFKC", as_text(cell)).split())
    if PLAIN_NUMBER.fullmatch(text):
        return as_text(float(text))
    return text.casefold() if len(text) > 2 else text  # in short codes, case may matter


def _few_and_short(counts: Counter[str]) -> bool:
    rows, distinct = counts.total(), len(counts)
    if not rows:
        return False
    length = sum(map(len, counts)) / distinct
    words = len(" ".join(counts).split()) / distinct
    if words >= 5 or length >= 50:
        return False
    if distinct <= rows / 2 and (distinct <= 100 or (words < 2 and distinct <= rows / 5)):
        return True
    spaceless = any(not value.isascii() for value in counts) and length > 4  # as in Chinese
    return distinct <= 20 and words < 1.5 and not spaceless
