"""Values from a short list."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import ColumnKind, Hints, Reading, Respelling, Sample
from qbc_labeling.kinds.cells import NOT_AVAILABLE, PLAIN_NUMBER, as_text
from qbc_labeling.spelling import loose_key

# Among words, "NA" may be Namibia and "none" an answer.
_MARKERS = {"?", "\\n", "<na>", *NOT_AVAILABLE}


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

    def key(self, cell: Any, column: Column) -> str | float:
        key = super().key(cell, column)
        return key.casefold() if isinstance(key, str) and len(key) > 2 else key

    def respelling(self, column: Column, stored: Sample, new: Sample, hints: Hints) -> Respelling:
        known = {as_category(value): value for value in stored.counts}
        keys = Counter(map(loose_key, known))
        by_key = {loose_key(k): value for k, value in known.items() if keys[loose_key(k)] == 1}

        seen: dict[str, str] = {}  # not an lru_cache, which could not be sent to a worker

        def as_stored(text: str) -> str:
            if (found := seen.get(text)) is None:
                category = as_category(text)
                found = text if category in known else by_key.get(loose_key(category), text)
                if len(seen) < 10_000:
                    seen[text] = found
            return found

        return as_stored, []

    def unusable(self, column: Column, stored: Sample, new: Sample) -> list[str]:
        known = {*map(as_category, [*stored.counts, *column.gaps])}
        unknown = [value for value in new.values if as_category(value) not in known]
        # Good and Turing: new values turn up about as often as values seen only once.
        expected = stored.share(value for value, count in stored.counts.items() if count == 1)
        return unknown if new.share(unknown) > min(0.1 + 1.5 * expected, 0.99) else []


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
