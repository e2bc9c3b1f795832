"""What to ask next: the queue, the audit's draws, and the leases on items being shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, bindparam, exists, func, select

from qbc_storage.link import IDS, NOW, Link, usual
from qbc_storage.records import Ask, Draw
from qbc_storage.schema import draws, events, items, leases, queue, states
from qbc_storage.tables.base import CLOSED, LABELLED, Queries, to_json
from qbc_storage.tables.counts import CountedQueries, Counts
from qbc_storage.tables.pool import Items


def _leased(item: ColumnElement[Any]) -> ColumnElement[bool]:
    return exists().where(leases.c.item_id == item, leases.c.expires > NOW)


def _has_state(item: ColumnElement[Any], condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """As a value, which PostgreSQL looks up for each item. EXISTS may have it read all states."""
    found = select(states.c.item_id).where(states.c.original == item, condition).limit(1)
    return found.scalar_subquery().is_not(None)


def _free(item: ColumnElement[Any]) -> ColumnElement[bool]:
    """Not labelled, not skipped, and on nobody's screen."""
    return ~_has_state(item, CLOSED) & ~_leased(item)


_QUEUE = select(queue.c.item_id, queue.c.reason, queue.c.score, queue.c.ranking).order_by("id")
_WAITING = _QUEUE.where(_free(queue.c.item_id))
_FIRST_WAITING = usual(_WAITING.limit(1), NOW)
_ADD_ASK = queue.insert()
_AMONG = select(items.c.id, items.c.original).where(items.c.id.in_(IDS))
_FREE_AMONG = usual(_AMONG.where(_free(items.c.original)), IDS, NOW)
_UNLABELLED_AMONG = _AMONG.where(~_has_state(items.c.original, LABELLED))
_COPIES_OF_LEASED = select(items.c.copies).where(items.c.id == leases.c.item_id).scalar_subquery()
_ROWS_ON_SCREENS = usual(
    select(func.sum(_COPIES_OF_LEASED)).where(
        leases.c.expires > NOW, ~_has_state(leases.c.item_id, CLOSED)
    ),
    NOW,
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
_OTHER_STATES = states.alias("others")
_THEN = bindparam("then", type_=events.c.id.type)
_ANSWERED_BY = select(states.c.original).where(
    LABELLED,
    states.c.event_id <= _THEN,
    ~exists().where(
        _OTHER_STATES.c.original == states.c.original,
        _OTHER_STATES.c.source.is_not(None),
        _OTHER_STATES.c.event_id > _THEN,
    ),
)
_ROWS_ANSWERED_BY = select(func.sum(items.c.copies)).where(items.c.id.in_(_ANSWERED_BY))
_SKIPPED_SINCE = exists().where(
    events.c.item_id == states.c.original,
    events.c.id > _THEN,
    events.c.kind + "" == "skip",
    ~events.c.undone,
)
_TO_ASK_AGAIN = _ANSWERED_BY.where(~_SKIPPED_SINCE, ~_leased(states.c.original))
_OPEN = draws.c.answer_id.is_(None)
_FIRST_OPEN = usual(
    select(draws.c.item_id).where(_OPEN, _free(draws.c.item_id)).order_by("id").limit(1), NOW
)
_LAST_DRAW = usual(select(draws).order_by(draws.c.id.desc()).limit(1))
_DRAWS_OF = usual(select(draws).where(draws.c.item_id.in_(IDS)), IDS)
_LAST_NEW_CLASS = select(func.max(events.c.id)).where(
    events.c.kind + "" == "add_class", events.c.item_id.is_(None), ~events.c.undone
)
_ANSWERED = usual(select(func.count(draws.c.answer_id)))
_ANSWERED_LATELY = usual(
    select(func.count()).where(
        draws.c.answer_id > func.coalesce(_LAST_NEW_CLASS.scalar_subquery(), 0)
    )
)
_ADD_DRAW = draws.insert()
_ANSWER = (
    draws.update()
    .where(draws.c.item_id == bindparam("item"), _OPEN)
    .values(answer_id=bindparam("event"))
)
_LEASES = usual(
    select(
        *(leases.c[name] for name in Ask._fields),
        *(leases.c[name] for name in ("annotator", "position", "expires")),
    ).order_by(leases.c.position.desc())
)
_MINE = leases.c.annotator == bindparam("person")
_ADD_LEASE = leases.insert()
_TAKE_OVER = leases.update().where(leases.c.item_id == bindparam("item"))
_DROP_MINE = leases.delete().where(leases.c.item_id == bindparam("item"), _MINE)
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


class Queue(CountedQueries):
    def __init__(self, link: Link, counts: Counts, items: Items) -> None:
        super().__init__(link, counts)
        self._items = items

    def replace(self, asks: Sequence[Ask]) -> None:
        self._change(queue.delete())
        self._link.change(_ADD_ASK, [{"id": n, **_values(ask)} for n, ask in enumerate(asks)])

    def all(self) -> list[Ask]:
        return [_ask(row) for row in self._rows(_QUEUE)]

    def waiting(self) -> int:
        return len(self._rows(_WAITING))

    def first(self) -> Ask | None:
        return next(map(_ask, self._rows(_FIRST_WAITING)), None)

    def first_few(self, count: int) -> list[Ask]:
        return [*map(_ask, self._rows(_WAITING.limit(count)))]

    def free_rows(self) -> int:
        """How many rows could be asked, queued or not. An original's copies count too."""
        on_screens: int = self._value(_ROWS_ON_SCREENS) or 0
        return self._items.count() - self._counts.closed_rows() - on_screens

    def free_among(self, rows: Iterable[int]) -> dict[int, int]:
        """Those that could be asked, each with its original."""
        return {row[0]: row[1] for row in self._by_ids(_FREE_AMONG, rows)}

    def unlabelled_among(self, rows: Iterable[int]) -> dict[int, int]:
        return {row[0]: row[1] for row in self._by_ids(_UNLABELLED_AMONG, rows)}

    def first_awaiting(self, annotator: str) -> int | None:
        """An item that wants a second answer, which this person has not seen."""
        if not self._counts.states("agreement", "awaited"):
            return None
        found: int | None = self._value(_SECOND_OPINION, annotator=annotator)
        return found

    def rows_answered_by(self, event_id: int) -> int:
        """How many rows have a label, of their own or through a copy, from that event or before."""
        return self._value(_ROWS_ANSWERED_BY, then=event_id) or 0

    def first_answered_by(self, event_id: int) -> int | None:
        """Such an item that nobody holds, and nobody has skipped since."""
        query = _TO_ASK_AGAIN.order_by(states.c.event_id).limit(1)
        found: int | None = self._value(query, then=event_id)
        return found


class Draws(Queries):
    def add(self, draw: Draw) -> None:
        self._change(_ADD_DRAW, **{column.name: getattr(draw, column.name) for column in draws.c})

    def all(self) -> list[Draw]:
        return [Draw(*row) for row in self._rows(select(draws).order_by("id"))]

    def of(self, item_ids: Iterable[int]) -> list[Draw]:
        return [Draw(*row) for row in self._by_ids(_DRAWS_OF, item_ids)]

    def last(self) -> Draw | None:
        return next((Draw(*row) for row in self._rows(_LAST_DRAW)), None)

    def first_open(self) -> int | None:
        """A drawn item that still waits for its answer."""
        found: int | None = self._value(_FIRST_OPEN)
        return found

    def count_answered(self, *, since_new_class: bool = False) -> int:
        return self._value(_ANSWERED_LATELY if since_new_class else _ANSWERED) or 0

    def answer(self, item_id: int, event_id: int) -> None:
        """Note the item's answer, unless its draw has one already."""
        self._change(_ANSWER, item=item_id, event=event_id)

    def follow(self, originals: Mapping[int, int]) -> None:
        """Drawn items have become copies of these."""
        for draw in self.of(originals):
            mine = draws.update().where(draws.c.id == draw.id)
            self._change(mine.values(item_id=originals[draw.item_id]))

    def reopen(self, event_id: int) -> None:
        self._change(draws.update().where(draws.c.answer_id == event_id).values(answer_id=None))


class Leases(Queries):
    """Each person holds a stack: the item on screen, above those that an undo pushed aside."""

    def held_by(self, annotator: str) -> list[Ask]:
        """Top first. An expired lease is still its holder's until someone else takes the item."""
        return [_ask(row) for row in self._rows(_LEASES) if row[-3] == annotator]

    def live(self) -> dict[int, str]:
        rows, now = self._rows(_LEASES), self._link.now()
        return {item: annotator for item, *_, annotator, _, expires in rows if expires > now}

    def push(self, annotator: str, ask: Ask, seconds: float) -> None:
        positions = {item: position for item, *_, position, _ in self._rows(_LEASES)}
        top, expires = max(positions.values(), default=0), self._link.now() + seconds
        lease = _values(ask) | {"annotator": annotator, "position": top + 1, "expires": expires}
        if ask.item_id in positions:
            self._change(_TAKE_OVER, item=lease["item_id"], **lease)
        else:
            self._change(_ADD_LEASE, **lease)

    def release(self, annotator: str, item_id: int) -> None:
        self._change(_DROP_MINE, person=annotator, item=item_id)

    def renew(self, annotator: str, seconds: float) -> None:
        self._change(_RENEW, person=annotator, until=self._link.now() + seconds)

    def clear(self) -> None:
        self._change(leases.delete())
