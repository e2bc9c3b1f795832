"""The search for one class, as the history tells it by today's labels."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import answers_of_originals
from qbc_storage.records import Event
from qbc_storage.store import Transaction

LIKELY = "likely"  # the reason of an item that the ranking chose


class Read(NamedTuple):
    """A labelled item."""

    finds: int  # its rows, copies included, if it is of the class
    reason: str | None  # why it was first asked; None for an imported label


class Sampled(NamedTuple):
    """A row drawn at random."""

    item: int
    population: int  # unlabelled rows at the time
    found_before: int  # rows of the class that had a label by then
    find: bool | None  # None while it has no label


class Reading(NamedTuple):
    items: list[Read]  # in order
    draws: list[Sampled]  # those made from today's rows
    unread: int  # rows

    @property
    def found(self) -> int:
        return sum(item.finds for item in self.items)


def reading_of(tx: Transaction, class_id: int | None) -> Reading:
    answers = answers_of_originals(tx.states.labelled(), ClassSet(tx))
    copies, rows = dict(tx.items.with_copies()), tx.items.count()
    finds = {item: copies.get(item, 1) * (class_id in answer) for item, answer in answers.items()}
    # Undone answers count too. That can only date a find too early, which weakens the test.
    events = tx.events.find(["label", "import", "settle"])
    originals = tx.items.originals(copies)
    first: dict[int, Event] = {}
    for event in events:
        if (item := originals.get(row := event.item_id or 0, row)) in finds:
            first.setdefault(item, event)
    times = [event.id for event in first.values()]
    found_by = [0, *accumulate(finds[item] for item in first)]
    changes = tx.events.find(["set_columns", "undo_add"], last=1)
    since, draws = changes[0].id if changes else 0, []
    for draw in tx.draws.all():
        if draw.purpose == "audit" and draw.item_count == rows and draw.revision >= since:
            item, before = draw.item_id, found_by[bisect_right(times, draw.revision)]
            if item in first and first[item].id <= draw.revision:  # undone, and then drawn
                before -= finds[item]
            find = bool(finds[item]) if item in finds else None
            draws.append(Sampled(item, draw.population, before, find))
    items = [Read(finds[item], event.reason) for item, event in first.items()]
    return Reading(items, draws, rows - sum(copies.get(item, 1) for item in finds))
