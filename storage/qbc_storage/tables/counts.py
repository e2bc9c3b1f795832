"""Counts that every key press needs, kept so that its cost does not grow with the labels.

One answer adjusts them. Any larger change forgets them, and they are counted anew before it is
committed. They are saved in that same transaction, so they are never behind.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, bindparam, exists, func, select, text

from qbc_storage.link import Link, usual
from qbc_storage.records import Answer, State
from qbc_storage.schema import events, items, rounds, settings, states
from qbc_storage.tables.base import CLOSED, LABELLED, Queries, answer_of, to_json


def _rows_where(condition: ColumnElement[bool]) -> Any:
    """How many rows have such a state, of their own or through a copy."""
    originals = select(func.count(states.c.original.distinct())).where(condition)
    copies = select(func.coalesce(func.sum(items.c.copies - 1), 0)).where(
        text("copies <> 1"),  # spelled as in the partial index
        items.c.copies > 0,
        exists().where(states.c.original == items.c.id, condition),
    )
    return originals.scalar_subquery() + copies.scalar_subquery()


_COUNTED = ("source", "agreement", "skipped", "flagged")
_GROUPS = [states.c[name] for name in ("class_id", "tags", *_COUNTED)]
_BY_GROUP = select(*_GROUPS, func.count()).group_by(*_GROUPS)
_ROWS = select(_rows_where(LABELLED), _rows_where(CLOSED))
_ROUND_REVISION = select(rounds.c.revision).order_by(rounds.c.id.desc()).limit(1)
_BY_KIND = (
    select(events.c.kind, func.count())
    .where(events.c.id > func.coalesce(_ROUND_REVISION.scalar_subquery(), 0))
    .group_by(events.c.kind)
)
_SAVED = usual(select(settings.c.value).where(settings.c.name == "counts"))
_ADD = settings.insert().values(name="counts")
_REPLACE = settings.update().where(settings.c.name == "counts").values(value=bindparam("text"))


class Counts(Queries):
    """In two parts: "states", and "events", which are those since the latest round."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._parts: dict[str, Counter[str]] | None = None
        self._saved: str | None = None

    def labelled(self) -> int:
        """How many rows have a label of their own."""
        return self.states("source", "human", "imported")

    def of_class(self, class_id: int | None) -> int:
        """How many of those labels hold the class."""
        return self._part("states")[f"answer [{class_id}]"]

    def states(self, column: str, *values: object) -> int:
        return sum(self._part("states")[f"{column} {value}"] for value in values)

    def covered_rows(self) -> int:
        """How many rows have a label, of their own or through a copy."""
        return self._part("states")["covered"]

    def closed_rows(self) -> int:
        """The same, with those that are skipped."""
        return self._part("states")["closed"]

    def since_round(self, kinds: Iterable[str]) -> int:
        return sum(self._part("events")[kind] for kind in kinds)

    def add_events(self, kinds: Iterable[str]) -> None:
        self._kept().get("events", Counter()).update(kinds)

    def replace_states(
        self, old: Sequence[State], new: Sequence[State], copies: Mapping[int, int]
    ) -> None:
        """Each list holds all the states of the originals in ``copies``."""
        counts = self._kept().get("states", Counter())
        counts.update(_tally(new, copies))
        counts.subtract(_tally(old, copies))

    def forget(self, *parts: str) -> None:
        for part in parts:
            self._kept().pop(part, None)

    def save(self) -> None:
        if self._parts is None:
            return
        parts = {part: dict(sorted((+self._part(part)).items())) for part in ("states", "events")}
        if self._saved is None:
            self._change(_ADD, value=to_json(parts))
        elif to_json(parts) != self._saved:
            self._change(_REPLACE, text=to_json(parts))

    def _kept(self) -> dict[str, Counter[str]]:
        if self._parts is None:
            self._saved = self._value(_SAVED)
            saved = orjson.loads(self._saved or "{}")
            self._parts = {part: Counter(counts) for part, counts in saved.items()}
        return self._parts

    def _part(self, part: str) -> Counter[str]:
        kept = self._kept()
        if part not in kept:
            kept[part] = self._count_states() if part == "states" else self._count_events()
        return kept[part]

    def _count_states(self) -> Counter[str]:
        ((covered, closed),) = self._rows(_ROWS)
        counts = Counter(covered=covered, closed=closed)
        for class_id, tags, *values, count in self._rows(_BY_GROUP):
            counts.update(dict.fromkeys(_names(answer_of(class_id, tags), values), count))
        return counts

    def _count_events(self) -> Counter[str]:
        return Counter({row[0]: row[1] for row in self._rows(_BY_KIND)})


def _names(answer: Answer | None, values: Sequence[object]) -> list[str]:
    """The counts that one state adds to."""
    names = [f"{column} {value}" for column, value in zip(_COUNTED, values, strict=True) if value]
    return [*names, *(f"answer [{class_id}]" for class_id in answer or ())]


def _tally(found: Sequence[State], copies: Mapping[int, int]) -> Counter[str]:
    covered = {state.original for state in found if state.answer is not None}
    closed = covered | {state.original for state in found if state.skipped}
    counts = Counter(covered=sum(copies[o] for o in covered), closed=sum(copies[o] for o in closed))
    for state in found:
        counts.update(_names(state.answer, [getattr(state, column) for column in _COUNTED]))
    return counts


class CountedQueries(Queries):
    """For a table whose changes alter the counts."""

    def __init__(self, link: Link, counts: Counts) -> None:
        super().__init__(link)
        self._counts = counts
