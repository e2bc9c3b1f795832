"""The words and columns that tell each class's labelled items from the others, and leaks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import hypergeom

from qbc_labeling.browsing.telling import ranked_words, telling_columns, words_of
from qbc_labeling.columns import Column
from qbc_labeling.kinds import giving
from qbc_labeling.ledger.states import codes_of_originals
from qbc_labeling.model.parsing import CellParser
from qbc_labeling.view import SessionView
from qbc_reporting.findings import Leak, Signs

Mask = NDArray[np.bool_]

_MOST_ITEMS = 2000
_WORDS, _COLUMNS, _CANDIDATES = 5, 3, 12
_CHANCE = 0.02  # of naming anything for a class whose labels are random
_LEAST_DIFFERENCE = 0.15
_FEWEST_FOR_A_LEAK = 8  # items in the class, and outside it
_EXCEPTIONS = 0.1  # that a leak may have


def signs_and_leaks(view: SessionView) -> tuple[list[Signs], list[Leak]]:
    classes, columns = view.classes(), view.settings.columns
    labels = codes_of_originals(view.labelled(), classes)
    # Shuffled, or rows with equal cells would keep the order of a file that is sorted by class.
    items = np.random.default_rng(0).permutation(sorted(labels))[:_MOST_ITEMS].tolist()
    codes = classes.answer_type.codes(labels[item] for item in items)
    held = {c.name: classes.answer_type.holds(codes, c.id) for c in classes.active}
    held = {name: inside for name, inside in held.items() if 0 < inside.sum() < len(items)}
    if not held:
        return [], []
    stored, names = view.rows(items), [column.name for column in columns]
    cells = pd.DataFrame([stored[item].cells for item in items], columns=names, dtype=object)
    frame = CellParser(columns).transform(cells)
    words = _Words(words_of(frame, columns))
    signs, leaks = [], [*_leaking_columns(frame, columns, held, classes.answer_type.several)]
    leaking_words = defaultdict(list)
    for name, inside in held.items():
        telling, leaking = words.of(inside)
        signs.append(Signs(name, telling, _columns(frame, columns, inside)))
        if leaking:
            leaking_words[leaking].append(name)
    return signs, leaks + [Leak("word", *pair) for pair in leaking_words.items()]


class _Words:
    def __init__(self, rows: Sequence[set[str]]) -> None:
        self._rows, self._counts = rows, Counter(word for row in rows for word in row)
        self._tried = max(sum(count > 2 for count in self._counts.values()), 1)

    def of(self, inside: Mask) -> tuple[tuple[str, ...], str | None]:
        """The telling words, and one that nearly all these rows and hardly any others have."""
        size, total = int(inside.sum()), len(inside)
        here = Counter(word for row in compress(self._rows, inside) for word in row)
        there = {word: self._counts[word] - count for word, count in here.items()}
        if not (best := ranked_words(here, size, there, total - size)[:_CANDIDATES]):
            return (), None
        seen, everywhere = (np.array([each[w] for w in best]) for each in (here, self._counts))
        # The chance of the count itself is near that of its whole tail, and far quicker.
        beyond_chance = hypergeom.logpmf(seen, total, everywhere, size) < np.log(
            _CHANCE / self._tried
        )
        words = [word for word, clear in zip(best, beyond_chance, strict=True) if clear]
        smaller = min(size, total - size)
        leaks = (w for w in words if size - here[w] + there[w] <= _EXCEPTIONS * smaller)
        return tuple(words[:_WORDS]), next(leaks, None) if smaller >= _FEWEST_FOR_A_LEAK else None


def _columns(frame: pd.DataFrame, columns: Sequence[Column], inside: Mask) -> dict[str, str]:
    if not (tried := len(giving("quantity", columns) + giving("levels", columns))):
        return {}
    # Mann and Whitney's standard error, which also bounds that of a difference between shares.
    error = ((1 / inside.sum() + 1 / (~inside).sum()) / 3) ** 0.5
    least = max(float(ndtri(1 - _CHANCE / 2 / tried) * error), _LEAST_DIFFERENCE)
    found = telling_columns(frame[inside], frame[~inside], columns, least)
    return dict([*found.items()][:_COLUMNS])


def _leaking_columns(
    frame: pd.DataFrame, columns: Sequence[Column], held: dict[str, Mask], tags: bool
) -> Iterator[Leak]:
    names = [n for n, i in held.items() if min(i.sum(), (~i).sum()) >= _FEWEST_FOR_A_LEAK]
    if not names:
        return
    inside = np.array([held[name] for name in names]).T
    for column in giving("quantity", columns):
        values = frame[column].to_numpy(dtype=float)
        apart = _kept_apart(values, inside)
        # Honest measurements often set one class of several apart. A flag or a gap seldom does.
        if not (tags or 2 * apart.sum() > len(names) or len(np.unique(values)) == 2):
            apart = _kept_apart(np.isnan(values), inside)
        if apart.any():
            yield Leak("column", column, [names[k] for k in np.flatnonzero(apart)])
    for column in giving("levels", columns):
        if (apart := _kept_apart(pd.factorize(frame[column])[0], inside)).any():
            yield Leak("column", column, [names[k] for k in np.flatnonzero(apart)])


def _kept_apart(values: NDArray[np.generic], inside: Mask) -> Mask:
    """For each class, whether its items stand together once they are sorted by ``values``.

    That is Wald and Wolfowitz's count of runs, against the count that a random order would give.
    """
    ordered, share = inside[np.argsort(values, kind="stable")], inside.mean(axis=0)
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0)
    return np.asarray(changes - 2 <= _EXCEPTIONS * 2 * len(values) * share * (1 - share))
