"""Votes and labels of any type, as positions in one sorted list of classes."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError

_SEVERAL = (list, tuple, set, frozenset, np.ndarray)
_SMALL_RANGE = 256
_MOST_GRADES = 20


def encode(votes: Any, y: Any) -> tuple[Ints, Ints, list[Any]]:
    """Votes (n_samples, n_members), answers (n_samples, n_answers), and the classes."""
    cast, given = _grids(votes, y)
    if _small_integers(cast) and _small_integers(given):
        return cast, given, list(range(1 + int(max(cast.max(), given.max()))))
    (vote_codes, voted), (answer_codes, answered) = _factorize(cast), _factorize(given)
    _check_comparable(voted, answered)
    classes = _in_order(list(dict.fromkeys([*answered, *voted])))
    places = {label: place for place, label in enumerate(classes)}

    def shared(codes: Ints, labels: list[Any]) -> Ints:
        # NO_CLASS is -1, so it reads the extra entry at the end.
        return np.array([*(places[label] for label in labels), NO_CLASS], np.int32)[codes]

    return shared(vote_codes, voted), shared(answer_codes, answered), classes


def as_numbers(votes: Any, y: Any) -> tuple[Floats, Floats]:
    """The same two grids for squared loss, with NaN for gaps."""
    grids = _grids(votes, y)
    try:
        cast, given = (np.where(pd.isna(grid), np.nan, grid).astype(float) for grid in grids)
    except (TypeError, ValueError):
        raise QbcError("Squared loss needs numbers. For classes, leave out loss=.") from None
    if np.isinf(cast).any() or np.isinf(given).any():
        raise QbcError("Some votes or answers are infinite. Leave those items out.")
    return cast, given


def _grids(votes: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    cast, given = _grid(votes), _grid(y)
    if cast.ndim != 2 or not cast.size:
        raise QbcError(
            f"The votes must be labels of shape (n_samples, n_members), not {cast.shape}. "
            "For a committee or an estimator, give the rows as X=."
        )
    if given.ndim not in (1, 2) or len(given) != len(cast) or not given.size:
        raise QbcError(
            f"y must have a label, or a list of answers, for each of the {len(cast)} items, "
            f"not shape {given.shape}. The votes have a row for each item."
        )
    return cast, given.reshape(len(cast), -1)


def _grid(values: Any) -> NDArray[Any]:
    """An array in which each label keeps its type, and short rows are filled with gaps."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    listed = isinstance(values, list | tuple)
    array = values if listed else np.asarray(values)
    if not listed and (array.dtype != object or array.ndim != 1):
        return np.asarray(array)
    if not any(isinstance(row, _SEVERAL) for row in array):
        return np.array(array, dtype=object)
    rows = [list(row) if isinstance(row, _SEVERAL) else [row] for row in array]
    width = max(map(len, rows))
    try:
        return np.array([row + [None] * (width - len(row)) for row in rows], dtype=object)
    except ValueError:
        raise QbcError("Votes and answers must be single labels, not arrays.") from None


def _small_integers(values: NDArray[Any]) -> bool:
    return bool(values.dtype.kind in "iu" and values.min() >= 0 and values.max() < _SMALL_RANGE)


def _factorize(values: NDArray[Any]) -> tuple[Ints, list[Any]]:
    try:
        codes, labels = pd.factorize(values.ravel())
    except TypeError as error:
        raise QbcError(f"Labels must be hashable, as numbers and text are: {error}.") from None
    return codes.reshape(values.shape), pd.Index(labels, tupleize_cols=False).tolist()


def _check_comparable(voted: list[Any], answered: list[Any]) -> None:
    """Refuse what would otherwise pass as a committee that is always wrong."""
    if not voted or not answered:
        return
    if not {isinstance(v, str) for v in voted} & {isinstance(a, str) for a in answered}:
        raise QbcError(
            f"The votes are like {voted[0]!r} and the labels like {answered[0]!r}, so none can "
            "match. Give both in the same type."
        )
    # A class may be a fraction, such as a grade, but then classes are few and most are answers.
    fractions = {*filter(_is_fraction, voted)}
    strange = fractions.difference(answered)
    graded = any(map(_is_fraction, answered)) and len(strange) <= len(voted) / 2
    if fractions and (not graded or len(fractions) > _MOST_GRADES):
        raise QbcError(
            f"The vote {min(strange or fractions)!r} is not a class. Give labels, not "
            'probabilities or scores, or for a regression pass loss="squared".'
        )


def _is_fraction(label: Any) -> bool:
    return isinstance(label, float | np.floating) and not float(label).is_integer()


def _in_order(labels: list[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:  # such as numbers among text
        return sorted(labels, key=lambda v: (0, v, "") if isinstance(v, Real) else (1, 0, str(v)))
