"""Telling the corrected predictions in an export from the untouched ones.

A session does not keep what it exported. But a fit depends on the labels alone, so it can be made
again, and it is the export's fit if it gives the file's confidences.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from qbc_labeling.goals.base import Predictions
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.records import Answer

Predicted = dict[int, tuple[Answer, float]]  # by original, with the confidence
_SAME_FIT = 0.9  # the share of the file's confidences that a fit must give


class Guess(NamedTuple):
    """A row of the file whose source is the model."""

    original: int
    cell: Any
    answer: Answer | None
    confidence: float  # NaN if the file has none


class SortedGuesses(NamedTuple):
    corrected: dict[int, Any]  # the cells, by row
    untouched: int
    in_doubt: bool  # no fit is the export's, and some guesses differ from today's


def possible_predictions(view: SessionView, labelled: int) -> list[Predicted]:
    """Today's, and those from when the session had only its ``labelled`` oldest labels."""
    import numpy as np

    def predicted(fit: Predictions, learned: Any) -> Predicted:
        rows = np.setdiff1d(snapshot.pool.originals, learned)
        codes, confidences = fit.predict(rows)
        answers = map(snapshot.given.answer_type.answer, codes.tolist())
        pairs = zip(answers, confidences.tolist(), strict=True)
        return dict(zip(rows.tolist(), pairs, strict=True))

    found = []
    with suppress(QbcError):  # too little to learn from
        snapshot = view.snapshot()
        fit = view.checked_predictions() or view.current_round().fit
        found.append(predicted(fit, snapshot.given.items))
        states = sorted(view.labelled(), key=lambda state: state.event_id or 0)
        if labelled < len(states):
            then = np.unique(np.array([state.original for state in states[:labelled]], np.int64))
            found.append(predicted(view.fit_on(then)[1], then))
    return found


def sort_guesses(guesses: Mapping[int, Guess], fits: Sequence[Predicted]) -> SortedGuesses:
    for fit in fits:
        known = {row: guess for row, guess in guesses.items() if guess.original in fit}
        same = [
            abs(guess.confidence - fit[guess.original][1]) < 1e-4
            for guess in known.values()
            if not math.isnan(guess.confidence)
        ]
        if same and sum(same) >= _SAME_FIT * len(same):
            corrected = {row: g.cell for row, g in known.items() if g.answer != fit[g.original][0]}
            return SortedGuesses(corrected, len(known) - len(corrected), False)
    today = fits[0] if fits else {}
    differ = (g.answer != today[g.original][0] for g in guesses.values() if g.original in today)
    return SortedGuesses({}, 0, any(differ))
