"""Saving what a file says about a session's rows. A person's answer outranks it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from qbc_labeling.intake.class_names import Names
from qbc_labeling.intake.copies import flag
from qbc_labeling.intake.importing import save_labels
from qbc_labeling.ledger.class_changes import names_ever
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import refresh_states
from qbc_storage.phrases import counted, short_list
from qbc_storage.records import Answer, Event, State
from qbc_storage.store import Transaction

_TAKE = "add the file again with --take-edits"


@dataclass
class Statements:
    """What a file says, by the session's rows."""

    labels: dict[int, Names] = field(default_factory=dict)
    human: set[int] = field(default_factory=set)  # exported with a person's answer
    cleared: set[int] = field(default_factory=set)
    marks: dict[tuple[int, str], Any] = field(default_factory=dict)  # flags and notes that differ
    tags: Sequence[str] = ()  # if they have columns; the file then says nothing of other tags
    filled: dict[int, Names] = field(default_factory=dict)  # those whose cell is not blank


def listed(rows: Collection[int]) -> str:
    """Counted from 1, as on the screen."""
    return f"{counted(len(rows), 'row')} ({short_list((str(r + 1) for r in sorted(rows)), 20)})"


class LabelChanges:
    """With an ``editor``, the file also overrules people, under that name."""

    def __init__(self, tx: Transaction, said: Statements, editor: str | None) -> None:
        self._tx, self._editor = tx, editor
        self.notices: list[str] = []
        self.warnings: list[str] = []
        self._save_marks(said.marks)
        self._clear(said.cleared - said.labels.keys(), said.human)
        self.saved = self._save_labels(said)

    def _save_labels(self, said: Statements) -> int:
        tx, classes, ids = self._tx, ClassSet(self._tx), names_ever(self._tx)
        today = {
            names: classes.answer_type.remaining([ids[name] for name in names])
            for names in {*said.labels.values()}
        }
        labels: dict[int, Answer] = {
            row: answer
            for row, names in said.labels.items()
            if (answer := today[names]) is not None
        }
        if gone := sorted({repr(name) for names in today for name in names if ids[name] is None}):
            self.warnings.append(f"Labels of the removed class {short_list(gone)} were left out.")
        states = tx.states.get(labels)
        completed = self._with_other_tags(labels, states, said, classes)
        human = [row for row, state in states.items() if state.source == "human"]
        unaware = tx.events.live_on(row for row in human if row not in said.human)
        earlier = {event.item_id: event.answer for event in unaware if event.kind == "import"}
        for row, state in states.items():
            # A label that a person has since corrected is no news either.
            if (
                labels[row] in (state.answer, classes.today(earlier.get(row)))
                and row not in completed
            ):
                del labels[row]
        if replaced := sum(row in labels and s.source == "imported" for row, s in states.items()):
            self.notices.append(f"Replaced {counted(replaced, 'label')} imported earlier.")
        disputed = {row: labels.pop(row) for row in human if row in labels}
        self.warnings += save_labels(tx, labels)
        if self._editor is not None:
            self._record(Event("settle", self._editor, *pair) for pair in disputed.items())
            return len(labels) + len(disputed)
        if disputed:
            flag(tx, [row for row in disputed if not states[row].flagged])
            self.warnings.append(
                f"The file differs from the answer given here on {listed(disputed)}; the answers "
                f"stand, and the rows are flagged. To take the file's, {_TAKE}."
            )
        return len(labels)

    def _with_other_tags(
        self,
        labels: dict[int, Answer],
        states: dict[int, State],
        said: Statements,
        classes: ClassSet,
    ) -> set[int]:
        """Keep the tags that have no column. Returns the rows whose unknown tags are filled in."""
        ids = {tag: stored.id for tag in said.tags if (stored := classes.find(tag))}
        old = {row: state for row, state in states.items() if ids and state.answer is not None}
        others = [c.name for c in classes.active if ids and c.id not in ids.values()]
        if others and (new := labels.keys() - old.keys()):
            self.warnings.append(
                f"The file has no column for {short_list(others)}, which counts as absent on "
                f"{counted(len(new), 'row')} that had no label."
            )
        for row, state in old.items():
            labels[row] = tuple(sorted({*labels[row], *{*(state.answer or ())} - {*ids.values()}}))
        return {
            row
            for row, state in old.items()
            if set()
            < classes.unknown_at(state.event_id)
            <= {*map(ids.get, said.filled.get(row, ()))}
        }

    def _clear(self, rows: set[int], exported_as_human: set[int]) -> None:
        sources = {row: state.source for row, state in self._tx.states.get(rows).items()}
        cleared = [row for row, source in sources.items() if source == "imported"]
        answered = [row for row in rows & exported_as_human if sources.get(row) == "human"]
        if answered and self._editor is None:
            self.warnings.append(
                f"The file clears the answer given here on {listed(answered)}; to clear "
                f"them, {_TAKE}."
            )
        elif answered:
            given = [e for e in self._tx.events.live_on(answered) if e.kind in ("label", "settle")]
            for event in given:
                self._tx.events.set_undone(event.id, True)
            self._record(Event("undo", item_id=e.item_id, target_id=e.id) for e in given)
            cleared += answered
        if cleared:
            self._record(Event("import", item_id=row) for row in cleared)
            self.notices.append(f"Cleared the label of {listed(cleared)}.")

    def _save_marks(self, marks: dict[tuple[int, str], Any]) -> None:
        """One that was made here may be newer than the file, so it gives way only to an editor."""
        states = self._tx.states.get({row for row, _ in marks})
        made_here = {(row, "flag") for row, state in states.items() if state.flagged}
        made_here |= {(row, "note") for row, state in states.items() if state.note}
        kept = marks.keys() & made_here if self._editor is None else set()
        taken = {key: detail for key, detail in marks.items() if key not in kept}
        self._record(Event(kind, item_id=row, detail=d) for (row, kind), d in taken.items())
        if taken:
            self.notices.append(f"Took the flag or note of {listed({row for row, _ in taken})}.")
        if kept:
            self.warnings.append(
                f"The file changes or removes the flag or note of {listed({r for r, _ in kept})}; "
                f"to take that, {_TAKE}."
            )

    def _record(self, events: Iterable[Event]) -> None:
        events = list(events)
        self._tx.events.append(*events)
        refresh_states(self._tx, (event.item_id or 0 for event in events))
