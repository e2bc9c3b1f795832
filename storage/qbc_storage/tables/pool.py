"""What a session holds about its data: settings, rows, embeddings and voters' answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import orjson
from sqlalchemy import bindparam, func, select, text

from qbc_storage.link import IDS, usual
from qbc_storage.records import Answer, StoredItem
from qbc_storage.schema import given_votes, items, settings, vectors
from qbc_storage.tables.base import Queries, answer_columns, answer_of, to_json
from qbc_storage.tables.counts import CountedQueries

_ROWS_PER_INSERT = 200
_ITEMS = usual(select(items).where(items.c.id.in_(IDS)), IDS)
_ORIGINALS = usual(select(items.c.id, items.c.original).where(items.c.id.in_(IDS)), IDS)
_LAST_ITEM = usual(select(func.max(items.c.id)))
_FOR_ANSWERS = ("answer_type", "classes_added", "overlap", "seed")
_SOME_SETTINGS = select(settings).where(settings.c.name == bindparam("name"))
_USUAL_SETTINGS = usual(select(settings).where(settings.c.name.in_(_FOR_ANSWERS)))


class SettingsTable(Queries):
    def all(self) -> dict[str, Any]:
        return {name: orjson.loads(value) for name, value in self._rows(select(settings))}

    def get(self, name: str, default: Any = None) -> Any:
        query = _USUAL_SETTINGS if name in _FOR_ANSWERS else _SOME_SETTINGS
        found = (orjson.loads(value) for key, value in self._rows(query, name=name) if key == name)
        return next(found, default)

    def update(self, **values: Any) -> None:
        self._change(settings.delete().where(settings.c.name.in_(values)))
        rows = [{"name": name, "value": to_json(value)} for name, value in values.items()]
        self._link.change(settings.insert(), rows)


class Items(CountedQueries):
    """Rows are numbered from 0 in source order. Only undoing an addition removes any."""

    def count(self) -> int:
        last: int | None = self._value(_LAST_ITEM)
        return 0 if last is None else last + 1

    def append(self, rows: Sequence[Sequence[Any]], originals: Sequence[int]) -> None:
        """Add rows. ``originals`` gives each one's first copy: its own new id if there is none."""
        self.append_encoded([orjson.dumps(row).decode() for row in rows], originals)

    def append_encoded(self, cells: Sequence[str], originals: Sequence[int]) -> None:
        """The same, for rows that are JSON already."""
        ids = range(first := self.count(), first + len(cells))
        is_original = [int(row == original) for row, original in zip(ids, originals, strict=True)]
        values = chain.from_iterable(zip(ids, originals, is_original, cells, strict=True))
        # Straight to the driver, many rows a statement: this is most of an import's time.
        connection = self._link.direct()
        mark = "?" if connection.dialect.name == "sqlite" else "%s"
        while chunk := tuple(islice(values, 4 * _ROWS_PER_INSERT)):
            marks = ", ".join([f"({mark}, {mark}, {mark}, {mark})"] * (len(chunk) // 4))
            connection.exec_driver_sql(
                f"INSERT INTO items (id, original, copies, cells) VALUES {marks}", chunk
            )
        added = Counter(o for o, own in zip(originals, is_original, strict=True) if not own)
        if added:
            connection.exec_driver_sql(
                f"UPDATE items SET copies = copies + {mark} WHERE id = {mark}",
                [(more, original) for original, more in added.items()],
            )
            self._counts.forget("states")

    def regroup(self, originals: Mapping[int, int]) -> None:
        """Give these rows other originals."""
        change: Counter[int] = Counter(originals.values())
        change.subtract(self.originals(originals).values())
        if originals:
            mine = items.update().where(items.c.id == bindparam("row"))
            moves = [{"row": row, "to": original} for row, original in originals.items()]
            self._link.change(mine.values(original=bindparam("to")), moves)
            counts = [{"row": row, "more": more} for row, more in change.items()]
            self._link.change(mine.values(copies=items.c.copies + bindparam("more")), counts)
            self._counts.forget("states")

    def get(self, ids: Iterable[int]) -> dict[int, StoredItem]:
        return {row[0]: _item(row) for row in self._by_ids(_ITEMS, ids)}

    def originals(self, ids: Iterable[int]) -> dict[int, int]:
        return {row: original for row, original in self._by_ids(_ORIGINALS, ids)}  # noqa: C416

    def page(self, start: int, size: int) -> list[StoredItem]:
        query = select(items).where(items.c.id.between(start, start + size - 1)).order_by("id")
        return [_item(row) for row in self._rows(query)]

    def with_copies(self) -> list[tuple[int, int]]:
        """(id, copies) of every row that is a copy or has one."""
        # Spelled as in the partial index, which a bound value would not match.
        query = select(items.c.id, items.c.copies).where(text("copies <> 1"))
        return [(row, copies) for row, copies in self._rows(query)]

    def copies_of(self, originals: Iterable[int]) -> list[StoredItem]:
        """The rows that have these originals, themselves included, if they are more than one."""
        query = select(items).where(text("copies <> 1"), items.c.original.in_(IDS)).order_by("id")
        return [_item(row) for row in self._by_ids(query, originals)]


def _item(row: Sequence[Any]) -> StoredItem:
    return StoredItem(row[0], row[1], row[2], orjson.loads(row[3]))


class Vectors(Queries):
    """What each encoder makes of each item."""

    def encoders(self) -> list[str]:
        return sorted(row[0] for row in self._rows(select(vectors.c.encoder).distinct()))

    def ids(self, encoder: str) -> Sequence[int]:
        query = select(vectors.c.item_id).where(vectors.c.encoder == encoder)
        return [row[0] for row in self._rows(query)]

    def get(self, encoder: str, ids: Iterable[int]) -> dict[int, bytes]:
        query = select(vectors).where(vectors.c.encoder == encoder, vectors.c.item_id.in_(IDS))
        return {item: vector for _, item, vector in self._by_ids(query, ids)}

    def put(self, encoder: str, made: Mapping[int, bytes]) -> None:
        new = made.keys() - self.get(encoder, made).keys()
        rows = [{"encoder": encoder, "item_id": item, "vector": made[item]} for item in new]
        self._link.change(vectors.insert(), rows)

    def keep_only(self, encoders: Collection[str]) -> None:
        self._change(vectors.delete().where(vectors.c.encoder.not_in(encoders)))

    def drop_zeros(self, encoder: str) -> None:
        """Those of the items in which the encoder found nothing to read."""
        mine = vectors.c.encoder == encoder
        size = self._value(select(func.length(vectors.c.vector)).where(mine).limit(1))
        self._change(vectors.delete().where(mine, vectors.c.vector == bytes(size or 0)))


class GivenVotes(Queries):
    """The answers of voters that cannot be worked out from a row's cells. None abstains."""

    def of(self, voter: str) -> dict[int, Answer | None]:
        query = select(given_votes).where(given_votes.c.voter == voter)
        return {item: answer_of(*vote) for _, item, *vote in self._rows(query)}

    def put(self, voter: str, votes: Mapping[int, Answer | None]) -> None:
        """A row's earlier vote stays."""
        mine = select(given_votes).where(given_votes.c.voter == voter)
        known = {row[1] for row in self._by_ids(mine.where(given_votes.c.item_id.in_(IDS)), votes)}
        rows = [
            {"voter": voter, "item_id": item, **answer_columns(votes[item])}
            for item in votes.keys() - known
        ]
        self._link.change(given_votes.insert(), rows)

    def drop(self, voter: str) -> None:
        self._change(given_votes.delete().where(given_votes.c.voter == voter))
