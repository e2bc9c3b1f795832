"""The groups that the topics page shows, with this run's merges and splits.

The methods are slow, so the page calls them one at a time, from a thread.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from qbc_labeling.session import Session

if TYPE_CHECKING:
    from qbc_labeling.browsing.topic_votes import Naming
    from qbc_labeling.browsing.topics import Topic


class Change(NamedTuple):
    what: str
    topics_before: list[Topic]
    place: int
    saved_steps: int = 0  # how many of the session's undos take it back


class TopicList:
    def __init__(self, session: Session, progress: Callable[[float], None]) -> None:

        self._session = session
        self.finder = session.browse.topic_finder()
        self.topics = self.finder.find(progress=progress)
        self.namings: dict[Topic, Naming] = {}
        self.changes: list[Change] = []
        self.read_namings()

    def read_namings(self) -> None:

        self.namings = self._session.browse.namings(self.topics)

    def name(self, place: int, label: str) -> None:

        steps = self._session.browse.name_topic(self.topics[place], label)
        self.changes.append(Change("the naming", self.topics, place, steps))
        self.read_namings()

    def replace(self, what: str, old: list[Topic], new: list[Topic]) -> None:
        """Put groups where the first of the old ones was."""
        place = min(map(self.topics.index, old))
        self.changes.append(Change(what, self.topics, self.topics.index(old[0])))
        kept = [topic for topic in self.topics if topic not in old]
        self.topics = [*kept[:place], *new, *kept[place:]]
        self.read_namings()

    def undo(self) -> None:
        change = self.changes.pop()
        self.topics = change.topics_before
        for _ in range(change.saved_steps):
            self._session.undo()
        self.read_namings()
