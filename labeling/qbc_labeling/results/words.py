"""The words of a text, and the text without one of them."""

import re
import unicodedata
from functools import cache

from qbc_labeling.model.ngrams import READ, is_unspaced

Spans = list[tuple[int, int]]

# Over the letters of `_sort_of`. In a script without spaces, each pair of characters is a word.
_WORD = re.compile(r"(w+(?:'w+)*|s)|(?=(uu))u|(?<!u)(u)")


def words_in(text: str) -> dict[str, Spans]:
    """Each word or symbol in lower case, and where it stands, as far as a model reads."""
    text = text[: READ["words"]]
    sorts = text.translate({ord(char): _sort_of(char) for char in set(text)})
    found: dict[str, Spans] = {}
    for match in _WORD.finditer(sorts):
        start, end = match.span(match.lastindex or 0)
        found.setdefault(text[start:end].lower(), []).append((start, end))
    return found


def without(text: str, spans: Spans) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


@cache
def _sort_of(char: str) -> str:
    """w in a word, u in a script without spaces, s for a symbol that means something alone."""
    category = unicodedata.category(char)
    if category[0] in "LMN":
        return "u" if is_unspaced(ord(char)) else "w"
    if category in ("Sc", "So") or char in "!?%#@":
        return "s"
    return "'" if char in "'’" else " "
