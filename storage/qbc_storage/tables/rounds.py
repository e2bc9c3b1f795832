"""The rounds' records and votes, frozen predictions, and locks."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import func, select

from qbc_storage.records import Freeze, Round
from qbc_storage.schema import freezes, leases, locks, rounds, votes
from qbc_storage.tables.base import Queries, to_json

_LATEST = select(rounds).order_by(rounds.c.id.desc()).limit(1)


class RoundsTable(Queries):
    def add(self, record: Round, arrays: bytes | None) -> Round:
        """Save a round. The store sets ``id`` and ``at``."""
        record = record._replace(id=self._last_id(rounds) + 1, at=self._now())
        as_text = {"figures": to_json(record.figures), "committee": to_json(record.committee)}
        self._connection.execute(rounds.insert(), record._asdict() | as_text)
        if arrays is not None:
            self._connection.execute(votes.insert(), {"round_id": record.id, "arrays": arrays})
        return record

    def all(self) -> list[Round]:
        return [_round(row) for row in self._connection.execute(select(rounds).order_by("id"))]

    def latest(self) -> Round | None:
        row = self._connection.execute(_LATEST).first()
        return None if row is None else _round(row)

    def with_votes(self) -> list[tuple[int, int]]:
        """(id, labels) of the rounds whose votes are kept, oldest first."""
        query = select(rounds.c.id, rounds.c.labels).join(votes).order_by(rounds.c.id)
        return [(number, labels) for number, labels in self._connection.execute(query)]

    def arrays(self, round_id: int) -> bytes | None:
        query = select(votes.c.arrays).where(votes.c.round_id == round_id)
        return self._connection.scalars(query).first()

    def drop_votes(self, round_id: int) -> None:
        self._connection.execute(votes.delete().where(votes.c.round_id == round_id))


def _round(row: Sequence[Any]) -> Round:
    record = Round(*row)
    return record._replace(figures=orjson.loads(row[-2]), committee=orjson.loads(row[-1]))


class Freezes(Queries):
    def add(self, revision: int, detail: dict[str, Any], arrays: bytes) -> None:
        values = {"revision": revision, "detail": to_json(detail), "arrays": arrays}
        self._connection.execute(freezes.insert(), values | {"id": self._last_id(freezes) + 1})

    def all(self) -> list[Freeze]:
        query = select(freezes.c.id, freezes.c.revision, freezes.c.detail).order_by(freezes.c.id)
        return [Freeze(*row[:2], orjson.loads(row[2])) for row in self._connection.execute(query)]

    def arrays(self, freeze_id: int) -> bytes:
        query = select(freezes.c.arrays).where(freezes.c.id == freeze_id)
        return bytes(self._connection.execute(query).scalar_one())


class Locks(Queries):
    """Locks expire unless they are renewed, so a dead holder frees its own."""

    def take(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lock. False if someone else has it."""
        now = self._now()
        named = locks.c.name == name
        rival = select(func.count()).where(named, locks.c.holder != holder, locks.c.expires > now)
        if self._connection.scalar(rival):
            return False
        self._connection.execute(locks.delete().where(named))
        lock = {"name": name, "holder": holder, "expires": now + seconds}
        self._connection.execute(locks.insert(), lock)
        return True

    def longest_wait(self) -> float:
        """The seconds until every lock, and every lease on an item, has run out."""
        ends = (self._connection.scalar(select(func.max(t.c.expires))) for t in (locks, leases))
        return max(end or 0.0 for end in ends) - self._now()

    def release(self, holder: str, name: str | None = None) -> None:
        query = locks.delete().where(locks.c.holder == holder)
        self._connection.execute(query if name is None else query.where(locks.c.name == name))
