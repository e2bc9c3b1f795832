"""Adding rows, and labels made elsewhere, to a session."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from qbc_labeling.columns import ADDED_PREFIX, LABEL, TAG_PREFIX
from qbc_labeling.goals import goal_of
from qbc_labeling.intake.class_names import ClassFinder
from qbc_labeling.intake.column_lookup import find_column, find_columns
from qbc_labeling.intake.column_matching import ColumnMatch, Table, match_columns
from qbc_labeling.intake.copies import encoded, join_near_copies
from qbc_labeling.intake.edits import EditFinder
from qbc_labeling.intake.import_options import ImportOptions, as_list
from qbc_labeling.intake.importing import Progress
from qbc_labeling.intake.label_changes import LabelChanges, Statements
from qbc_labeling.intake.label_columns import LabelColumns, is_blank
from qbc_labeling.intake.later_rows import check_limits
from qbc_labeling.intake.origins import is_repeat, record_origin
from qbc_labeling.intake.row_matching import RowMatcher
from qbc_labeling.intake.undoing import note_addition
from qbc_labeling.intake.unreadable import UnreadableRows, setting_aside
from qbc_labeling.intake.vote_columns import VoteCells
from qbc_labeling.ledger.class_changes import add_class, names_ever
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.image_folders import check_found
from qbc_labeling.ledger.states import refresh_states
from qbc_labeling.ledger.voters import spellings
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row, limits
from qbc_storage.phrases import counted, short_list
from qbc_storage.store import Store, Transaction


@dataclass(frozen=True)
class Added:
    rows: int
    known: int  # rows that the session already held
    labels: int
    notices: list[str]
    warnings: list[str]

    def describe(self) -> str:
        known = f"; the session already held {counted(self.known, 'row')}" if self.known else ""
        return f"Added {counted(self.rows, 'row')} and {counted(self.labels, 'label')}{known}."


def add_rows(
    store: Store,
    view: SessionView,
    table: Table,
    options: ImportOptions,
    progress: Progress | None = None,
    *,
    new_rows: bool = False,
    editor: str | None = None,
) -> Added:
    """All or nothing. Stored cells never change.

    ``new_rows``: rows that match nothing are new, even in what looks like a changed export.
    ``editor``: the person in whose name the file overrules the answers given in the session.
    """

    def add(matched: ColumnMatch) -> Added:
        addition = partial(_Addition, store, view, matched, options, editor)
        try:
            return addition().run(progress, check=not new_rows)
        except _SomeRowsChanged as changed:
            return addition().run(progress, check=False, changed=changed.places)

    before = view.status()
    added = match_columns(view, table, options).read_with(add)
    added.warnings.extend(goal_of(view.settings).losses(before, view.status()))
    return added


class _SomeRowsChanged(Exception):
    """Most of a file matches, and the rows at these places in it are probably old ones, changed."""

    def __init__(self, places: Collection[int]) -> None:
        self.places = places


class _Addition:
    def __init__(
        self,
        store: Store,
        view: SessionView,
        matched: ColumnMatch,
        options: ImportOptions,
        editor: str | None,
    ) -> None:
        if {"qbc_event", "qbc_kind"} <= set(matched.source.names):
            raise QbcError(
                f"{matched.source.title} is a session's history, not its rows; export them "
                "without --history."
            )
        self._store, self._matched, self._options, self._editor = store, matched, options, editor
        self._known_files = [origin["name"] for origin in view.origins()]
        self._source, self._columns = matched.source, matched.columns
        self._id = self._id_name()
        self._labels = self._label_names()
        lacking = short_list(map(repr, matched.missing))
        if matched.missing and self._id is None:
            raise QbcError(
                f"{self._source.title} lacks {lacking}, which the model reads; add what is "
                "missing, use --rename OLD=NEW, or match rows with --id-column."
            )
        if matched.missing and not self._labels:
            raise QbcError(
                f"{self._source.title} lacks {lacking} and has no labels; "
                "add what is missing, or name its labels with --label-column."
            )

        self._new_places: list[int] = []
        self._unreadable = UnreadableRows(self._source, self._columns)
        self._votes = VoteCells(self._columns, view.classes().answer_type)
        exported = {LABEL, *(TAG_PREFIX + tag.name for tag in view.classes().active)}
        whole = {*self._labels} in ({LABEL}, exported - {LABEL}) and bool(self._labels)
        self._edits = EditFinder(view, matched, self._labels) if whole else None

    def run(
        self, progress: Progress | None, *, check: bool, changed: Collection[int] = ()
    ) -> Added:
        """``check`` looks for old rows among the new. Those at ``changed`` places are left out."""
        with self._store.read() as tx:  # the slow part, during which others can go on labeling
            check_found(self._columns, tx.settings.get("image_digests", {}))
            own = LABEL in self._source.names or self._source.title in self._known_files
            present = set(self._matched.positions)
            matcher = RowMatcher(tx, self._columns, present, self._id, resaved=own)
        before = matcher.count
        with self._store.write() as tx:
            if tx.items.count() != before:
                raise QbcError("Someone else has just added rows; run the command again.")
            revision = tx.events.revision()
            record_origin(tx, self._source, self._options)
            gaps = as_list(self._options.gaps or ())
            blank = self._options.blank_is_no_tags
            columns = LabelColumns(ClassSet(tx).answer_type, blank_is_no_tags=blank)
            finder = ClassFinder(names_ever(tx), columns, gaps)
            said, tally = self._append(tx, matcher, finder, progress, changed)
            said.tags = columns.tags
            self._check_matches(matcher, tally, check)
            doubts = self._edits.finish(finder, said, again=is_repeat(tx)) if self._edits else []
            for name in finder.found:
                add_class(tx, None, name)
            doubts += self._votes.warnings(spellings(tx))
            changes = LabelChanges(tx, said, self._editor)
            note_addition(tx, before, revision)
        notices = [*self._source.notices, *self._matched.notices(), *finder.notices()]
        doubts += self._unreadable.warnings()
        warnings = [*self._warnings(matcher, tally), *finder.warnings(), *doubts]
        counts = tally["new"], tally["known"], changes.saved
        return Added(*counts, notices + changes.notices, warnings + changes.warnings)

    def _append(
        self,
        tx: Transaction,
        matcher: RowMatcher,
        finder: ClassFinder,
        progress: Progress | None,
        changed: Collection[int],
    ) -> tuple[Statements, Counter[str]]:
        said = Statements()
        tally: Counter[str] = Counter()
        for batch, faults in self._unreadable.batches(self._matched.respelled):
            check_limits(self._source, batch, encoded(batch), tally["read"])
            new, originals, numbers = [], [], []
            rows = self._matched.rows(batch, self._columns)
            names = finder.names_in(batch, self._source.names, self._labels)
            for place, (row, name) in enumerate(zip(rows, names, strict=True), tally["read"]):
                number, original = (None, None) if place in changed else matcher.match(row, place)
                tally["left out"] += place in changed
                if original is not None:
                    self._new_places.append(place)
                    new.append(row)
                    originals.append(original)
                if number is not None and name is not None:
                    tally["contradicted"] += said.labels.get(number, name) != name
                    said.labels[number] = name
                    said.filled[number] = self._filled(batch[place - tally["read"]], finder)
                tally["known"] += number is not None and original is None
                numbers.append(number)
            limits.ROWS.check(f"With {self._source.title}, the session", matcher.count)
            tx.items.append(new, originals)
            self._set_aside(tx, {numbers[n]: fault for n, fault in faults.items()}, len(new))
            self._votes.see(new)
            if self._edits:
                self._edits.see(tx, batch, numbers, said)
            tally.update(read=len(batch), new=len(new))
            if progress:
                progress(tally["read"], self._source.fraction)
        if tally["new"] and tx.settings.get("near_copies"):
            join_near_copies(tx, self._columns, tx.items.count() - tally["new"])
        return said, tally

    def _set_aside(self, tx: Transaction, faults: dict[int | None, str], new: int) -> None:
        """Those among the last ``new`` rows."""
        rows = [row for row in faults if row is not None and row >= tx.items.count() - new]
        tx.events.append(*(event for row in rows for event in setting_aside(row, faults[row])))
        refresh_states(tx, rows)

    def _filled(self, row: Row, finder: ClassFinder) -> tuple[str, ...]:
        """The tags that have a column, and on this row a cell that is not blank."""
        cells = (row[self._source.names.index(name)] for name in self._labels)
        return tuple(t for t, c in zip(finder.columns.tags, cells, strict=False) if not is_blank(c))

    def _check_matches(self, matcher: RowMatcher, tally: Counter[str], check: bool) -> None:
        title = self._source.title
        if matcher.unknown and not tally["known"]:
            raise QbcError(
                f"No id in {title} is in the session; check --id-column, or add "
                f"{short_list(map(repr, self._matched.missing))} to bring the rows in as new ones."
            )
        if not check or not (tally["new"] and matcher.unmatched):
            return
        alike = matcher.lookalikes()
        if alike <= tally["new"] / 2 and not (self._edits and self._edits.is_export):
            if garbled := matcher.garbled():
                raise _SomeRowsChanged(garbled)
            return
        if self._edits and tally["known"] > tally["new"]:
            raise _SomeRowsChanged(set(self._new_places))
        cause = "dates, ids, digits or accents" if alike else "cells"
        raise QbcError(
            f"{title} looks like the session's own rows with their {cause} changed, as when a "
            f"spreadsheet saves them again: just {tally['known']:,} of "
            f"{counted(tally['read'], 'row')} match; match them with --id-column, export to .xlsx, "
            "which keeps such cells, or pass --new-rows if they are new."
        )

    def _id_name(self) -> str | None:
        """The session's name for the column that matches rows."""
        positions = self._matched.positions
        if self._options.id_column is None:
            return next(iter(self._present(role="id")), None)
        position = self._source.names.index(find_column(self._options.id_column, self._source))
        if position not in positions.values():
            raise QbcError(
                f"The session has no column {self._options.id_column!r} to match rows by; "
                f"use {short_list(repr(column.name) for column in self._columns)}."
            )
        return next(name for name, place in positions.items() if place == position)

    def _label_names(self) -> list[str]:
        """The file's names for the columns of labels."""
        if self._options.label_column is not None:
            return find_columns(self._options.label_column, self._source)
        if LABEL in self._source.names:
            return [LABEL]
        places = self._matched.positions
        return [self._source.names[places[name]] for name in self._present(role="label")]

    def _present(self, role: str) -> list[str]:
        present = self._matched.positions
        return [c.name for c in self._columns if c.role == role and c.name in present]

    def _warnings(self, matcher: RowMatcher, tally: Counter[str]) -> list[str]:
        placed = set(self._matched.positions.values())
        extra = [
            repr(name)
            for position, name in enumerate(self._source.names)
            if position not in placed
            and name not in self._labels
            and not name.startswith(ADDED_PREFIX)
        ]
        sentences = {
            "The cells of {} differ from the session's, which it keeps.": matcher.edited,
            "Left out {} whose id is not in the session.": matcher.unknown,
            "Left out {} whose id stands for several rows of the session.": matcher.ambiguous,
            "Left out {} that may be the session's own, with accents, digits or other cells "
            "changed by a spreadsheet; match them with --id-column, or pass --new-rows if they "
            "are new.": tally["left out"],
            "The file gives {} two different labels; the later one counts.": tally["contradicted"],
        }
        found = [text.format(counted(n, "row")) for text, n in sentences.items() if n]
        voting = [self._matched.positions.get(c.name) for c in self._columns if c.role == "vote"]
        for label in (name for name in self._labels if self._source.names.index(name) in voting):
            found.append(
                f"{label!r} votes in this session, but its cells are now labels too, which "
                "are trusted and never checked; `qbc add --undo` takes them back."
            )
        if extra:
            hint = "" if self._labels else " (--label-column names one that holds labels)"
            found.append(f"The session has no column {short_list(extra)}, so it is not kept{hint}.")
        return found + (self._matched.spelling.warnings() if tally["new"] else [])
