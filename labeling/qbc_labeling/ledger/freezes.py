"""Predictions that later rounds leave alone, and the weighted draws that check them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from qbc_labeling.ledger.arrays import pack_arrays, unpack_arrays
from qbc_labeling.ledger.class_changes import REGROUPING
from qbc_plugin.arrays import Floats, Ints
from qbc_storage.records import Draw, Freeze
from qbc_storage.store import Transaction

# Each draw needs a freeze's arrays, which on a large file are too slow to read at every key.
_loaded: dict[str, "Frozen"] = {}
_MOST_LOADED = 12


@dataclass(frozen=True)
class Frozen:
    """Each array has an entry for every row. Only those of originals mean anything."""

    codes: Ints  # the prediction
    confidence: Floats
    copies: Ints  # how many rows it stands for; 0 for a later copy
    weights: Floats  # of each of those rows in a draw: 1 or more, or 0 if it had a label

    @property
    def learned_from(self) -> Ints:
        """The originals that had a label when these were made."""
        return np.flatnonzero((self.copies > 0) & (self.weights == 0))

    def predict(self, rows: Ints) -> tuple[Ints, Floats]:
        return self.codes[rows], self.confidence[rows].astype(float)


def row_copies(tx: Transaction) -> Ints:
    copies = np.ones(tx.items.count(), dtype=np.int32)
    for row, count in tx.items.with_copies():
        copies[row] = count
    return copies


def saving(frozen: Frozen, revision: int, **detail: Any) -> Callable[[Transaction], None]:
    """Do the slow packing now. What is returned saves the freeze, which later draws then check."""
    arrays = pack_arrays(vars(frozen), compress=True)
    detail["sha256"] = hashlib.sha256(arrays).hexdigest()

    def save(tx: Transaction) -> None:
        last = tx.draws.last()
        tx.freezes.add(revision, detail | {"after_draw": last.id if last else 0}, arrays)

    return save


def load_frozen(tx: Transaction, freeze: Freeze) -> Frozen:
    digest = freeze.detail["sha256"]
    if (frozen := _loaded.get(digest)) is None:
        frozen = Frozen(**unpack_arrays(tx.freezes.arrays(freeze.id)))
        for old in list(_loaded)[: 1 - _MOST_LOADED]:
            _loaded.pop(old, None)
        _loaded[digest] = frozen
    return frozen


def why_lapsed(tx: Transaction, freeze: Freeze, copies: Ints) -> str | None:
    """ "rows" or "classes", if those are no longer what the predictions were made for.

    A change of classes that was undone before any further answer does no harm.
    """
    same_rows = np.array_equal(copies, load_frozen(tx, freeze).copies)
    if not same_rows or tx.events.count(["set_columns"], after=freeze.revision):
        return "rows"
    kinds = ["label", "settle", "undo", "redo", "undo_add", *REGROUPING]
    events = tx.events.find(kinds, after=freeze.revision)
    taken_back = {event.id for event in events if event.undone and event.annotator is None}
    targets = tx.events.get(e.target_id for e in events if e.target_id and e.item_id is None)
    changes: set[int] = set()
    for event in events:
        if (target := targets.get(event.target_id or 0, event)).kind in REGROUPING:
            changes ^= {target.id}
        elif event.kind == "undo_add":
            changes -= taken_back
        elif changes and event.target_id is None:
            break
    return "classes" if changes else None


def draw_to_check(tx: Transaction, freeze: Freeze, seed: int) -> int | None:
    """Draw one of the freeze's unlabelled rows by weight. None if its item can't be shown."""
    frozen, last = load_frozen(tx, freeze), tx.draws.last()
    number, item_count = last.id + 1 if last else 1, tx.items.count()
    weights = frozen.weights * frozen.copies.astype(float)
    weights[[row for row in tx.states.labelled_since(freeze.revision) if row < len(weights)]] = 0
    ends = np.cumsum(weights)
    if not (total := float(ends[-1])):
        return None
    item = int(np.searchsorted(ends, Random(f"check {seed} {number}").random() * total, "right"))
    population, chance = item_count - tx.counts.covered_rows(), float(weights[item] / total)
    drawn = Draw(number, item, chance, population, item_count, tx.events.revision())
    free = tx.queue.free_among([item])
    tx.draws.add(drawn._replace(purpose="check", reach=total))
    return item if free else None
