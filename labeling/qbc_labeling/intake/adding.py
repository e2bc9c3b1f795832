"""Adding rows, and labels made elsewhere, to a session."""

from collections import Counter
from dataclasses import dataclass

from qbc_labeling.columns import ADDED_PREFIX, LABEL
from qbc_labeling.intake.class_names import ClassFinder, Names
from qbc_labeling.intake.column_lookup import find_column
from qbc_labeling.intake.column_matching import ColumnMatch, Table, match_columns
from qbc_labeling.intake.copies import flag
from qbc_labeling.intake.import_options import ImportOptions, as_list
from qbc_labeling.intake.importing import Progress, save_labels
from qbc_labeling.intake.later_rows import check_limits
from qbc_labeling.intake.origins import record_origin
from qbc_labeling.intake.row_matching import RowMatcher
from qbc_labeling.ledger.class_changes import add_class, changed_class
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted, short_list
from qbc_storage.records import Answer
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
) -> Added:
    """All or nothing. Stored cells never change, and a person's answer outranks a file's."""
    return match_columns(view, table, options).read_with(
        lambda matched: _Addition(store, view, matched, options).run(progress)
    )


class _Addition:
    def __init__(
        self, store: Store, view: SessionView, matched: ColumnMatch, options: ImportOptions
    ) -> None:
        self._store, self._matched, self._options = store, matched, options
        self._known_files = [origin["name"] for origin in view.origins()]
        self._source, self._columns = matched.source, matched.columns
        self._id = self._id_name()
        self._label = self._label_name()
        lacking = short_list(map(repr, matched.missing))
        if matched.missing and self._id is None:
            raise QbcError(
                f"{self._source.title} lacks {lacking}, which the model reads; add what is "
                "missing, use --rename OLD=NEW, or match rows with --id-column."
            )
        if matched.missing and self._label is None:
            raise QbcError(
                f"{self._source.title} lacks {lacking} and has no labels; "
                "add what is missing, or name its labels with --label-column."
            )

    def run(self, progress: Progress | None) -> Added:
        with self._store.read() as tx:  # the slow part, during which others can go on labeling
            own = LABEL in self._source.names or self._source.title in self._known_files
            present = set(self._matched.positions)
            matcher = RowMatcher(tx, self._columns, present, self._id, resaved=own)
        before = matcher.count
        with self._store.write() as tx:
            if tx.items.count() != before:
                raise QbcError("Someone else has just added rows; run the command again.")
            record_origin(tx, self._source, self._options)
            known_names = _names_ever(tx)
            finder = ClassFinder(
                known_names, ClassSet(tx).answer_type, as_list(self._options.gaps or ())
            )
            labels, tally = self._append(tx, matcher, finder, progress)
            self._check_matches(matcher, tally)
            for name in finder.found:
                add_class(tx, None, name)
            saved, label_notices, label_warnings = _save_changes(tx, labels, _names_ever(tx))
        return Added(
            rows=matcher.count - before,
            known=tally["known"],
            labels=saved,
            notices=[
                *self._source.notices,
                *self._matched.notices(),
                *finder.notices(),
                *label_notices,
            ],
            warnings=[*self._warnings(matcher, tally), *finder.warnings(), *label_warnings],
        )

    def _append(
        self, tx: Transaction, matcher: RowMatcher, finder: ClassFinder, progress: Progress | None
    ) -> tuple[dict[int, Names], Counter[str]]:
        labels: dict[int, Names] = {}
        tally: Counter[str] = Counter()
        for chunk in self._source.chunks():
            check_limits(self._source, chunk, tally["read"])
            new, originals = [], []
            rows = self._matched.rows(chunk.rows, self._columns)
            names = finder.names_in(chunk, self._source.names, self._label)
            for row, name in zip(rows, names, strict=True):
                number, original = matcher.match(row)
                if original is not None:
                    new.append(row)
                    originals.append(original)
                if number is not None and name is not None:
                    tally["contradicted"] += labels.get(number, name) != name
                    labels[number] = name
                tally["known"] += number is not None and original is None
            self._source.check_rows(matcher.count)
            tx.items.append(new, originals)
            tally.update(read=len(chunk), new=len(new))
            if progress:
                progress(tally["read"], self._source.fraction)
        return labels, tally

    def _check_matches(self, matcher: RowMatcher, tally: Counter[str]) -> None:
        if matcher.unknown and not tally["known"]:
            raise QbcError(
                f"No id in {self._source.title} is in the session; check --id-column, or add "
                f"{short_list(map(repr, self._matched.missing))} to bring the rows in as new ones."
            )
        if (alike := matcher.lookalikes()) > tally["new"] / 2:
            raise QbcError(
                f"In {counted(alike, 'row')}, {self._source.title} differs from the session only "
                "in dates, ids or leading zeros, as when a spreadsheet saves it again; match rows "
                "with --id-column, or export to .xlsx, which keeps such cells."
            )

    def _id_name(self) -> str | None:
        """The session's name for the column that matches rows."""
        positions = self._matched.positions
        if self._options.id_column is None:
            return self._present(role="id")
        position = self._source.names.index(find_column(self._options.id_column, self._source))
        if position not in positions.values():
            raise QbcError(
                f"The session has no column {self._options.id_column!r} to match rows by; "
                f"use {short_list(repr(column.name) for column in self._columns)}."
            )
        return next(name for name, place in positions.items() if place == position)

    def _label_name(self) -> str | None:
        """The file's name for the column of labels."""
        if self._options.label_column is not None:
            return find_column(self._options.label_column, self._source)
        if LABEL in self._source.names:
            return LABEL
        own = self._present(role="label")
        return None if own is None else self._source.names[self._matched.positions[own]]

    def _present(self, role: str) -> str | None:
        names = [column.name for column in self._columns if column.role == role]
        return next((name for name in names if name in self._matched.positions), None)

    def _warnings(self, matcher: RowMatcher, tally: Counter[str]) -> list[str]:
        placed = set(self._matched.positions.values())
        extra = [
            repr(name)
            for position, name in enumerate(self._source.names)
            if position not in placed and name != self._label and not name.startswith(ADDED_PREFIX)
        ]
        sentences = {
            "The cells of {} differ from the session's, which it keeps.": matcher.edited,
            "Left out {} whose id is not in the session.": matcher.unknown,
            "Left out {} whose id stands for several rows of the session.": matcher.ambiguous,
            "The file gives {} two different labels; the later one counts.": tally["contradicted"],
        }
        found = [text.format(counted(n, "row")) for text, n in sentences.items() if n]
        if extra:
            hint = "" if self._label else " (--label-column names one that holds labels)"
            found.append(f"The session has no column {short_list(extra)}, so it is not kept{hint}.")
        return found + (self._matched.spelling.warnings() if tally["new"] else [])


def _names_ever(tx: Transaction) -> dict[str, int | None]:
    """Each name that a class has had, and the class that it stands for today."""
    classes = ClassSet(tx)
    renames = tx.events.find(["rename_class"], live=True)
    names = {
        event.detail["before"]["name"]: classes.current(changed_class(event)) for event in renames
    }
    for stored in sorted(classes.by_id.values(), key=lambda stored: stored.active):
        if stored.key is not None or not stored.removed or tx.events.items_of([stored.id]):
            names.pop(stored.name, None)  # so that today's names come last, and win
            names[stored.name] = classes.current(stored.id)
    return names


def _save_changes(
    tx: Transaction, named: dict[int, Names], ids: dict[str, int | None]
) -> tuple[int, list[str], list[str]]:
    """Save the labels that are news. Returns their number, notices and warnings."""
    classes = ClassSet(tx)
    today = {
        names: classes.answer_type.remaining([ids[n] for n in names]) for names in {*named.values()}
    }
    labels: dict[int, Answer] = {
        row: answer for row, names in named.items() if (answer := today[names]) is not None
    }
    notices, warnings = [], []
    if gone := sorted({repr(name) for names in today for name in names if ids[name] is None}):
        warnings.append(f"Labels of the removed class {short_list(gone)} were left out.")
    states = tx.states.get(labels)
    human = [row for row, state in states.items() if state.source == "human"]
    earlier = {e.item_id: e.answer for e in tx.events.live_on(human) if e.kind == "import"}
    for row, state in states.items():
        # A label that a person has since corrected is no news either.
        if labels[row] in (state.answer, classes.today(earlier.get(row))):
            del labels[row]
    if replaced := sum(row in labels and s.source == "imported" for row, s in states.items()):
        notices.append(f"Replaced {counted(replaced, 'label')} imported earlier.")
    disputed = [row for row in human if labels.pop(row, None) is not None]
    warnings += save_labels(tx, labels)
    if disputed:
        flag(tx, [row for row in disputed if not states[row].flagged])
        warnings.append(
            f"The file differs from the answer given here on {counted(len(disputed), 'row')}; "
            "the answers stand, and the rows are flagged."
        )
    return len(labels), notices, warnings
