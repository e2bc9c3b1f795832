"""From a plan to a new session."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from qbc_labeling.encoders.names import Names as ModelNames
from qbc_labeling.encoders.names import as_setting
from qbc_labeling.goals import screens_records, with_goal
from qbc_labeling.intake.answer_columns import AnswerWarning
from qbc_labeling.intake.class_names import Names
from qbc_labeling.intake.copies import (
    CopyFinder,
    encoded,
    flag_conflicts,
    is_bibliography,
    regroup_copies,
)
from qbc_labeling.intake.encoder_choice import default_text_models
from qbc_labeling.intake.label_columns import NO
from qbc_labeling.intake.later_rows import LaterRows, check_limits
from qbc_labeling.intake.origins import record_origin
from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.intake.rule_files import add_rules
from qbc_labeling.intake.unreadable import UnreadableRows, setting_aside
from qbc_labeling.intake.vote_columns import VoteCells
from qbc_labeling.kinds import need_vectors
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.classes import create_classes
from qbc_labeling.ledger.image_folders import remember_files
from qbc_labeling.ledger.states import import_labels, refresh_states
from qbc_labeling.ledger.voters import spellings
from qbc_labeling.settings import Settings, highlighted
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.creating import create_store
from qbc_storage.files import MoreColumns, Row
from qbc_storage.location import Where
from qbc_storage.phrases import counted
from qbc_storage.records import Answer, Event
from qbc_storage.store import Store, Transaction

Progress = Callable[[int, float], None]  # the rows done, and their share of the whole
_LABELS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Imported:
    rows: int
    copies: int  # rows that repeat an earlier one
    labels: int
    classes: list[str]
    notices: list[str]
    warnings: list[str | AnswerWarning]

    def describe(self) -> str:
        parts = [counted(self.rows, "row")]
        if self.copies:
            parts[0] += f" ({self.copies:,} repeating an earlier one, asked once)"
        if self.labels:
            parts.append(counted(self.labels, "label"))
        return f"Imported {' and '.join(parts)}."


def create_session(
    where: Where,
    plan: ImportPlan,
    *,
    force: bool = False,
    progress: Progress | None = None,
    first_round: bool = True,
    **settings: Any,
) -> Imported:
    """Import every row. The session appears only once it is whole.

    ``first_round`` queues items that cover the data.
    ``settings`` are further fields of `Settings`. The plan's columns are brought up to date.
    """
    plan.check()
    if plan.source.path and plan.source.path.resolve() == Path(str(where)).resolve():
        raise QbcError(f"The session would replace {where} itself; give it another name.")
    try:
        with _collector_paused(), create_store(where, force=force) as tx:
            imported = _fill(tx, plan, progress, settings)
    except MoreColumns:
        plan.widen()
        with _collector_paused(), create_store(where, force=force) as tx:
            imported = _fill(tx, plan, progress, settings)
    would_train = imported.labels or plan.rules or plan.position_of("vote") is not None
    if first_round and not would_train and not need_vectors(plan.columns):  # those can wait
        from threadpoolctl import threadpool_limits

        from qbc_labeling.loop.rounds import RoundRunner

        # Its matrices are small, and on a busy machine threads make it twenty times slower.
        with Store(where) as store, threadpool_limits(1):
            RoundRunner(store).run(wait=False)
    return imported


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and searching millions of them for one takes a third of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _fill(
    tx: Transaction, plan: ImportPlan, progress: Progress | None, extra: dict[str, Any]
) -> Imported:
    source, later, finder = plan.source, LaterRows(plan), plan.class_finder()
    embed_model, on_models = _text_models(plan)
    record_origin(tx, source, plan.options)  # first, so that an edit during the import is noticed
    features = [n for n, column in enumerate(plan.columns) if column.role == "feature"]
    copies = CopyFinder([*features, *later.watched], plan.columns)
    unreadable = UnreadableRows(source, plan.columns)
    labels: dict[int, Names] = {}
    marks: list[Event] = []
    votes = VoteCells(plan.columns, plan.options.answers)
    for batch, faults in unreadable.batches():
        names = finder.names_in(batch, source.names, plan.label_names) if plan.label_names else []
        labels.update(
            (row, name) for row, name in enumerate(names, copies.rows) if name is not None
        )
        texts = encoded(batch)
        check_limits(source, batch, texts, copies.rows)
        later.see(batch, names)
        votes.see(batch)
        marks += [
            Event(kind, item_id=copies.rows + n, detail=detail)
            for n, kind, detail in marks_in(batch, source.names)
            if detail
        ]
        marks += [e for n, fault in faults.items() for e in setting_aside(copies.rows + n, fault)]
        tx.items.append_encoded(texts, copies.originals(batch, texts))
        if progress:
            progress(copies.rows, source.fraction)
    unreadable.refuse_if_all()
    revised = later.revise_plan() + on_models
    near = screens_records(plan.goal) or is_bibliography(plan.columns)
    if later.leave_out_bookkeeping() or near:
        copies, _ = regroup_copies(tx, plan.columns, near)
    columns = tuple(replace(c, source_type=source.types.get(c.name)) for c in plan.columns)
    name = source.title if source.path else "DataFrame"
    settings = Settings(name, columns, int(plan.options.seed), as_setting(embed_model))
    settings = replace(settings, image_model=as_setting(plan.options.image_model))
    remember_files(tx, columns)
    settings = replace(settings, answer_type=plan.options.answers.name)
    replace(
        settings, highlight=highlighted(plan.options.highlight), near_copies=near, **extra
    ).save(tx)
    classes = plan.classes_with(finder.found, votes)
    ids = {stored.name: stored.id for stored in create_classes(tx, list(classes.items()))}
    with_goal(tx, Settings.load(tx), plan.goal).save(tx)
    rules, idle = add_rules(tx, None, plan.rules, columns)
    tx.events.append(*marks)
    refresh_states(tx, (event.item_id or 0 for event in marks))
    answers = {names: tuple(sorted(ids[name] for name in names)) for names in {*labels.values()}}
    doubts = save_labels(tx, {row: answers[names] for row, names in labels.items()})
    doubts += unreadable.warnings() + idle + votes.warnings(spellings(tx))
    revised += [f"Added {counted(rules, 'rule')}; `qbc voters` counts their hits."] * bool(rules)
    return Imported(
        rows=copies.rows,
        copies=copies.copies,
        labels=len(labels),
        classes=[stored.name for stored in tx.classes.all()],
        notices=[*source.notices, *plan.column_notices(), *revised, *finder.notices()],
        warnings=[*plan.column_warnings(), *finder.warnings(), *later.warnings(), *doubts],
    )


def marks_in(batch: list[Row], names: list[str]) -> Iterator[tuple[int, str, Any]]:
    """The flags and notes that an export carries: (place in the batch, kind of event, detail)."""
    for kind, name in (("flag", "qbc_flagged"), ("note", "qbc_note")):
        cells = map(itemgetter(names.index(name)), batch) if name in names else []
        for n, text in enumerate(map(as_text, cells)):
            yield (
                n,
                kind,
                text.replace("\0", "") if kind == "note" else class_key(text) not in {"", *NO},
            )


def save_labels(tx: Transaction, labels: Mapping[int, Answer]) -> list[str]:
    """Save imported labels, and return a warning if some conflict on copies."""
    pairs = iter(labels.items())
    while some := dict(islice(pairs, _LABELS_AT_ONCE)):
        import_labels(tx, some)
    if not labels or not (conflicts := flag_conflicts(tx, labels)):
        return []
    return [f"{counted(conflicts, 'row')} with a copy labelled otherwise were kept and flagged."]


def _text_models(plan: ImportPlan) -> tuple[ModelNames, list[str]]:
    """With any notice on the choice."""
    if not plan.wants_embeddings or not plan.has_text:
        return None, []
    if plan.options.embed_model:
        return plan.options.embed_model, []
    return default_text_models(plan.sample, plan.columns)
