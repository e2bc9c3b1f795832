"""Changing what a session's columns are for. Every label stays on its row."""

from dataclasses import replace
from pathlib import Path

from qbc_labeling.columns import Column, Role
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.intake.column_lookup import (
    SessionColumns,
    asked_confidences,
    asked_uses,
    check_features,
)
from qbc_labeling.intake.copies import flag_conflicts, regroup_copies
from qbc_labeling.intake.import_options import ImportOptions, as_list
from qbc_labeling.intake.vote_columns import VoteCells
from qbc_labeling.kinds import giving, infer_column
from qbc_labeling.kinds.base import Hints
from qbc_labeling.kinds.number import usual_decimal
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.image_folders import remember_files
from qbc_labeling.ledger.states import refresh_states
from qbc_labeling.ledger.voters import NEW_VOTES, spellings
from qbc_labeling.settings import Settings
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.location import FileLocation
from qbc_storage.phrases import counted
from qbc_storage.records import Event
from qbc_storage.store import Store, Transaction

_PAGE = 5_000


def change_columns(store: Store, view: SessionView, options: ImportOptions) -> list[str]:
    """Returns notices, and none if the columns are as asked already."""
    uses = asked_uses(options, SessionColumns(view))
    if not uses and (options.decimal or options.date_format or options.gaps is not None):
        raise QbcError("Say which columns are written so, with --kind NAME=KIND.")
    rows = view.spread_rows() if any(kind for _, kind in uses.values()) else []
    gaps = None if options.gaps is None else as_list(options.gaps)
    given = Hints(decimal=options.decimal, gaps=gaps, date_format=options.date_format)
    beside = store.location.path.parent if isinstance(store.location, FileLocation) else Path()
    folder = options.folder_or(str(beside.resolve()))
    confidences = asked_confidences(options, SessionColumns(view))
    notices: list[str] = []

    def changed(place: int, column: Column) -> Column:
        loses_id = column.role == "id" and options.id_column is not None
        unasked: Role = "show" if loses_id else column.role
        role, kind = uses.get(column.name, (unasked, None))
        if kind and (kind != column.kind or given != Hints()):
            hints = replace(given, kind=kind, usual_decimal=usual_decimal(rows, column.decimal))
            hints = replace(hints, folder=folder)
            fresh, guesses = infer_column(column.name, [row[place] for row in rows], hints)
            column = replace(fresh, source_type=column.source_type, path=column.path)
            notices.extend(guesses)
        if column.name in confidences or column.voter in confidences.values():
            column = replace(column, voter=confidences.get(column.name))
        return column if role == column.role else replace(column, role=role, left_out=None)

    with store.write() as tx:
        old = Settings.load(tx)
        new = replace(old, columns=tuple(changed(*pair) for pair in enumerate(old.columns)))
        if new == old:
            return []
        if not _features(new):
            raise QbcError("No column would be left to learn from; ignore fewer, or add --kind.")
        for origin in tx.settings.get("sources", [])[:1]:
            check_features(origin["understood"], new.columns)
        if _features(new) != _features(old):
            new = _follow_features(tx, old, new, notices)
        if _voting(new) != _voting(old):
            notices += _follow_votes(tx, old, new)
        new.save(tx)
    view.settings = new
    return ["The columns have their new uses, and every label stays on its row.", *notices]


def _features(settings: Settings) -> list[Column]:
    return [column for column in settings.columns if column.role == "feature"]


def _voting(settings: Settings) -> list[Column]:
    return [column for column in settings.columns if column.role in ("vote", "confidence")]


def _follow_votes(tx: Transaction, old: Settings, new: Settings) -> list[str]:
    """Where the label column is to vote, the labels that came from it are labels no longer."""
    from qbc_labeling.model.vote_table import codes_in

    tx.events.append(Event(NEW_VOTES, detail=[column.name for column in _voting(new)]))
    roles = [(a.role, b.role) for a, b in zip(old.columns, new.columns, strict=True)]
    if ("label", "vote") in roles and sum(was == "label" for was, _ in roles) > 1:
        raise QbcError("A voter's tags go in one column, joined by ;. These are a column each.")
    code = ClassSet(tx).code
    imported = {s.item_id: code(s.answer) for s in tx.states.labelled() if s.source == "imported"}
    answers = ClassSet(tx).answer_type
    votes, known, cleared = VoteCells(new.columns, answers), spellings(tx), []
    for start in range(0, tx.items.count(), _PAGE):
        items = tx.items.page(start, _PAGE)
        votes.see([item.cells for item in items])
        if ("label", "vote") in roles:
            cells = [item.cells[roles.index(("label", "vote"))] for item in items]
            said = zip(items, codes_in(cells, known, answers).tolist(), strict=True)
            cleared += [item.id for item, vote in said if imported.get(item.id) == vote]
    tx.events.append(*(Event("import", item_id=row) for row in cleared))
    refresh_states(tx, cleared)
    changed = f"Of the imported labels, {len(cleared):,} are votes now, and no longer labels."
    return [changed] * bool(cleared) + votes.warnings(known)


def _follow_features(tx: Transaction, old: Settings, new: Settings, notices: list[str]) -> Settings:
    """Bring up to date all that was worked out from the features."""
    tx.events.append(Event("set_columns", detail=[column.name for column in _features(new)]))
    tx.queue.replace([])
    finder, moved = regroup_copies(tx, new.columns, new.near_copies)
    if moved:
        tx.leases.clear()
        tx.draws.follow(moved)
        refresh_states(tx, tx.states.get(moved))
        notices.append(f"Now {counted(finder.copies, 'row')} repeat an earlier one.")
        if conflicts := flag_conflicts(tx, moved):
            notices.append(
                f"{counted(conflicts, 'row')} with a copy labelled otherwise are flagged."
            )
    remember_files(tx, new.columns)
    stored = [*map(Encoder.parse, tx.vectors.encoders())]
    tx.vectors.keep_only([str(e) for e in stored if _read_by(e, old) == _read_by(e, new)])
    has_text = giving("embedding", new.columns)
    if old.embed_model and not has_text:
        notices.append("No text is left to embed, so embeddings are off.")
    return replace(new, picture=None, embed_model=old.embed_model if has_text else None)


def _read_by(encoder: Encoder, settings: Settings) -> list[Column]:
    names = giving("pixels" if encoder.of_images else "embedding", settings.columns)
    return [column for column in settings.columns if column.name in names]
