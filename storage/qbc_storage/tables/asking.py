"""What to ask next: the queue, the audit's draws, and the leases on items being shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, bindparam, exists, func, select

from qbc_storage.records import Ask, Draw
from qbc_storage.schema import draws, events, items, leases, queue, states
from qbc_storage.tables.base import IDS, LABELLED, Queries, to_json


def _leased(item: ColumnElement[Any]) -> ColumnElement[bool]:
    return exists().where(leases.c.item_id == item, leases.c.expires > bindparam("now"))


def _free(item: ColumnElement[Any]) -> ColumnElement[bool]:
    """Not labelled, not skipped, and on nobody's screen."""
    answered = LABELLED | states.c.skipped
    return ~exists().where(states.c.original == item, answered) & ~_leased(item)


_QUEUE = select(queue.c.item_id, queue.c.reason, queue.c.score, queue.c.ranking).order_by("id")
_WAITING = _QUEUE.where(_free(queue.c.item_id))
_FIRST_WAITING = _WAITING.limit(1)
_FIRST_FREE = (
    select(items.c.id)
    .where(items.c.id >= bindparam("start"), items.c.copies > 0, _free(items.c.id))
    .order_by(items.c.id)
    .limit(1)
)
_SECOND_OPINION = (
    select(states.c.item_id)
    .where(
        states.c.agreement == "awaited",
        ~_leased(states.c.item_id),
        ~exists().where(
            events.c.item_id == states.c.item_id,
            # The sum keeps SQLite on the item's few events, and off the annotator's many.
            events.c.annotator + "" == bindparam("annotator"),
            events.c.kind + "" != "flag",
            events.c.kind + "" != "note",
            events.c.target_id.is_(None),
            ~events.c.undone,
        ),
    )
    .order_by(states.c.event_id)
    .limit(1)
)
_OPEN = draws.c.answer_id.is_(None)
_FIRST_OPEN = select(draws.c.item_id).where(_OPEN, _free(draws.c.item_id)).order_by("id").limit(1)
_LAST_DRAW = select(draws).order_by(draws.c.id.desc()).limit(1)
_DRAWS_OF = select(draws).where(draws.c.item_id.in_(IDS))
_ANSWER = (
    draws.update()
    .where(draws.c.item_id == bindparam("item"), _OPEN)
    .values(answer_id=bindparam("event"))
)
_MINE = leases.c.annotator == bindparam("person")
_HELD = (
    select(leases.c.item_id, leases.c.reason, leases.c.score, leases.c.ranking)
    .where(_MINE)
    .order_by(leases.c.position.desc())
)
_TOP_POSITION = select(func.max(leases.c.position))
_DROP_LEASE = leases.delete().where(leases.c.item_id == bindparam("item"))
_DROP_MINE = _DROP_LEASE.where(_MINE)
_ADD_LEASE = leases.insert()
_RENEW = leases.update().where(_MINE).values(expires=bindparam("until"))


def _ask(row: Sequence[Any]) -> Ask:
    return Ask(row[0], row[1], row[2], tuple(orjson.loads(row[3])))


def _values(ask: Ask) -> dict[str, Any]:
    return {
        "item_id": int(ask.item_id),
        "reason": ask.reason,
        "score": None if ask.score is None else float(ask.score),
        "ranking": to_json([int(class_id) for class_id in ask.ranking]),
    }


class Queue(Queries):
    def replace(self, asks: Sequence[Ask]) -> None:
        self._connection.execute(queue.delete())
        if asks:
            rows = [{"id": place, **_values(ask)} for place, ask in enumerate(asks)]
            self._connection.execute(queue.insert(), rows)

    def all(self) -> list[Ask]:
        return [_ask(row) for row in self._connection.execute(_QUEUE)]

    def waiting(self) -> int:
        return len(self._connection.execute(_WAITING, {"now": self._now()}).all())

    def first(self) -> Ask | None:
        row = self._connection.execute(_FIRST_WAITING, {"now": self._now()}).first()
        return None if row is None else _ask(row)

    def first_free_item(self, start: int) -> int | None:
        """The first original from ``start`` on that could be asked, queued or not."""
        return self._connection.scalars(_FIRST_FREE, {"start": start, "now": self._now()}).first()

    def first_awaiting(self, annotator: str) -> int | None:
        """An item that wants a second answer, which this person has not seen."""
        values = {"annotator": annotator, "now": self._now()}
        return self._connection.scalars(_SECOND_OPINION, values).first()


class Draws(Queries):
    def add(self, draw: Draw) -> None:
        self._connection.execute(draws.insert(), {c.name: getattr(draw, c.name) for c in draws.c})

    def all(self) -> list[Draw]:
        return [Draw(*row) for row in self._connection.execute(select(draws).order_by("id"))]

    def of(self, item_ids: Iterable[int]) -> list[Draw]:
        return [Draw(*row) for row in self._by_ids(_DRAWS_OF, item_ids)]

    def last(self) -> Draw | None:
        row = self._connection.execute(_LAST_DRAW).first()
        return None if row is None else Draw(*row)

    def first_open(self) -> int | None:
        """A drawn item that still waits for its answer."""
        return self._connection.scalars(_FIRST_OPEN, {"now": self._now()}).first()

    def count_answered(self, after: int = 0) -> int:
        return self._connection.scalar(select(func.count()).where(draws.c.answer_id > after)) or 0

    def answer(self, item_id: int, event_id: int) -> None:
        """Note the item's answer, unless its draw has one already."""
        self._connection.execute(_ANSWER, {"item": item_id, "event": event_id})

    def follow(self, originals: Mapping[int, int]) -> None:
        """Drawn items have become copies of these."""
        for draw in self.of(originals):
            mine = draws.update().where(draws.c.id == draw.id)
            self._connection.execute(mine.values(item_id=originals[draw.item_id]))

    def reopen(self, event_id: int) -> None:
        self._connection.execute(
            draws.update().where(draws.c.answer_id == event_id).values(answer_id=None)
        )


class Leases(Queries):
    """Each person holds a stack: the item on screen, above those that an undo pushed aside."""

    def held_by(self, annotator: str) -> list[Ask]:
        """Top first. An expired lease is still its holder's until someone else takes the item."""
        return [_ask(row) for row in self._connection.execute(_HELD, {"person": annotator})]

    def live(self) -> dict[int, str]:
        query = select(leases.c.item_id, leases.c.annotator).where(leases.c.expires > self._now())
        return {item: annotator for item, annotator in self._connection.execute(query)}  # noqa: C416

    def push(self, annotator: str, ask: Ask, seconds: float) -> None:
        position = (self._connection.scalar(_TOP_POSITION) or 0) + 1
        self._connection.execute(_DROP_LEASE, {"item": ask.item_id})
        lease = {"annotator": annotator, "position": position, "expires": self._now() + seconds}
        self._connection.execute(_ADD_LEASE, _values(ask) | lease)

    def release(self, annotator: str, item_id: int) -> None:
        self._connection.execute(_DROP_MINE, {"person": annotator, "item": item_id})

    def renew(self, annotator: str, seconds: float) -> None:
        self._connection.execute(_RENEW, {"person": annotator, "until": self._now() + seconds})

    def clear(self) -> None:
        self._connection.execute(leases.delete())
