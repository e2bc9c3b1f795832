"""Finding rows that are equal in every feature column, and labels that conflict on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter

import orjson

from qbc_labeling.columns import Column
from qbc_labeling.ledger.states import refresh_states
from qbc_storage.files import Row
from qbc_storage.records import Event
from qbc_storage.store import Transaction

_PAGE = 5_000


def encoded(rows: Iterable[Row]) -> list[str]:
    """Each row as JSON, in which it is both stored and compared."""
    return [*map(bytes.decode, map(orjson.dumps, rows))]


class CopyFinder:
    def __init__(self, positions: Sequence[int]) -> None:
        self._positions = sorted(positions)
        self._first: dict[int, int] = {}
        self.rows = 0

    def originals(self, batch: list[Row], texts: list[str] | None = None) -> list[int]:
        """For each of the next rows, the first row that it equals. ``texts``: the batch encoded."""
        if texts is None or len(self._positions) < len(batch[0]):
            texts = encoded(map(itemgetter(*self._positions), batch))
        first = self._first.setdefault
        # 64 bits: two of a million different rows share a key in one import of 37 million.
        keys = map(hash, texts)
        found = list(map(first, keys, range(self.rows, self.rows + len(batch))))
        self.rows += len(batch)
        return found

    @property
    def copies(self) -> int:
        return self.rows - len(self._first)


def regroup_copies(tx: Transaction, columns: Sequence[Column]) -> tuple[CopyFinder, dict[int, int]]:
    """Find the copies again, for other features. Also returns each moved row's new original."""
    finder = CopyFinder([n for n, column in enumerate(columns) if column.role == "feature"])
    moved: dict[int, int] = {}
    for start in range(0, tx.items.count(), _PAGE):
        items = tx.items.page(start, _PAGE)
        originals = finder.originals([item.cells for item in items])
        moved |= {i.id: new for i, new in zip(items, originals, strict=True) if new != i.original}
    tx.items.regroup(moved)
    return finder, moved


def flag_conflicts(tx: Transaction, labelled: Iterable[int]) -> int:
    """Flag the rows whose label differs from a copy's, among the copies of ``labelled``."""
    repeated = {row for row, _ in tx.items.with_copies()}
    groups = defaultdict(list)
    originals = tx.items.originals(row for row in labelled if row in repeated)
    for state in tx.states.of_copies(set(originals.values())):
        if state.answer is not None:
            groups[state.original].append(state)
    conflicts = [group for group in groups.values() if len({state.answer for state in group}) > 1]
    flag(tx, [state.item_id for group in conflicts for state in group if not state.flagged])
    return sum(map(len, conflicts))


def flag(tx: Transaction, rows: Sequence[int]) -> None:
    tx.events.append(*(Event("flag", item_id=row, detail=True) for row in rows))
    refresh_states(tx, rows)
