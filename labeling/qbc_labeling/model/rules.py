"""Which rows a rule hits. Patterns run in RE2, whose time is linear in the text."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.category import as_category
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.spelling import loose_key
from qbc_plugin.errors import QbcError

Hits = NDArray[np.bool_]

LONGEST_RULE = 1000
_CONDITION = re.compile(r"([^<>=!~]+?)(\s*)(<=|>=|!=|==|=|<|>|~)(\s*)(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Signs of a pattern. "C++", "$5" and "why?" have none, and are words.
_PATTERN_SIGNS = re.compile(r"[\\|(\[^{]|\.[*+]|\w[?*+]\w|\D\$$")
_PHRASE = r'["“][^"“”]+["”]'
_NO_LETTER = r"[^\pL\pM\pN_]"


class Cells:
    """Raw rows. A column that they lack is blank."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._texts: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._frame)

    def of(self, name: str) -> NDArray[Any]:
        if name not in self._frame:
            return np.full(len(self), None)
        cells = self._frame[name].to_numpy(dtype=object)
        return np.where(pd.isna(cells), np.full(len(self), None), cells)

    def holding(self, pattern: str, names: Sequence[str]) -> Hits:
        hits = np.zeros(len(self), bool)
        for name in names:
            if name not in self._texts:
                # Python's, since older releases of Arrow decompose where they should compose.
                texts = [normalize("NFC", as_text(cell)) for cell in self.of(name)]
                self._texts[name] = pa.array(texts, pa.large_string())
            found = pc.match_substring_regex(self._texts[name], pattern, ignore_case=True)
            hits |= found.to_numpy(zero_copy_only=False)
        return hits


class Rule:
    """Words, a "phrase", a /pattern/, or a condition such as ``amount > 100``."""

    def __init__(self, text: str, columns: Sequence[Column]) -> None:
        if not 0 < len(text) <= LONGEST_RULE:
            raise QbcError(f"A rule has from 1 to {LONGEST_RULE:,} characters.")
        self.reads = [column.name for column in columns if column.shown]
        self.hits: Callable[[Cells], Hits]
        if condition := _condition(text, columns):
            column, sign, value = condition
            self.reads = [column.name]
            if sign != "~":
                self.hits = partial(_comparison(column, sign, value.strip("\"'")), column.name)
                return
            text = value
        self.hits = partial(_holding, _patterns(text), self.reads)


def _holding(ways: Sequence[Sequence[str]], names: Sequence[str], cells: Cells) -> Hits:
    each = [np.all([cells.holding(pattern, names) for pattern in way], axis=0) for way in ways]
    return np.asarray(np.any(each, axis=0))


def _patterns(text: str) -> list[list[str]]:
    """A row is hit if it holds all the patterns of one list."""
    if not text.strip('"/“”,* '):
        raise QbcError("The rule has nothing to look for; add a word.")
    if text[0] == text[-1] == "/":
        return [[_checked(text[1:-1])]]
    if _PATTERN_SIGNS.search(re.sub(_PHRASE, "", text)):
        return [[_checked(text)]]
    ways: list[list[str]] = [[]]
    for part in re.findall(rf"{_PHRASE}|,|(?:[^\s,]|(?<=\d),(?=\d))+", text):
        if part in (",", "OR"):
            ways.append([])
        elif re.fullmatch(_PHRASE, part):
            phrase = r"\s+".join(map(_literal, part[1:-1].split()))
            ways[-1].append(f"(^|{_NO_LETTER}){phrase}($|{_NO_LETTER})")
        else:
            ways[-1].append(_literal(part.strip("*") or part))
    return [way for way in ways if way] or [[_literal(text)]]


def _literal(word: str) -> str:
    return re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", word)


def _checked(pattern: str) -> str:
    if r"\b" in pattern and any(c.isalpha() and not c.isascii() for c in pattern):
        raise QbcError(r"\b knows only the letters a to z; put a whole word in quotes instead.")
    try:
        pc.match_substring_regex(pa.array([""]), pattern, ignore_case=True)
    except pa.ArrowInvalid as error:
        cause = str(error).removeprefix("Invalid regular expression: ")[:100]
        raise QbcError(
            f"The pattern cannot be read ({cause}); use RE2's syntax, which has no look-arounds "
            "or back-references, or put plain text in quotes."
        ) from None
    return pattern


def _condition(text: str, columns: Sequence[Column]) -> tuple[Column, str, str] | None:
    if text[0] in '"/“' or not (parts := _CONDITION.fullmatch(text)):
        return None
    name, before, sign, after, value = parts.groups()
    named = [c for c in columns if c.name == name] or [
        c for c in columns if loose_key(c.name) == loose_key(name)
    ]
    if named and named[0].role == "label":
        raise QbcError(f"{name!r} holds the labels, so no rule may read it.")
    if not named and before and after and not _PATTERN_SIGNS.search(name):
        raise QbcError(f"There is no column {name!r}; to look for this text, put it in quotes.")
    return (named[0], sign, value) if named else None


def _comparison(column: Column, sign: str, value: str) -> Callable[[str, Cells], Hits]:
    kind = KINDS[column.kind]
    compare = _ORDERS.get(sign, operator.ne if sign == "!=" else operator.eq)
    if not kind.has_notation or not value:
        if sign in _ORDERS:
            raise QbcError(f"{sign} needs a column of numbers or dates, and a value; use = or ~.")
        wanted = as_category(value)
        return lambda name, cells: np.array(
            [compare(as_category(cell), wanted) for cell in cells.of(name)], bool
        )
    plain = replace(column, decimal=".", date_format=None)
    limit = next((x for c in (column, plain) if not np.isnan(x := kind.parser(c)(value))), None)
    if limit is None:
        raise QbcError(f"{value!r} is not a {kind.name}, as the cells of {column.name!r} are.")

    def hits(name: str, cells: Cells) -> Hits:
        values = kind.parse(cells.of(name), column)
        return np.asarray(compare(values, limit) & ~np.isnan(values))

    return hits
