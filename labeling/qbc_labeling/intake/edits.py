"""Finding what people have changed in an export, beside the plain labels."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from qbc_labeling.columns import ADDED_PREFIX, CONFIDENCE, LABEL, SOURCE
from qbc_labeling.intake.class_names import ClassFinder
from qbc_labeling.intake.column_matching import ColumnMatch
from qbc_labeling.intake.corrections import Guess, possible_predictions, sort_guesses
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

_OTHER_MODEL = (
    "The model has changed since this export, so qbc cannot tell a corrected prediction from an "
    "old guess, and takes neither. If you corrected any, clear qbc_source on those rows only, and "
    "add the file again."
)
_COPIES = (
    "In {} the label differs from that of the row which it repeats; if you corrected it, clear "
    "its qbc_source and add the file again."
)
_BLANK = (
    "In {} the file has no label, so the session's stays; to clear it, write human in its "
    "qbc_source and add the file again with --take-edits."
)
_TWICE = "In {} both qbc_label and the source's own label were changed; the latter counts."


class EditFinder:
    """For an export, whose ``labels`` are read from qbc_label or from its tags' columns."""

    def __init__(self, view: SessionView, matched: ColumnMatch, labels: Sequence[str]) -> None:
        source = matched.source
        self._names, self._labels = source.names, labels
        sources = Counter[str]()
        for batch in source.batches() if SOURCE in source.names else ():
            sources.update(class_key(as_text(row[source.names.index(SOURCE)])) for row in batch)
        # What `qbc predict` wrote has new rows, as a rule.
        self.is_export = bool(sources) and sources.keys() - {""} != {"model"}
        labelled = sources["human"] + sources["imported"]
        self._fits = possible_predictions(view, labelled) if "model" in sources else []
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
            self._given = _answers_ever(tx, classes) if "duplicate" in sources else set()
        self._guesses: dict[int, Guess] = {}
        self._untouched_copies = 0
        self._edited: dict[int, Any] = {}
        self._edited_copies: set[int] = set()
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

    def finish(self, finder: ClassFinder, said: Statements, *, again: bool) -> list[str]:
        """Add the edited labels to what is ``said``. Returns warnings.

        ``again``: this very file has been added before, and what it could give was taken then.
        """
        corrected, untouched, in_doubt = sort_guesses(self._guesses, self._fits)
        untouched += self._untouched_copies
        finder.columns.seen["untouched"] += untouched
        finder.columns.seen["made"] -= len(corrected) + untouched + len(self._edited_copies)
        for row, cell in (corrected | self._edited).items():
            if (names := finder.names_of(cell)) is not None:
                said.labels[row] = names
        copies = self._edited_copies - self._edited.keys()
        blank = self._blank - said.labels.keys() - said.cleared
        sentences = ((_COPIES, copies), (_BLANK, blank), (_TWICE, self._twice))
        warnings = [text.format(listed(rows)) for text, rows in sentences if rows]
        return [_OTHER_MODEL] * (in_doubt and not again) + warnings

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
            self._see_copy(item, cell)
        elif source == "model":
            stated = as_number(as_text(cells.get(CONFIDENCE)).replace(",", "."))
            self._guesses[row] = Guess(item.original, cell, self._answer(cell), stated)

    def _see_copy(self, item: StoredItem, cell: Any) -> None:
        """One that repeats an earlier label of its original is merely out of date."""
        answer = self._answer(cell)
        if answer == self._inherited.get(item.original) or (item.original, answer) in self._given:
            self._untouched_copies += 1
        else:
            self._edited_copies.add(item.id)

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


def _answers_ever(tx: Transaction, classes: ClassSet) -> set[tuple[int, Answer | None]]:
    """Each original, with every answer that it or a copy has had."""
    events = [e for e in tx.events.find(["label", "import", "settle"]) if e.answer is not None]
    originals = tx.items.originals({event.item_id or 0 for event in events})
    return {(originals[event.item_id or 0], classes.today(event.answer)) for event in events}
