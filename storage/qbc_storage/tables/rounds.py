"""The rounds' records and votes, frozen predictions, and locks."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import bindparam, func, select

from qbc_storage.link import usual
from qbc_storage.records import Freeze, Round
from qbc_storage.schema import freezes, leases, locks, rounds, votes
from qbc_storage.tables.base import Queries, to_json
from qbc_storage.tables.counts import CountedQueries

_LATEST = usual(select(rounds).order_by(rounds.c.id.desc()).limit(1))
_FREEZES = usual(select(freezes.c.id, freezes.c.revision, freezes.c.detail).order_by(freezes.c.id))
_LOCKS = usual(select(locks))
_TAKE_OVER = locks.update().where(locks.c.name == bindparam("lock"))


class RoundsTable(CountedQueries):
    def add(self, record: Round, arrays: bytes | None) -> Round:
        """Save a round. The store sets ``id`` and ``at``."""
        latest = self.latest()
        record = record._replace(id=latest.id + 1 if latest else 1, at=self._link.now())
        as_text = {"figures": to_json(record.figures), "committee": to_json(record.committee)}
        self._change(rounds.insert(), **record._asdict() | as_text)
        self._counts.forget("events")
        if arrays is not None:
            self._change(votes.insert(), round_id=record.id, arrays=arrays)
        return record

    def all(self) -> list[Round]:
        return [_round(row) for row in self._rows(select(rounds).order_by("id"))]

    def latest(self) -> Round | None:
        return next(map(_round, self._rows(_LATEST)), None)

    def with_votes(self) -> list[tuple[int, int]]:
        """(id, labels) of the rounds whose votes are kept, oldest first."""
        query = select(rounds.c.id, rounds.c.labels).join(votes).order_by(rounds.c.id)
        return [(number, labels) for number, labels in self._rows(query)]

    def arrays(self, round_id: int) -> bytes | None:
        query = select(votes.c.arrays).where(votes.c.round_id == round_id)
        found: bytes | None = self._value(query)
        return found

    def drop_votes(self, round_id: int) -> None:
        self._change(votes.delete().where(votes.c.round_id == round_id))


def _round(row: Sequence[Any]) -> Round:
    record = Round(*row)
    return record._replace(figures=orjson.loads(row[-2]), committee=orjson.loads(row[-1]))


class Freezes(Queries):
    def add(self, revision: int, detail: dict[str, Any], arrays: bytes) -> None:
        values = {"revision": revision, "detail": to_json(detail), "arrays": arrays}
        number = max((freeze.id for freeze in self.all()), default=0) + 1
        self._change(freezes.insert(), id=number, **values)

    def all(self) -> list[Freeze]:
        return [Freeze(row[0], row[1], orjson.loads(row[2])) for row in self._rows(_FREEZES)]

    def arrays(self, freeze_id: int) -> bytes:
        query = select(freezes.c.arrays).where(freezes.c.id == freeze_id)
        return bytes(self._value(query))


class Locks(Queries):
    """Locks expire unless they are renewed, so a dead holder frees its own."""

    def take(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lock. False if someone else has it."""
        taken = {row[0]: row for row in self._rows(_LOCKS)}.get(name)
        now = self._link.now()
        if taken is None:
            self._change(locks.insert(), name=name, holder=holder, expires=now + seconds)
        elif taken[1] == holder or taken[2] <= now:
            self._change(_TAKE_OVER, lock=name, holder=holder, expires=now + seconds)
        else:
            return False
        return True

    def longest_wait(self) -> float:
        """The seconds until every lock, and every lease on an item, has run out."""
        ends = (self._value(select(func.max(t.c.expires))) for t in (locks, leases))
        return max(end or 0.0 for end in ends) - self._link.now()

    def release(self, holder: str, name: str | None = None) -> None:
        query = locks.delete().where(locks.c.holder == holder)
        self._change(query if name is None else query.where(locks.c.name == name))
