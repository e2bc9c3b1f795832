"""Finding rows that are equal in every feature column, and labels that conflict on them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

import orjson

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS, giving
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.states import refresh_states
from qbc_storage.files import Row
from qbc_storage.records import Event
from qbc_storage.store import Transaction

_PAGE = 5_000
_LONGEST_TITLE = 200  # in letters. Many papers share a title such as "Letter to the editor".
_DOI = re.compile(r"10\.\d{4,9}/\S*[^\s.,;]")


def encoded(rows: Iterable[Row]) -> list[str]:
    """Each row as JSON, in which it is both stored and compared."""
    return [*map(bytes.decode, map(orjson.dumps, rows))]


class CopyFinder:
    def __init__(self, positions: Sequence[int], columns: Sequence[Column]) -> None:
        self._positions = sorted(positions)
        self._files = {n: c for n in positions if KINDS[(c := columns[n]).kind].names_files}
        self._first: dict[int, int] = {}
        self.rows = 0

    def originals(self, batch: list[Row], texts: list[str] | None = None) -> list[int]:
        """For each of the next rows, the first row that it equals. ``texts``: the batch encoded."""
        if self._files:
            batch, texts = [*map(self._with_contents, batch)], None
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

    def _with_contents(self, row: Row) -> Row:
        """Files are compared by what they hold."""
        keys = {n: KINDS[column.kind].key(row[n], column) for n, column in self._files.items()}
        return [keys.get(n, cell) for n, cell in enumerate(row)] if keys else row


class NearCopyFinder(CopyFinder):
    """Records are also copies if their texts have the same letters and digits, or share a DOI."""

    def __init__(self, positions: Sequence[int], columns: Sequence[Column]) -> None:
        super().__init__(positions, columns)
        prose = giving("ngrams", columns)
        self._prose = {n for n, column in enumerate(columns) if column.name in prose}
        self._dois = [n for n, column in enumerate(columns) if column.name.lower() == "doi"]
        self._with_doi: set[int] = set()  # originals
        self._copies = 0

    def originals(self, batch: list[Row], texts: list[str] | None = None) -> list[int]:
        found = []
        for number, row in enumerate(map(self._with_contents, batch), self.rows):
            dois = [doi for n in self._dois for doi in _DOI.findall(as_text(row[n]).lower())[:1]]
            cells = tuple(
                _letters(row[n]) if n in self._prose else as_text(row[n]) for n in self._positions
            )
            keys = [*map(hash, dois), hash(cells)]
            # A bare title cannot outweigh another DOI, and no words at all are no likeness.
            short = sum(map(len, cells)) < _LONGEST_TITLE
            if dois and (not any(cells) or (short and self._first.get(keys[-1]) in self._with_doi)):
                keys.pop()
            original = next((self._first[key] for key in keys if key in self._first), number)
            self._first |= {key: original for key in keys if key not in self._first}
            if dois:
                self._with_doi.add(original)
            self._copies += original != number
            found.append(original)
        self.rows += len(batch)
        return found

    @property
    def copies(self) -> int:
        return self._copies


def _letters(cell: Any) -> str:
    """With their marks, which are vowels in many scripts, and with symbols such as + and emoji."""
    text = unicodedata.normalize("NFKC", as_text(cell)).casefold()
    return text.translate(_UNWRITTEN) or text


class _Unwritten(dict[int, int | None]):
    def __missing__(self, point: int) -> int | None:
        self[point] = None if unicodedata.category(chr(point))[0] in "PZC" else point
        return self[point]


_UNWRITTEN = _Unwritten()


def is_bibliography(columns: Sequence[Column]) -> bool:
    names = {column.name.lower() for column in columns}
    return "title" in names and bool(names & {"abstract", "doi"})


def regroup_copies(
    tx: Transaction, columns: Sequence[Column], near: bool
) -> tuple[CopyFinder, dict[int, int]]:
    """Find the copies again, for other features. Also returns each moved row's new original."""
    features = [n for n, column in enumerate(columns) if column.role == "feature"]
    finder = (NearCopyFinder if near else CopyFinder)(features, columns)
    moved: dict[int, int] = {}
    for start in range(0, tx.items.count(), _PAGE):
        items = tx.items.page(start, _PAGE)
        originals = finder.originals([item.cells for item in items])
        moved |= {i.id: new for i, new in zip(items, originals, strict=True) if new != i.original}
    tx.items.regroup(moved)
    return finder, moved


def join_near_copies(tx: Transaction, columns: Sequence[Column], first_row: int) -> None:
    """Make the new, unlabelled rows from ``first_row`` on copies of the rows they are like."""
    features = [n for n, column in enumerate(columns) if column.role == "feature"]
    finder = NearCopyFinder(features, columns)
    now: list[int] = []  # each row's original
    moved: dict[int, int] = {}
    for start in range(0, tx.items.count(), _PAGE):
        items = tx.items.page(start, _PAGE)
        for item, like in zip(items, finder.originals([i.cells for i in items]), strict=True):
            first = like if item.id >= first_row else item.original
            now.append(first if first == item.id else now[first])
            if now[-1] != item.original:
                moved[item.id] = now[-1]
    tx.items.regroup(moved)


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
