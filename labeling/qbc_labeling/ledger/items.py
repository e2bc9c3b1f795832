"""Items as a person sees them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import (
    answers,
    answers_of_originals,
    events_by_item,
    unknown_on_originals,
)
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask, StoredItem
from qbc_storage.store import Transaction

_BLIND = ("audit", "overlap")


@dataclass(frozen=True)
class Item:
    """A row to label.

    ``reason`` says why it is asked. Show that only after the answer, lest it sway an audit.
    """

    row: int  # its position in the source, from 0
    values: dict[str, Any] = field(compare=False)  # the columns that a person may see
    reason: str = field(default="manual", compare=False)
    score: float | None = field(default=None, compare=False)
    ranking: tuple[str, ...] = field(default=(), compare=False)  # likeliest classes first
    blind: bool = field(default=False, compare=False)  # no suggestion may be shown
    copies: int = field(default=1, compare=False)
    label: Any = field(default=None, compare=False)  # a class, a list of tags, or None
    flagged: bool = field(default=False, compare=False)
    note: str = field(default="", compare=False)
    handed_out: float = field(default_factory=time.monotonic, compare=False, repr=False)
    # By column, what records with its DOI say beyond it. They will share its label.
    copies_add: dict[str, list[str]] = field(default_factory=dict, compare=False)
    suggestion: Any = field(default=None, compare=False)  # the committee's answer, like a label
    unknown: tuple[str, ...] = field(default=(), compare=False)  # tags added since its label


def check_row(tx: Transaction, row: int) -> None:
    # By the item, since a server then sends all else about it too.
    if not (0 <= row < 2**31 and tx.items.originals([row])):
        raise QbcError(f"There is no row {row}; rows go from 0 to {tx.items.count() - 1}.")


def make_items(
    tx: Transaction, asks: Sequence[Ask], settings: Settings, annotator: str
) -> list[Item]:
    classes = ClassSet(tx)
    stored = tx.items.get(ask.item_id for ask in asks)
    originals = {item.original for item in stored.values()}
    states = {state.item_id: state for state in tx.states.of_copies(originals)}
    labels = answers_of_originals(states.values(), classes)
    unknown = unknown_on_originals(states.values(), classes)
    unsure = {stored[ask.item_id].original for ask in asks if ask.reason not in _BLIND}
    drawn = {d.item_id for d in tx.draws.of(unsure) if d.answer_id is None} - labels.keys()
    awaited = [state.item_id for state in states.values() if state.agreement == "awaited"]
    # Whoever may give the second answer must not see the first.
    withheld = {
        states[item].original
        for item, events in events_by_item(tx, awaited).items()
        if annotator not in answers(events, classes)
    }
    shown = [(place, column.name) for place, column in enumerate(settings.columns) if column.shown]
    by_doi = settings.near_copies and any(c.name.lower() == "doi" for c in settings.columns)
    repeated = {item.original for item in stored.values() if item.copies != 1 and by_doi}
    copies = tx.items.copies_of(repeated) if repeated else []
    items, suggested = [], classes.answer_type.suggested
    for ask in asks:
        item = stored[ask.item_id]
        hidden = item.original in withheld
        blind = hidden or item.original in drawn or ask.reason in _BLIND
        state = None if hidden else states.get(item.id)
        own_label = state.answer if state else None
        label = labels.get(item.original) if own_label is None else own_label
        items.append(
            Item(
                row=item.id,
                values={name: item.cells[place] for place, name in shown},
                reason=ask.reason,
                score=ask.score,
                ranking=() if blind else classes.names(ask.ranking),
                blind=blind,
                copies=max(item.copies, 1),
                label=None if hidden else classes.label(label),
                flagged=bool(state and state.flagged),
                note=state.note if state else "",
                copies_add=_added_by(copies, item, shown),
                suggestion=None if blind else classes.label(suggested(ask.ranking)),
                unknown=() if hidden else classes.names(sorted(unknown.get(item.original, ()))),
            )
        )
    return items


def _added_by(
    copies: Sequence[StoredItem], item: StoredItem, shown: Sequence[tuple[int, str]]
) -> dict[str, list[str]]:
    """Cells that the item lacks, and all of a record under another title.

    The abstracts of a conference often share one DOI, and none may be decided unseen.
    """
    copies = [copy for copy in copies if copy.original == item.original]
    if not copies:
        return {}
    added: dict[str, list[str]] = {}
    seen = {name: {_gist(item.cells[place])} - {""} for place, name in shown}
    titles = [(place, name) for place, name in shown if name.lower() == "title"]
    for copy in copies:
        other = any(_gist(copy.cells[place]) not in {"", *seen[name]} for place, name in titles)
        for place, name in shown:
            gist = _gist(copy.cells[place])
            if gist and gist not in seen[name] and (other or not seen[name]):
                seen[name].add(gist)
                added.setdefault(name, []).append(as_text(copy.cells[place]))
    return added


def _gist(cell: Any) -> str:
    return "".join(filter(str.isalnum, as_text(cell).casefold()))
