"""What a session holds about its data: settings, rows and embeddings."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import orjson
from sqlalchemy import bindparam, select, text

from qbc_storage.records import StoredItem
from qbc_storage.schema import items, settings, vectors
from qbc_storage.tables.base import IDS, Queries, to_json

_ROWS_PER_INSERT = 200
_ITEMS = select(items).where(items.c.id.in_(IDS))
_ORIGINALS = select(items.c.id, items.c.original).where(items.c.id.in_(IDS))
_SETTING = select(settings.c.value).where(settings.c.name == bindparam("name"))


class SettingsTable(Queries):
    def all(self) -> dict[str, Any]:
        rows = self._connection.execute(select(settings))
        return {name: orjson.loads(value) for name, value in rows}

    def get(self, name: str, default: Any = None) -> Any:
        value = self._connection.scalar(_SETTING, {"name": name})
        return default if value is None else orjson.loads(value)

    def fixed(self, name: str, default: Any) -> Any:
        """A setting that never changes once the session is made, so it is read only once."""
        known = self._connection.info
        if name not in known:
            known[name] = self.get(name, default)
        return known[name]

    def update(self, **values: Any) -> None:
        self._connection.execute(settings.delete().where(settings.c.name.in_(values)))
        rows = [{"name": name, "value": to_json(value)} for name, value in values.items()]
        self._connection.execute(settings.insert(), rows)


class Items(Queries):
    """Rows are numbered from 0 in source order. Only undoing an addition removes any."""

    def count(self) -> int:
        return self._last_id(items, default=-1) + 1

    def append(self, rows: Sequence[Sequence[Any]], originals: Sequence[int]) -> None:
        """Add rows. ``originals`` gives each one's first copy: its own new id if there is none."""
        self.append_encoded([orjson.dumps(row).decode() for row in rows], originals)

    def append_encoded(self, cells: Sequence[str], originals: Sequence[int]) -> None:
        """The same, for rows that are JSON already."""
        ids = range(first := self.count(), first + len(cells))
        is_original = [int(row == original) for row, original in zip(ids, originals, strict=True)]
        values = chain.from_iterable(zip(ids, originals, is_original, cells, strict=True))
        # Straight to the driver, many rows a statement: this is most of an import's time.
        mark = "?" if self._connection.dialect.name == "sqlite" else "%s"
        while chunk := tuple(islice(values, 4 * _ROWS_PER_INSERT)):
            marks = ", ".join([f"({mark}, {mark}, {mark}, {mark})"] * (len(chunk) // 4))
            self._connection.exec_driver_sql(
                f"INSERT INTO items (id, original, copies, cells) VALUES {marks}", chunk
            )
        added = Counter(o for o, own in zip(originals, is_original, strict=True) if not own)
        if added:
            self._connection.exec_driver_sql(
                f"UPDATE items SET copies = copies + {mark} WHERE id = {mark}",
                [(more, original) for original, more in added.items()],
            )

    def regroup(self, originals: Mapping[int, int]) -> None:
        """Give these rows other originals."""
        change: Counter[int] = Counter(originals.values())
        change.subtract(self.originals(originals).values())
        if originals:
            mine = items.update().where(items.c.id == bindparam("row"))
            moves = [{"row": row, "to": original} for row, original in originals.items()]
            self._connection.execute(mine.values(original=bindparam("to")), moves)
            counts = [{"row": row, "more": more} for row, more in change.items()]
            self._connection.execute(mine.values(copies=items.c.copies + bindparam("more")), counts)

    def get(self, ids: Iterable[int]) -> dict[int, StoredItem]:
        return {row[0]: _item(row) for row in self._by_ids(_ITEMS, ids)}

    def originals(self, ids: Iterable[int]) -> dict[int, int]:
        return {row: original for row, original in self._by_ids(_ORIGINALS, ids)}  # noqa: C416

    def page(self, start: int, size: int) -> list[StoredItem]:
        query = select(items).where(items.c.id.between(start, start + size - 1)).order_by("id")
        return [_item(row) for row in self._connection.execute(query)]

    def with_copies(self) -> list[tuple[int, int]]:
        """(id, copies) of every row that is a copy or has one."""
        # Spelled as in the partial index, which a bound value would not match.
        query = select(items.c.id, items.c.copies).where(text("copies <> 1"))
        return [(row, copies) for row, copies in self._connection.execute(query)]


def _item(row: Sequence[Any]) -> StoredItem:
    return StoredItem(row[0], row[1], row[2], orjson.loads(row[3]))


class Vectors(Queries):
    """What each encoder makes of each item."""

    def ids(self, encoder: str) -> Sequence[int]:
        query = select(vectors.c.item_id).where(vectors.c.encoder == encoder)
        return self._connection.scalars(query).all()

    def get(self, encoder: str, ids: Iterable[int]) -> dict[int, bytes]:
        query = select(vectors).where(vectors.c.encoder == encoder, vectors.c.item_id.in_(IDS))
        return {row.item_id: row.vector for row in self._by_ids(query, ids)}

    def put(self, encoder: str, made: Mapping[int, bytes]) -> None:
        new = made.keys() - self.get(encoder, made).keys()
        if rows := [{"encoder": encoder, "item_id": item, "vector": made[item]} for item in new]:
            self._connection.execute(vectors.insert(), rows)

    def keep_only(self, encoders: Collection[str]) -> None:
        self._connection.execute(vectors.delete().where(vectors.c.encoder.not_in(encoders)))
