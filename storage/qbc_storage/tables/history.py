"""What people said: the classes, the history of events, and each item's state."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Select, Table, bindparam, exists, func, or_, select

from qbc_storage.records import Answer, Event, State, StoredClass
from qbc_storage.schema import classes, events, items, states
from qbc_storage.tables.base import IDS, LABELLED, Queries, to_json

_CLASSES = select(classes).order_by(classes.c.id)


def _with_answer(table: Table, fields: Sequence[str]) -> Select[Any]:
    """The fields of a record. Its answer is in two columns, of which ``tags`` comes last."""
    names = ["class_id" if name == "answer" else name for name in fields]
    return select(*(table.c[name] for name in [*names, "tags"]))


def _answer(class_id: int | None, tags: str | None) -> Answer | None:
    if tags is not None:
        return tuple(orjson.loads(tags))
    return None if class_id is None else (class_id,)


def _values(record: Event | State) -> dict[str, Any]:
    """An answer of one class goes in ``class_id``, and any other in ``tags``."""
    values, answer = record._asdict(), record.answer
    del values["answer"]
    if answer is not None and len(answer) != 1:
        return values | {"class_id": None, "tags": to_json(answer)}
    return values | {"class_id": answer and answer[0], "tags": None}


_EVENTS = _with_answer(events, Event._fields)
_ALL_STATES = _with_answer(states, State._fields)
_LIVE = ~events.c.undone
_LIVE_ON_ITEMS = _EVENTS.where(events.c.item_id.in_(IDS), _LIVE).order_by(events.c.id)
_ADD_EVENT = events.insert()
_COUNT_SINCE = select(func.count()).where(
    events.c.id > bindparam("after"), events.c.kind.in_(bindparam("kinds", expanding=True))
)
_COUNT_ASKED = _COUNT_SINCE.where(_LIVE, events.c.reason.in_(bindparam("reasons", expanding=True)))
_STATES = _ALL_STATES.where(states.c.item_id.in_(IDS))
_STATES_OF_COPIES = _ALL_STATES.where(states.c.original.in_(IDS))
_DROP_STATE = states.delete().where(states.c.item_id == bindparam("item"))
_ADD_STATE = states.insert()
_ANSWER_COUNTS = select(states.c.class_id, states.c.tags, func.count()).group_by("class_id", "tags")
_AN_ORIGINAL = select(items.c.id).where(items.c.copies > 0).limit(1)
_A_STATE = exists().where(states.c.original == items.c.id)
_UNLABELLED = _AN_ORIGINAL.where(~_A_STATE.where(LABELLED))
_UNANSWERED = _AN_ORIGINAL.where(~_A_STATE.where(LABELLED | states.c.skipped))
_COVERED = select(func.sum(items.c.copies)).where(
    items.c.id.in_(select(states.c.original).where(LABELLED))
)


class Classes(Queries):
    def all(self) -> list[StoredClass]:
        """Every class that ever existed, in order of creation."""
        return [StoredClass(*row) for row in self._connection.execute(_CLASSES)]

    def add(self, new: StoredClass) -> None:
        self._connection.execute(classes.insert(), new._asdict())

    def update(self, class_id: int, **fields: Any) -> None:
        self._connection.execute(classes.update().where(classes.c.id == class_id).values(fields))


class Events(Queries):
    """Only ``undone`` ever changes, and an event is deleted only with its row."""

    def revision(self) -> int:
        return self._last_id(events)

    def append(self, *new: Event) -> int:
        """Add events, and return the last one's id."""
        last, now = self.revision(), self._now()
        rows = [
            _values(event)
            | {
                "id": number,
                "at": now,
                "detail": None if event.detail is None else to_json(event.detail),
            }
            for number, event in enumerate(new, last + 1)
        ]
        if rows:
            self._connection.execute(_ADD_EVENT, rows)
        return last + len(rows)

    def set_undone(self, event_id: int, undone: bool) -> None:
        self._connection.execute(
            events.update().where(events.c.id == event_id).values(undone=undone)
        )

    def undo_between(self, first: int, last: int) -> None:
        span = events.c.id.between(first, last)
        self._connection.execute(events.update().where(span).values(undone=True))

    def get(self, ids: Iterable[int]) -> dict[int, Event]:
        query = _EVENTS.where(events.c.id.in_(IDS))
        return {row.id: _event(row) for row in self._by_ids(query, ids)}

    def live_on(self, item_ids: Iterable[int]) -> list[Event]:
        """The items' events that are not undone, each item's oldest first."""
        return [_event(row) for row in self._by_ids(_LIVE_ON_ITEMS, item_ids)]

    def find(
        self,
        kinds: Collection[str] | None = None,
        *,
        annotator: str | None = None,
        live: bool = False,
        after: int = 0,
        last: int | None = None,
    ) -> list[Event]:
        """Matching events, oldest first; only the ``last`` few if that is given."""
        query = _EVENTS.where(events.c.id > after).order_by(events.c.id.desc()).limit(last)
        if kinds is not None:
            query = query.where(events.c.kind.in_(kinds))
        if annotator is not None:
            query = query.where(events.c.annotator == annotator)
        if live:
            query = query.where(_LIVE)
        return [_event(row) for row in reversed(self._connection.execute(query).all())]

    def count(self, kinds: Collection[str], after: int = 0) -> int:
        return self._connection.scalar(_COUNT_SINCE, {"after": after, "kinds": list(kinds)}) or 0

    def count_asked(self, reasons: Collection[str], after: int) -> int:
        """How many labels that stand were asked for one of ``reasons``."""
        values = {"after": after, "kinds": ["label"], "reasons": list(reasons)}
        return self._connection.scalar(_COUNT_ASKED, values) or 0

    def items_of(self, class_ids: Collection[int]) -> set[int]:
        """The items with a standing answer that holds one of these classes."""
        query = select(events.c.item_id, events.c.class_id, events.c.tags).where(
            events.c.class_id.in_(class_ids) | events.c.tags.is_not(None),
            events.c.item_id.is_not(None),
            _LIVE,
        )
        rows, wanted = self._connection.execute(query), set(class_ids)
        return {item for item, *answer in rows if wanted.intersection(_answer(*answer) or ())}


def _event(row: Sequence[Any]) -> Event:
    event = Event._make([*row[:3], _answer(row[3], row[-1]), *row[4:-1]])
    return event if event.detail is None else event._replace(detail=orjson.loads(event.detail))


def _state(row: Sequence[Any]) -> State:
    return State(row[0], row[1], _answer(row[2], row[-1]), *row[3:-1])


class States(Queries):
    """One row for each item that has a standing event, written in that event's transaction."""

    def replace(self, item_ids: Collection[int], new: Sequence[State]) -> None:
        self._connection.execute(_DROP_STATE, [{"item": item} for item in item_ids])
        if new:
            self._connection.execute(_ADD_STATE, [*map(_values, new)])

    def get(self, ids: Iterable[int]) -> dict[int, State]:
        return {row.item_id: _state(row) for row in self._by_ids(_STATES, ids)}

    def of_copies(self, originals: Iterable[int]) -> list[State]:
        """The states of these originals and of their copies."""
        return [_state(row) for row in self._by_ids(_STATES_OF_COPIES, originals)]

    def all(self) -> list[State]:
        return self._where()

    def labelled(self) -> list[State]:
        return self._where(LABELLED)

    def labelled_since(self, revision: int) -> Sequence[int]:
        """The originals of the items that have a label, and have changed since."""
        query = select(states.c.original).where(LABELLED, states.c.event_id > revision)
        return self._connection.scalars(query).all()

    def skipped(self) -> list[State]:
        return self._where(states.c.skipped == True)  # noqa: E712 (this form uses the index)

    def with_agreement(self, *values: str) -> list[State]:
        return self._where(states.c.agreement.in_(values))

    def answer_counts(self) -> dict[Answer, int]:
        rows = self._connection.execute(_ANSWER_COUNTS)
        return {answer: n for *given, n in rows if (answer := _answer(*given)) is not None}

    def count(self, column: str, *values: object) -> int:
        query = select(func.count()).where(or_(*(states.c[column] == v for v in values)))
        return self._connection.scalar(query) or 0

    def any_left(self, *, skipped_too: bool = False) -> bool:
        """Whether some item is still unlabelled."""
        return self._connection.scalar(_UNLABELLED if skipped_too else _UNANSWERED) is not None

    def covered_rows(self) -> int:
        """How many rows have a label, of their own or through a copy."""
        return self._connection.scalar(_COVERED) or 0

    def _where(self, *conditions: ColumnElement[bool]) -> list[State]:
        query = _ALL_STATES.where(*conditions).order_by(states.c.event_id)
        return [_state(row) for row in self._connection.execute(query)]
