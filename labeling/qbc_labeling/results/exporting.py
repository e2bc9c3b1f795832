"""A session's rows, history and model, written to files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import ADDED, EXPLAINING, TAG_PREFIX, Column
from qbc_labeling.goals.base import Coverage, Predictions
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import answers_of_originals, unknown_on_originals
from qbc_labeling.results.fitted import current_round, named_model
from qbc_labeling.view import Ranked, SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row, Written, atomic_path, write_table
from qbc_storage.files.fingerprints import is_database
from qbc_storage.files.writers import check_output, holds_lists, holds_summary
from qbc_storage.phrases import counted, short_list
from qbc_storage.records import Event, State, StoredItem
from qbc_storage.store import Transaction

if TYPE_CHECKING:
    from qbc_labeling.results.explaining import Explainer
    from qbc_labeling.results.vote_export import VoteColumns
    from qbc_labeling.results.workbook_summary import WorkbookSummary

Target = str | os.PathLike[str]
_PAGE_CELLS = 100_000
_PAGE_ROWS, _EXPLAINED_PAGE_ROWS = 5000, 500
_RANK = Column("qbc_rank", source_type="int64")
_VOTES = [*map(Column, ("qbc_vote", "qbc_voters", "qbc_opinion"))]
_VOTES.append(Column("qbc_doubt", source_type="double"))
_HISTORY = "event at annotator kind class reason seconds suggested undone refers_to detail row"


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    predictions: bool = False
    min_confidence: float | None = None  # implies predictions; those below it stay blank
    labelled: bool = False  # only the rows that get a class
    flagged: bool = False  # only the flagged rows
    notes: bool = False  # add each row's flag and note
    ranked: bool = False  # the finds, then the unread rows from the likeliest down, then the rest
    votes: bool = False  # add each row's votes, the committee's opinion, and its doubt
    tag_columns: bool = False  # add a column of 0 and 1 for each tag
    explain: bool = False  # implies predictions; add why each row gets its class

    def __post_init__(self) -> None:
        check_confidence(self.min_confidence)


def check_confidence(confidence: float | None) -> None:
    if confidence is not None and not 0 <= confidence <= 1:
        raise QbcError(f"A confidence is from 0 to 1, not {confidence}; try 0.9.")


def check_tag_columns(wanted: bool, answers: AnswerType) -> None:
    if wanted and not answers.several:
        raise QbcError("This session has one class for each item; leave out --tag-columns.")


def tag_column(tag: str) -> Column:
    return Column(TAG_PREFIX + tag, source_type="int64")


def label_cell(answers: AnswerType, target: Target) -> Callable[[Any], Any]:
    """What turns a label, or None, into a cell of that file."""
    nested = holds_lists(target)
    return lambda label: label if nested or label is None else answers.flat(label)


def export_rows(
    view: SessionView,
    target: Target,
    options: ExportOptions,
    *,
    force: bool = False,
    raw: bool = False,
    bom: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Written:
    """The rows, in source order unless ranked, with their own cells and the added columns."""
    check_output(target, force)
    answers = view.classes().answer_type
    check_tag_columns(options.tag_columns, answers)
    predictions: Predictions | None = None
    count, notices = 0, []
    with view.at_one_moment() as still, still.read() as tx:
        wanted = options.predictions or options.explain or options.min_confidence is not None
        if wanted and tx.counts.covered_rows() < (count := tx.items.count()):
            # Read at one moment with the labels, so that the claim is of exactly this export.
            notices = still.export_notices(all_predictions=not options.min_confidence)
            if not (predictions := still.checked_predictions()):
                fitted = current_round(view)
                predictions, count = fitted.fit, len(fitted.snapshot.pool)
        ranking = view.ranking() if options.ranked else None
        votes = _vote_columns(tx, view) if options.votes else None
        explainer = _explainer(view) if options.explain else None
        notices += explainer.notes if explainer else ()
        table = _Table(
            tx, view.settings.columns, options, predictions, count, ranking, votes, explainer
        )
        summary = _summary(view, still, options, predictions) if holds_summary(target) else None
        batches = table.batches(label_cell(answers, target), progress, summary)
        summarise = partial(summary.sections, [f.name for f in table.fields]) if summary else None
        written = write_table(
            target, table.fields, batches, force=force, raw=raw, bom=bom, summarise=summarise
        )
    written.notices[:0] = notices + table.notices
    dialects = [origin["understood"] for origin in view.origins()]
    other = any(
        d.get("delimiter") == ";" or d.get("encoding", "utf-8") != "utf-8" for d in dialects
    )
    if other and not bom and str(target).lower().endswith(".csv"):
        written.notices.append(
            "Unlike the source, this is UTF-8 with commas; for Excel, use .xlsx or --bom."
        )
    return written


def _vote_columns(tx: Transaction, view: SessionView) -> VoteColumns:
    from qbc_labeling.results.vote_export import VoteColumns

    return VoteColumns(tx, view)


def _explainer(view: SessionView) -> Explainer:
    from qbc_labeling.results.explaining import Explainer

    return Explainer.of(view)


def _summary(
    view: SessionView, still: SessionView, options: ExportOptions, predictions: Predictions | None
) -> WorkbookSummary:
    from qbc_labeling.results.workbook_summary import WorkbookSummary

    coverage: Coverage = "some" if options.min_confidence or options.flagged else "all"
    return WorkbookSummary(view, still, "none" if predictions is None else coverage)


class _Table:
    def __init__(
        self,
        tx: Transaction,
        columns: Sequence[Column],
        options: ExportOptions,
        predictions: Predictions | None,
        predicted_rows: int,
        ranking: Ranked | None,
        votes: VoteColumns | None,
        explainer: Explainer | None,
    ) -> None:
        self._tx, self._columns = tx, columns
        self._options, self._predictions, self._predicted_rows = (
            options,
            predictions,
            predicted_rows,
        )
        self._states = {state.item_id: state for state in tx.states.all()}
        skips = tx.events.find(["skip"], live=True)
        self._unreadable = [skip.item_id or 0 for skip in skips if skip.annotator is None]
        self._classes = ClassSet(tx)
        self._inherited = answers_of_originals(self._states.values(), self._classes)
        self._label = cache(self._classes.label)
        self._marks = ["flagged", "note"] if options.notes or options.flagged else []
        if any(state.agreement not in (None, "awaited") for state in self._states.values()):
            self._marks.append("agreement")
        added = [*ADDED, *(Column(f"qbc_{mark}") for mark in self._marks)]
        self._ranking = ranking
        self._ranks = {item: n for n, item in enumerate(ranking.items if ranking else (), 1)}
        self._votes, self._explainer = votes, explainer
        added += [_RANK] * bool(ranking) + (_VOTES if votes else [])
        added += EXPLAINING if explainer else ()
        self._tags = self._classes.active if options.tag_columns else []
        self._unknown = unknown_on_originals(self._states.values(), self._classes)
        added += [tag_column(tag.name) for tag in self._tags]
        replaced = {column.name for column in (*added, _RANK, *EXPLAINING)}
        self._kept = [
            n
            for n, column in enumerate(columns)
            if column.name not in replaced and not column.name.startswith(TAG_PREFIX)
        ]
        self.fields = [*(columns[position] for position in self._kept), *added]

    @property
    def notices(self) -> list[str]:
        if not (late := self._classes.names(sorted(set().union(*self._unknown.values())))):
            return []
        return [
            f"{counted(len(self._unknown), 'answer')} came before the tag {short_list(late)}, and "
            "may lack it wrongly; --tag-columns leaves those cells blank."
        ]

    def batches(
        self,
        as_cell: Callable[[Any], Any],
        progress: Callable[[float], None] | None,
        summary: WorkbookSummary | None,
    ) -> Iterator[list[Row]]:
        most = _EXPLAINED_PAGE_ROWS if self._explainer else _PAGE_ROWS
        count, size = self._tx.items.count(), min(most, 1 + _PAGE_CELLS // len(self._columns))
        order = self._ranked_rows(self._ranking.class_id, count) if self._ranking else None
        for start in range(0, count, size):
            if order is None:
                items = self._tx.items.page(start, size)
            else:
                stored = self._tx.items.get(rows := order[start : start + size])
                items = [stored[row] for row in rows]
            if self._options.flagged:
                items = [i for i in items if i.id in self._states and self._states[i.id].flagged]
            verdicts = [self._verdict(item) for item in items]
            self._predict(items, verdicts)
            votes = self._votes.of(items, as_cell) if self._votes else [[] for _ in items]
            reasons = self._explain(items, verdicts)
            if summary:
                summary.count(v for v in verdicts if v[0] is not None or not self._options.labelled)
                summary.changes.count(items, [verdict[0] for verdict in verdicts])
            yield [
                [
                    *self._own_cells(item),
                    as_cell(verdict[0]),
                    *verdict[1:],
                    *self._marks_of(self._states.get(item.id)),
                    *self._rank_of(item),
                    *voted,
                    *why,
                    *self._tag_cells(item, verdict[0]),
                ]
                for item, verdict, voted, why in zip(items, verdicts, votes, reasons, strict=True)
                if verdict[0] is not None or not self._options.labelled
            ]
            if progress:
                progress(min(1, (start + size) / count))

    def _ranked_rows(self, class_id: int | None, count: int) -> list[int]:
        originals, last = self._tx.items.originals(range(count)), len(self._ranks) + 1

        def place(row: int) -> int:
            answer = self._inherited.get(originals[row])
            if answer is None:
                return self._ranks.get(originals[row], last)
            return 0 if class_id in answer else last + 1

        return sorted(range(count), key=place)

    def _tag_cells(self, item: StoredItem, label: Any) -> Row:
        unknown = self._unknown.get(item.original, ())
        return [
            None if label is None or tag.id in unknown else int(tag.name in label)
            for tag in self._tags
        ]

    def _rank_of(self, item: StoredItem) -> Row:
        return [self._ranks.get(item.original)] if self._ranking else []

    def _verdict(self, item: StoredItem) -> Row:
        state = self._states.get(item.id)
        if state is not None and state.answer is not None:
            return [self._label(state.answer), state.source, None]
        if item.original in self._inherited:
            return [self._label(self._inherited[item.original]), "duplicate", None]
        return [None, None, None]

    def _predict(self, items: list[StoredItem], verdicts: list[Row]) -> None:
        """Rows added since the fit get no prediction, and nor do those whose image is damaged."""
        if self._predictions is None:
            return
        import numpy as np

        blank = [(item, v) for item, v in zip(items, verdicts, strict=True) if v[0] is None]
        rows = np.unique(np.array([item.original for item, _ in blank], dtype=np.int64))
        rows = rows[(rows < self._predicted_rows) & ~np.isin(rows, self._unreadable)]
        codes, confidences = self._predictions.predict(rows)
        answers = map(self._classes.answer_type.answer, codes.tolist())
        said = zip(map(self._label, answers), confidences.round(4).tolist(), strict=True)
        predictions = dict(zip(rows.tolist(), said, strict=True))
        for item, verdict in blank:
            label, confidence = predictions.get(item.original, (None, 0))
            if label is not None and confidence >= (self._options.min_confidence or 0):
                verdict[:] = label, "model", confidence

    def _explain(self, items: list[StoredItem], verdicts: list[Row]) -> list[Row]:
        """Only the rows that get a class are explained."""
        if self._explainer is None:
            return [[] for _ in items]
        rows = {item.original for item, v in zip(items, verdicts, strict=True) if v[0] is not None}
        found = self._explainer.explain(sorted(row for row in rows if row < self._explainer.rows))
        cells = {explanation.row: explanation.cells() for explanation in found}
        return [cells.get(item.original, [None] * len(EXPLAINING)) for item in items]

    def _own_cells(self, item: StoredItem) -> Row:
        whole = len(self._kept) == len(item.cells)
        return item.cells if whole else [item.cells[position] for position in self._kept]

    def _marks_of(self, state: State | None) -> Row:
        blank = {"flagged": False}
        return [(state and getattr(state, mark)) or blank.get(mark) for mark in self._marks]


def export_history(
    view: SessionView, target: Target, *, force: bool = False, raw: bool = False, bom: bool = False
) -> Written:
    """A row for each event, undone ones and notes included, beside its item's shown cells."""
    check_output(target, force)
    shown = [(n, column) for n, column in enumerate(view.settings.columns) if column.shown]
    fields = [*(Column(f"qbc_{name}") for name in _HISTORY.split()), *(c for _, c in shown)]

    def batches(tx: Transaction) -> Iterator[list[Row]]:
        classes, events = ClassSet(tx), tx.events.find()
        for start in range(0, len(events), 2000):
            part = events[start : start + 2000]
            items = tx.items.get({e.item_id for e in part if e.item_id is not None})
            yield [
                _event_cells(e, classes)
                + [None if e.item_id is None else items[e.item_id].cells[n] for n, _ in shown]
                for e in part
            ]

    with view.read() as tx:
        return write_table(target, fields, batches(tx), force=force, raw=raw, bom=bom)


def _event_cells(event: Event, classes: ClassSet) -> Row:
    subject = classes.subject_of(event)
    return [
        event.id,
        datetime.fromtimestamp(event.at, UTC).isoformat(timespec="seconds"),
        event.annotator,
        event.kind,
        subject if event.item_id is None or subject is None else classes.answer_type.flat(subject),
        event.reason,
        None if event.seconds is None else round(event.seconds, 3),
        event.suggested,
        event.undone,
        event.target_id,
        None if event.kind in ("label", "skip") else as_text(event.detail) or None,
        event.item_id,
    ]


def export_model(view: SessionView, target: Target, *, force: bool = False) -> None:
    """A scikit-learn pipeline in the skops format, for `load_model`."""
    from qbc_labeling.model.saving import save_model

    if is_database(target):
        raise QbcError(f"{target} is a session, which an export never replaces; choose another.")
    with atomic_path(target, force) as draft:
        model = named_model(view)
        model[0].checks_spelling = True
        # For whoever loads it, a relative path starts at their working folder, if it is there.
        model[0].columns = [
            replace(c, folders=(os.curdir, *c.folders)) if c.folders else c
            for c in model[0].columns
        ]
        save_model(model, draft)
