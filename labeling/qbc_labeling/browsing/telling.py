"""The words and columns that tell a group of rows from the others."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from qbc_labeling.columns import Column
from qbc_labeling.kinds import giving
from qbc_labeling.model.views import Array

_WORDS, _COLUMNS = 8, 5
_READ_CHARACTERS = 2000
_LEAST_DIFFERENCE = 0.3  # from 0 for a column that is the same in the group, to 1 for no overlap
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]+")


def words_of(frame: pd.DataFrame, columns: Sequence[Column]) -> list[set[str]]:
    """Each row's words. In a script without spaces, each pair of characters counts as one."""
    found = []
    for cells in frame[giving("ngrams", columns)].to_numpy():
        text = unicodedata.normalize("NFKC", " ".join(c[:_READ_CHARACTERS] for c in cells)).lower()
        text = text.translate({ord(char): " " for char in set(text) if not _in_words(char)})
        pairs = {run[i : i + 2] for run in _UNSPACED.findall(text) for i in range(len(run))}
        words = pairs | {word.strip("'’") for word in _UNSPACED.sub(" ", text).split()}
        found.append({word for word in words if len(word) > 1 and not word.isdigit()})
    return found


def telling_words(inside: Sequence[set[str]], outside: Sequence[set[str]]) -> tuple[str, ...]:
    here, there = (Counter(word for row in rows for word in row) for rows in (inside, outside))
    return ranked_words(here, len(inside), there, len(outside))[:_WORDS]


def ranked_words(
    here: Mapping[str, int], inside: int, there: Mapping[str, int], outside: int
) -> tuple[str, ...]:
    """By p·log(p/q), where p and q are the shares of the rows inside and outside that hold one."""
    scores = {}
    for word, count in sorted(here.items()):
        share, usual = count / inside, (there.get(word, 0) + 0.5) / (outside + 1)
        if count >= min(2, inside - 1) and share >= 2 * usual:
            # Such words seldom tell a subject, but "who" or "why" can tell a kind of question.
            weight = 1 / 3 if word in ENGLISH_STOP_WORDS else 1
            scores[word] = weight * share * math.log(share / usual)
    return tuple(sorted(scores, key=lambda word: -scores[word]))


def telling_columns(
    inside: pd.DataFrame,
    outside: pd.DataFrame,
    columns: Sequence[Column],
    least: float = _LEAST_DIFFERENCE,
) -> dict[str, str]:
    """Name → how the group differs in it, the largest difference first."""
    dates, found = giving("cycles", columns), {}
    for name in giving("quantity", columns) if len(outside) else ():
        here, there = (frame[name].to_numpy(dtype=float) for frame in (inside, outside))
        found[name] = max(_amounts(here, there, is_date=name in dates))
    for name in giving("levels", columns) if len(outside) else ():
        found[name] = max(_levels(inside[name].tolist(), outside[name].tolist()))
    names = sorted(found, key=lambda name: -found[name][0])[:_COLUMNS]
    return {name: found[name][1] for name in names if found[name][0] >= least}


def _amounts(here: Array, there: Array, *, is_date: bool) -> Iterator[tuple[float, str]]:
    yield float(np.isnan(here).mean() - np.isnan(there).mean()), "blank"
    known, others = here[~np.isnan(here)], np.sort(there[~np.isnan(there)])
    if len(known) and len(others):
        # The chance that a row of the group lies above another row, less that it lies below.
        places = np.searchsorted(others, known) + np.searchsorted(others, known, side="right")
        lead = float(places.mean() / len(others) - 1)
        median = float(np.quantile(known, 0.5, method="nearest"))
        if is_date:
            said = f"{'late' if lead > 0 else 'early'} ({np.datetime64(math.floor(median), 'D')})"
        else:
            number = f"{median:,.0f}" if 100 <= abs(median) < 1e12 else f"{median:.3g}"
            said = f"{'high' if lead > 0 else 'low'} ({number})"
        yield abs(lead) * len(known) / len(here), said


def _levels(here: list[str | None], there: list[str | None]) -> Iterator[tuple[float, str]]:
    usual = Counter(there)
    for level, count in Counter(here).items():
        said = "blank" if level is None else f"= {level}"
        yield count / len(here) - usual[level] / len(there), said


@cache
def _in_words(char: str) -> bool:
    """Unlike \\w, this keeps the vowel signs of Indian scripts in their words."""
    return char in "'’" or unicodedata.category(char)[0] in "LMN"
