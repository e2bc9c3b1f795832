"""A committee fitted on a session's current labels, for the session's rows and for new ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qbc_labeling.classes import ClassSet
from qbc_labeling.model.naming import NamedClasses
from qbc_storage.files import Row

if TYPE_CHECKING:
    from qbc_labeling.session import Session

Guess = tuple[str, float]  # a class name, and the confidence in it


class Predictor:
    def __init__(self, session: Session) -> None:
        self._trainer, self._task = session.rounds.committee()
        self.pipeline = self._trainer.model(self._task)  # from raw rows to class names
        with session.store.read() as tx:
            names = {stored.id: stored.name for stored in ClassSet(tx).by_id.values()}
        step, committee = self.pipeline.steps[-1]
        self.pipeline.steps[-1] = step, NamedClasses.around(committee, names)

    def of_items(self, items: Sequence[int]) -> dict[int, Guess]:
        """Uses the session's saved embeddings. Rows added since the fit get no guess."""
        rows = np.unique(np.array(items, dtype=np.int64))
        rows = rows[rows < len(self._trainer.pool)]
        if not len(rows):
            return {}
        guesses = _guesses(self.pipeline[-1], self._trainer.features(self._task, rows))
        return dict(zip(rows.tolist(), guesses, strict=True))


def guess_rows(pipeline: Any, names: Sequence[str], rows: Sequence[Row]) -> list[Guess]:
    return _guesses(pipeline, pd.DataFrame(rows, columns=list(names), dtype=object))


def _guesses(model: Any, X: Any) -> list[Guess]:
    probabilities = model.predict_proba(X)
    classes = model.classes_[probabilities.argmax(axis=1)].tolist()
    return list(zip(classes, probabilities.max(axis=1).round(4).tolist(), strict=True))
