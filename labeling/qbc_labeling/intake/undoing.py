"""Taking back the last addition: its rows, and the labels, flags, notes and classes it brought."""

from contextlib import suppress
from dataclasses import replace

from qbc_labeling.intake.label_changes import listed
from qbc_labeling.ledger.class_changes import replay_class_change
from qbc_labeling.ledger.states import refresh_states
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted
from qbc_storage.records import Event
from qbc_storage.store import Transaction


def note_addition(tx: Transaction, rows: int, revision: int) -> None:
    """Keep, with the newest origin, where the session stood before it, if anything has changed."""
    if (rows, revision) != (tx.items.count(), tx.events.revision()):
        *earlier, newest = tx.settings.get("sources")
        added = {"first_row": rows, "events": [revision + 1, tx.events.revision()]}
        tx.settings.update(sources=[*earlier, newest | {"added": added}])


def undo_addition(tx: Transaction) -> str:
    """Says what was taken back. Nothing that a person has done since is lost."""
    sources = tx.settings.get("sources", [])
    places = [n for n, origin in enumerate(sources) if "added" in origin]
    if not places:
        raise QbcError("The session has no addition left to undo; the first import stays.")
    origin = sources[places[-1]]
    first_row, (first, last) = origin["added"]["first_row"], origin["added"]["events"]
    events = tx.events.find(live=True, after=first - 1)
    own = [event for event in events if event.id <= last]
    since = [e for e in events if e.id > last and e.annotator and e.target_id is None]
    if used := {e.item_id or 0 for e in since if (e.item_id or 0) >= first_row}:
        raise QbcError(
            f"People have since worked on {listed(used)} from {origin['name']}; undo that on the "
            "screen first, or keep the rows."
        )
    rows = tx.items.count() - first_row
    # First, so that the revision never falls when the rows' events go.
    tx.events.append(Event("undo_add", detail=origin["name"]))
    tx.events.undo_between(first, last)
    for event in own:
        if event.target_id is not None:  # an answer that the file cleared
            tx.events.set_undone(event.target_id, False)
    if rows:
        tx.keep_first_rows(first_row, first - 1)
        settings = Settings.load(tx)
        replace(settings, rows_version=settings.rows_version + 1).save(tx)
    refresh_states(tx, {e.item_id for e in own if e.item_id is not None and e.item_id < first_row})
    for event in own:
        if event.kind == "add_class":
            with suppress(QbcError):  # a class that people have used since stays
                replay_class_change(tx, event, undo=True)
    tx.settings.update(sources=sources[: places[-1]])
    labels = sum(event.answer is not None and event.item_id is not None for event in own)
    return f"Took back {origin['name']}: {counted(rows, 'row')} and {counted(labels, 'label')}."
