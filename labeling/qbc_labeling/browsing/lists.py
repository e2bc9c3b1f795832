"""Lists of items beside the queue: search hits, the history, and what deserves another look."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.items import Item, check_row, make_items
from qbc_labeling.ledger.states import CONFLICTS, answers, events_by_item
from qbc_labeling.spelling import folded
from qbc_labeling.view import SessionView
from qbc_storage.records import Ask, State
from qbc_storage.store import Store, Transaction

if TYPE_CHECKING:
    from qbc_labeling.browsing.topic_votes import Naming
    from qbc_labeling.browsing.topics import Topic, TopicFinder

_PAGE = 2_000


@dataclass(frozen=True)
class Entry:
    """An item that has been labelled, skipped, flagged or noted, with its latest answer."""

    item: Item
    source: str | None  # "human" or "imported"
    skipped: bool
    annotator: str | None
    at: float  # Unix time
    asked_for: str | None


@dataclass(frozen=True)
class Conflict:
    item: Item
    answers: dict[str, Any]  # annotator → label


class Browser:
    """Each method gives items ready for ``Session.label``. Some take a while on a large pool."""

    def __init__(self, store: Store, view: SessionView, annotator: str) -> None:
        self._store, self._view, self._annotator = store, view, annotator

    def item(self, row: int) -> Item:
        with self._view.read() as tx:
            check_row(tx, row)
        return self._items([Ask(int(row), "manual")])[0]

    def search(
        self, words: str, limit: int = 200, cancelled: Callable[[], bool] = lambda: False
    ) -> list[Item]:
        """Unlabelled items whose visible cells hold all the words, in any case."""
        return self.search_and_count(words, limit, cancelled, counted_rows=0)[0]

    def search_and_count(
        self, words: str, limit: int, cancelled: Callable[[], bool], counted_rows: int = 200_000
    ) -> tuple[list[Item], int | None]:
        """The first hits, and how many there are. Past ``counted_rows`` it may give up counting."""
        wanted = folded(words).split()
        hits: list[Ask] = []
        with self._view.read() as tx:
            closed = _closed(tx, self._annotator)
            count = tx.items.count() if wanted else 0
        shown = [place for place, c in enumerate(self._view.settings.columns) if c.shown]
        for start in range(0, count, _PAGE):
            if (len(hits) >= limit and count > counted_rows) or cancelled():
                return self._items(hits[:limit]), None
            with self._view.read() as tx:
                page = tx.items.page(start, _PAGE)
            for item in page:
                if item.original not in closed and _holds([item.cells[i] for i in shown], wanted):
                    closed.add(item.original)
                    hits.append(Ask(item.id, "search"))
        return self._items(hits[:limit]), len(hits)

    def skipped(self) -> list[Item]:
        with self._view.read() as tx:
            states = tx.states.skipped()
            copies = tx.states.of_copies(state.original for state in states)
        labelled = {state.original for state in copies if state.answer is not None}
        return self._items(
            [Ask(s.item_id, "skipped") for s in states if s.original not in labelled]
        )

    def history(
        self, words: str = "", *, label: str | None = None, flagged: bool = False, limit: int = 500
    ) -> list[Entry]:
        """Newest first. ``words`` may be in the cells, the label or the note."""
        wanted = folded(words).split()
        entries: list[Entry] = []
        with self._view.read() as tx:
            class_id = None if label is None else ClassSet(tx).get(label).id
            states = (
                state
                for state in reversed(tx.states.all())
                if class_id in (None, *(state.answer or ())) and (state.flagged or not flagged)
            )
            while len(entries) < limit and (page := list(islice(states, limit))):
                entries += [
                    entry
                    for entry in self._entries(tx, page)
                    if _holds(
                        [*entry.item.values.values(), entry.item.label, entry.item.note], wanted
                    )
                ]
        return entries[:limit]

    def held_by_others(self) -> dict[str, int]:
        """How many items each of the other annotators holds, which may yet come back."""
        with self._view.read() as tx:
            holders = tx.leases.live().values()
        return dict(Counter(name for name in holders if name != self._annotator))

    def conflicts(self) -> list[Conflict]:
        """Items on which people differ, for ``Session.settle``."""
        with self._view.read() as tx:
            classes = ClassSet(tx)
            rows = [state.item_id for state in tx.states.with_agreement(*CONFLICTS)]
            events = events_by_item(tx, rows)
        return [
            Conflict(
                item,
                {
                    who: classes.label(answer)
                    for who, answer in answers(events[item.row], classes).items()
                },
            )
            for item in self._items([Ask(row, "conflict") for row in rows])
        ]

    def predicted(self, label: str, limit: int = 200) -> list[Item]:
        """Unlabelled items that the last round put in a class, the least confident first."""
        from qbc_labeling.ledger.doubts import least_confident

        votes = self._view.unsaved_votes()
        with self._view.read() as tx:
            closed = _closed(tx, self._annotator)
            # These are shown with their prediction, which an audit item must never be.
            closed |= {draw.item_id for draw in tx.draws.all()}
            asks = least_confident(tx, ClassSet(tx).get(label).id, closed, limit, votes)
        return self._items(asks)

    def overruled(self, voter: str, limit: int = 200) -> list[Item]:
        """Unlabelled items on which the last round went against a voter, its surest first."""
        from qbc_labeling.ledger.doubts import overruled_votes

        votes, voters = self._view.unsaved_votes(), self._view.voters()
        with self._view.read() as tx:
            closed = _closed(tx, self._annotator) | {draw.item_id for draw in tx.draws.all()}
            asks = overruled_votes(tx, voters, voter, closed, limit, votes)
        return self._items(asks)

    def doubtful(self, limit: int = 30) -> list[Item]:
        """The labels that the committee's held-out votes most doubt."""
        from qbc_labeling.ledger.doubts import most_doubted

        votes = self._view.unsaved_votes()
        with self._view.read() as tx:
            asks = most_doubted(tx, limit, votes)
        return [item for item in self._items(asks) if not item.blind]

    def nearest(self, label: str, limit: int = 20) -> list[Item]:
        """Items labelled otherwise that are most like a class's examples, name and description."""
        from qbc_labeling.browsing.nearest import nearest_labels

        asks = nearest_labels(self._store, label, limit)
        return [item for item in self._items(asks) if not item.blind]

    def topic_finder(self) -> TopicFinder:
        """It keeps the rows' places, so that groups can be split and merged."""
        from qbc_labeling.browsing.topics import TopicFinder

        return TopicFinder(self._store, self._annotator)

    def name_topic(self, topic: Topic, label: str) -> int:
        """Make a group vote for a class. Returns how many undos take it back."""
        from qbc_labeling.browsing.topic_votes import name_topic

        return name_topic(self._store, self._annotator, topic, label)

    def namings(self, topics: Sequence[Topic]) -> dict[Topic, Naming]:
        from qbc_labeling.browsing.topic_votes import namings

        return namings(self._store, topics)

    def topics(self, groups: int | None = None) -> list[Topic]:
        """Groups of like rows, the largest first. By default the rows decide how many."""
        finder = self.topic_finder()
        found = finder.find(groups)
        for notice in finder.notices:
            warnings.warn(notice, stacklevel=2)
        return found

    def _items(self, asks: Sequence[Ask]) -> list[Item]:
        with self._view.read() as tx:
            return make_items(tx, asks, self._view.settings, self._annotator)

    def _entries(self, tx: Transaction, states: Sequence[State]) -> Iterable[Entry]:
        asks = [Ask(state.item_id, "history") for state in states]
        items = make_items(tx, asks, self._view.settings, self._annotator)
        events = tx.events.get(state.event_id for state in states)
        for item, state in zip(items, states, strict=True):
            # A label that awaits this person's own answer is not theirs to see.
            if item.label is not None or state.answer is None:
                event = events[state.event_id]
                yield Entry(
                    item, state.source, state.skipped, event.annotator, event.at, event.reason
                )


def _closed(tx: Transaction, annotator: str) -> set[int]:
    """The originals that have a label or are on someone else's screen."""
    leased = {item for item, holder in tx.leases.live().items() if holder != annotator}
    return leased | {state.original for state in tx.states.labelled()}


def _holds(cells: Iterable[Any], words: Sequence[str]) -> bool:
    if not words:
        return True
    text = folded(" ".join(str(cell) for cell in cells if cell is not None))
    return all(word in text for word in words)
