"""What people said: the classes, the history of events, and each item's state."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Select, Table, bindparam, func, select

from qbc_storage.link import IDS, Link, usual
from qbc_storage.records import Event, State, StoredClass
from qbc_storage.schema import classes, draws, events, states
from qbc_storage.tables.base import LABELLED, Queries, answer_columns, answer_of, to_json
from qbc_storage.tables.counts import CountedQueries, Counts
from qbc_storage.tables.pool import Items

_CLASSES = usual(select(classes).order_by(classes.c.id))


def _with_answer(table: Table, fields: Sequence[str]) -> Select[Any]:
    """The fields of a record. Its answer is in two columns, of which ``tags`` comes last."""
    names = ["class_id" if name == "answer" else name for name in fields]
    return select(*(table.c[name] for name in [*names, "tags"]))


def _values(record: Event | State) -> dict[str, Any]:
    values = record._asdict()
    return answer_columns(values.pop("answer")) | values


_EVENTS = _with_answer(events, Event._fields)
_ALL_STATES = _with_answer(states, State._fields)
_LIVE = ~events.c.undone
_LIVE_ON_ITEMS = usual(_EVENTS.where(events.c.item_id.in_(IDS), _LIVE).order_by(events.c.id), IDS)
_REVISION = usual(select(func.max(events.c.id)))
_ADD_EVENT = events.insert()
_COUNT_SINCE = select(func.count()).where(
    events.c.id > bindparam("after"), events.c.kind.in_(bindparam("kinds", expanding=True))
)
_LAST_DRAWN_AT = select(draws.c.revision).order_by(draws.c.id.desc()).limit(1).scalar_subquery()
_ASKED = usual(
    select(events.c.reason, func.count())
    .where(events.c.id > _LAST_DRAWN_AT, events.c.kind == "label", _LIVE)
    .group_by(events.c.reason)
)
_TARGETS = events.alias("targets")
_KIND = func.coalesce(_TARGETS.c.kind, events.c.kind)
_LAST_CHANGES = usual(
    select(_KIND, func.max(events.c.id))
    .select_from(events.outerjoin(_TARGETS, _TARGETS.c.id == events.c.target_id))
    .where(events.c.item_id.is_(None))
    .group_by(_KIND)
)
_STATES = usual(_ALL_STATES.where(states.c.item_id.in_(IDS)), IDS)
_STATES_OF_COPIES = usual(_ALL_STATES.where(states.c.original.in_(IDS)), IDS)
_LABELLED_SINCE = (
    select(states.c.original)
    .join(events, (events.c.item_id == states.c.item_id) & (events.c.id == states.c.event_id))
    .where(LABELLED, events.c.id > bindparam("after"))
)
_ADD_STATE = states.insert()
_CHANGE_STATE = states.update().where(states.c.item_id == bindparam("item"))
_DROP_STATE = states.delete().where(states.c.item_id == bindparam("item"))


class Classes(Queries):
    def all(self) -> list[StoredClass]:
        """Every class that ever existed, in order of creation."""
        return [StoredClass(*row) for row in self._rows(_CLASSES)]

    def add(self, new: StoredClass) -> None:
        self._change(classes.insert(), **new._asdict())

    def update(self, class_id: int, **fields: Any) -> None:
        self._change(classes.update().where(classes.c.id == class_id).values(fields))


class Events(CountedQueries):
    """Only ``undone`` ever changes, and an event is deleted only with its row."""

    def revision(self) -> int:
        return self._value(_REVISION) or 0

    def append(self, *new: Event) -> int:
        """Add events, and return the last one's id."""
        last, now = self.revision(), self._link.now()
        rows = [
            _values(event)
            | {
                "id": number,
                "at": now,
                "detail": None if event.detail is None else to_json(event.detail),
            }
            for number, event in enumerate(new, last + 1)
        ]
        self._counts.add_events(event.kind for event in new)
        self._link.change(_ADD_EVENT, rows)
        return last + len(rows)

    def set_undone(self, event_id: int, undone: bool) -> None:
        self._change(events.update().where(events.c.id == event_id).values(undone=undone))

    def undo_between(self, first: int, last: int) -> None:
        span = events.c.id.between(first, last)
        self._change(events.update().where(span).values(undone=True))

    def get(self, ids: Iterable[int]) -> dict[int, Event]:
        query = _EVENTS.where(events.c.id.in_(IDS))
        return {event.id: event for event in map(_event, self._by_ids(query, ids))}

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
        return [_event(row) for row in reversed(self._rows(query))]

    def count(self, kinds: Collection[str], after: int = 0) -> int:
        return self._value(_COUNT_SINCE, after=after, kinds=list(kinds)) or 0

    def asked_since_draw(self, reasons: Collection[str]) -> int:
        """How many labels that stand were asked for one of ``reasons``, since the last draw."""
        return sum(count for reason, count in self._rows(_ASKED) if reason in reasons)

    def last_change(self, kinds: Collection[str]) -> int:
        """The last event of these kinds that is on no item, or that undoes or redoes one."""
        return max((last for kind, last in self._rows(_LAST_CHANGES) if kind in kinds), default=0)

    def items_of(self, class_ids: Collection[int]) -> set[int]:
        """The items with a standing answer that holds one of these classes."""
        query = select(events.c.item_id, events.c.class_id, events.c.tags).where(
            events.c.class_id.in_(class_ids) | events.c.tags.is_not(None),
            events.c.item_id.is_not(None),
            _LIVE,
        )
        rows, wanted = self._rows(query), set(class_ids)
        return {item for item, *answer in rows if wanted.intersection(answer_of(*answer) or ())}


def _event(row: Sequence[Any]) -> Event:
    event = Event._make([*row[:3], answer_of(row[3], row[-1]), *row[4:-1]])
    return event if event.detail is None else event._replace(detail=orjson.loads(event.detail))


def _state(row: Sequence[Any]) -> State:
    return State(row[0], row[1], answer_of(row[2], row[-1]), *row[3:-1])


class States(CountedQueries):
    """One row for each item that has a standing event, written in that event's transaction."""

    def __init__(self, link: Link, counts: Counts, items: Items) -> None:
        super().__init__(link, counts)
        self._items = items

    def replace(self, item_ids: Collection[int], new: Sequence[State]) -> None:
        if len(item_ids) == 1:
            self._replace_one(next(iter(item_ids)), new)
            return
        self._counts.forget("states")
        self._link.change(_DROP_STATE, [{"item": item} for item in item_ids])
        self._link.change(_ADD_STATE, [*map(_values, new)])

    def _replace_one(self, item: int, new: Sequence[State]) -> None:
        old = [*self.get([item]).values()]
        originals = {state.original for state in (*old, *new)}
        others = [state for state in self.of_copies(originals) if state.item_id != item]
        copies = {stored.id: stored.copies for stored in self._items.get(originals).values()}
        self._counts.replace_states([*others, *old], [*others, *new], copies)
        if old and new:
            self._change(_CHANGE_STATE, item=item, **_values(new[0]))
        elif new:
            self._change(_ADD_STATE, **_values(new[0]))
        else:
            self._change(_DROP_STATE, item=item)

    def get(self, ids: Iterable[int]) -> dict[int, State]:
        return {row[0]: _state(row) for row in self._by_ids(_STATES, ids)}

    def of_copies(self, originals: Iterable[int]) -> list[State]:
        """The states of these originals and of their copies."""
        return [_state(row) for row in self._by_ids(_STATES_OF_COPIES, originals)]

    def all(self) -> list[State]:
        return self._where()

    def labelled(self) -> list[State]:
        return self._where(LABELLED)

    def labelled_since(self, revision: int) -> Sequence[int]:
        """The originals of the items that have a label, and have changed since."""
        return [row[0] for row in self._rows(_LABELLED_SINCE, after=revision)]

    def skipped(self) -> list[State]:
        return self._where(states.c.skipped == True)  # noqa: E712 (this form uses the index)

    def with_agreement(self, *values: str) -> list[State]:
        return self._where(states.c.agreement.in_(values))

    def _where(self, *conditions: ColumnElement[bool]) -> list[State]:
        query = _ALL_STATES.where(*conditions).order_by(states.c.event_id)
        return [_state(row) for row in self._rows(query)]
