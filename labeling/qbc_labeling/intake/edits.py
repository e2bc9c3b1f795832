"""Finding what people have changed in an export, beside the plain labels."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from qbc_labeling.columns import ADDED_PREFIX, CONFIDENCE, LABEL, SOURCE
from qbc_labeling.intake.class_names import ClassFinder
from qbc_labeling.intake.column_matching import ColumnMatch
from qbc_labeling.intake.importing import marks_in
from qbc_labeling.intake.label_changes import Statements, listed
from qbc_labeling.intake.label_columns import MADE, is_blank, tags_across
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.label_cells import unwrapped
from qbc_labeling.kinds.number import as_number
from qbc_labeling.ledger.class_changes import names_ever
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import answers_of_originals
from qbc_labeling.spelling import class_key
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.records import Answer, State, StoredItem
from qbc_storage.store import Transaction

_SAME_FIT = 0.9  # the share of confidences that must be today's
_UNSURE = (
    "In {} the label is not what qbc gives today, and it cannot tell whether you corrected it; to "
    "take such a label, clear its qbc_source and add the file again."
)
_BLANK = (
    "In {} the file has no label, so the session's stays; to clear it, write human in its "
    "qbc_source and add the file again with --take-edits."
)
_TWICE = "In {} both qbc_label and the source's own label were changed; the latter counts."


class EditFinder:
    """For an export, whose ``labels`` are read from qbc_label or from its tags' columns.

    A session does not keep what it exported. But a fit depends on the labels alone, so while the
    file's confidences are today's, a prediction that differs from today's has been corrected.
    """

    def __init__(self, view: SessionView, matched: ColumnMatch, labels: Sequence[str]) -> None:
        source = matched.source
        self._names, self._labels = source.names, labels
        sources = set()
        for batch in source.batches() if SOURCE in source.names else ():
            sources |= {class_key(as_text(row[source.names.index(SOURCE)])) for row in batch}
        # What `qbc predict` wrote has new rows, as a rule.
        self.is_export = bool(sources) and sources - {""} != {"model"}
        self._predicted = _predictions(view) if "model" in sources else {}
        # The session's own columns of labels: each one's place there, and in the file.
        self._first_labels = {
            c.name: (place, matched.positions[c.name])
            for place, c in enumerate(matched.columns)
            if c.role == "label" and not c.name.startswith(ADDED_PREFIX)
            if c.name in matched.positions
        }
        with view.read() as tx:
            classes = ClassSet(tx)
            self._answer_type = classes.answer_type
            self._ids = {class_key(name): id_ for name, id_ in names_ever(tx).items()}
            self._inherited = answers_of_originals(tx.states.labelled(), classes)
        self._same_confidence: list[bool] = []
        self._other_predictions: dict[int, Any] = {}
        self._edited: dict[int, Any] = {}
        self._unsure: set[int] = set()
        self._blank: set[int] = set()
        self._twice: set[int] = set()

    def see(
        self, tx: Transaction, batch: list[Row], rows: Sequence[int | None], said: Statements
    ) -> None:
        """``rows`` are the session's rows for the batch's."""
        found = {row: n for n, row in enumerate(rows) if row is not None}
        items, states = tx.items.get(found), tx.states.get(found)
        for row, n in found.items():
            cells = dict(zip(self._names, batch[n], strict=True))
            if self._labels != [LABEL]:
                cells[LABEL] = tags_across(self._labels, [cells[name] for name in self._labels])
            self._see_label(items[row], states.get(row), cells, said)
            self._see_first_label(items[row], batch[n], cells, said)
        for n, kind, detail in marks_in(batch, self._names):
            if (at := rows[n]) is not None:
                state = states.get(at)
                now = state and (state.flagged if kind == "flag" else state.note.strip())
                if ((detail.strip() if kind == "note" else detail) or None) != (now or None):
                    said.marks[at, kind] = detail

    def finish(self, finder: ClassFinder, said: Statements) -> list[str]:
        """Add the edited labels to what is ``said``. Returns warnings."""
        corrected = self._other_predictions
        if sum(self._same_confidence) < _SAME_FIT * max(len(self._same_confidence), 1):
            self._unsure |= corrected.keys()
            corrected = {}
        finder.columns.seen["made"] -= len(corrected)
        for row, cell in (corrected | self._edited).items():
            if (names := finder.names_of(cell)) is not None:
                said.labels[row] = names
        unsure = self._unsure - self._edited.keys()
        blank = self._blank - said.labels.keys() - said.cleared
        sentences = ((_UNSURE, unsure), (_BLANK, blank), (_TWICE, self._twice))
        return [text.format(listed(rows)) for text, rows in sentences if rows]

    def _see_label(
        self, item: StoredItem, state: State | None, cells: dict[str, Any], said: Statements
    ) -> None:
        row, cell, source = item.id, cells[LABEL], class_key(as_text(cells.get(SOURCE)))
        labelled = state is not None and state.answer is not None
        if source == "human":
            said.human.add(row)
        if source and self._answer_type.several and is_blank(cell):
            cells[LABEL] = cell = []
        if is_blank(cell):
            if source in ("human", "imported"):
                said.cleared.add(row)
            elif labelled and not source:
                self._blank.add(row)
        elif source == "duplicate" and not labelled:
            if self._answer(cell) != self._inherited.get(item.original):
                self._unsure.add(row)
        elif source == "model" and not labelled and item.original in self._predicted:
            self._see_prediction(item, cells)

    def _see_prediction(self, item: StoredItem, cells: dict[str, Any]) -> None:
        answer, confidence = self._predicted[item.original]
        stated = as_number(as_text(cells.get(CONFIDENCE)).replace(",", "."))
        if not math.isnan(stated):
            self._same_confidence.append(abs(stated - confidence) < 1e-4)
        if self._answer(cells[LABEL]) != answer:
            self._other_predictions[item.id] = cells[LABEL]

    def _see_first_label(
        self, item: StoredItem, row: Sequence[Any], cells: dict[str, Any], said: Statements
    ) -> None:
        """People also edit the column that the session took its first labels from."""
        if not self._first_labels:
            return
        places, positions = zip(*self._first_labels.values(), strict=True)
        cell, stored = self._label_in(row, positions), self._label_in(item.cells, places)
        new, old, beside = map(self._gist, (cell, stored, cells[LABEL]))
        if new == old:
            return
        if not new and beside in (old, ""):
            said.labels.pop(item.id, None)
            said.cleared.add(item.id)
        elif new:
            self._edited[item.id] = cell
            if beside not in (new, old, "") and cells.get(SOURCE) not in (*MADE, "human"):
                self._twice.add(item.id)

    def _label_in(self, row: Sequence[Any], places: Sequence[int]) -> Any:
        if len(places) == 1:
            return row[places[0]]
        return tags_across([*self._first_labels], [row[place] for place in places])

    def _names_in(self, cell: Any) -> list[str]:
        with suppress(QbcError):
            cell = (
                cell
                if class_key(as_text(cell)) in self._ids
                else unwrapped(cell, self._answer_type.several)
            )
        return self._answer_type.names_in_cell(cell, self._ids)

    def _gist(self, cell: Any) -> str:
        """Equal for cells that say the same, and empty for a blank."""
        names = self._names_in(cell)
        return " ".join(sorted(map(class_key, names))) if names else "[]"

    def _answer(self, cell: Any) -> Answer | None:
        """Nothing that qbc gives, if the cell names a class that the session lacks."""
        names = self._names_in(cell)
        if any(class_key(name) not in self._ids for name in names):
            return None
        return self._answer_type.remaining([self._ids.get(class_key(name)) for name in names])


def _predictions(view: SessionView) -> dict[int, tuple[Answer, float]]:
    """For the unlabelled originals; none if there is too little to learn from."""
    import numpy as np

    with suppress(QbcError):
        snapshot, fit = view.snapshot(), view.checked_predictions() or view.current_round().fit
        rows = np.setdiff1d(snapshot.pool.originals, snapshot.given.items)
        codes, confidences = fit.predict(rows)
        answers = map(snapshot.given.answer_type.answer, codes.tolist())
        return dict(
            zip(rows.tolist(), zip(answers, confidences.tolist(), strict=True), strict=True)
        )
    return {}
