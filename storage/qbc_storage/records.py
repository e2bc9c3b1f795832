"""The rows of a session's tables, as plain values."""

from typing import Any, NamedTuple

Answer = tuple[int, ...]  # class ids, in rising order. The empty one is the answer "no tags".


class StoredItem(NamedTuple):
    id: int
    original: int  # the first of its copies: itself, for most items
    copies: int  # how many rows an original stands for; 0 on the later copies
    cells: list[Any]


class StoredClass(NamedTuple):
    id: int
    name: str
    description: str = ""
    key: str | None = None
    merged_into: int | None = None
    removed: bool = False

    @property
    def active(self) -> bool:
        return self.merged_into is None and not self.removed


class Event(NamedTuple):
    """One entry of the history. The store sets ``id`` and ``at``."""

    kind: str
    annotator: str | None = None  # None for what came from a file
    item_id: int | None = None
    answer: Answer | None = None  # for a change to a class, that class alone
    reason: str | None = None
    score: float | None = None
    seconds: float | None = None
    suggested: bool = False
    target_id: int | None = None
    detail: Any = None
    undone: bool = False
    id: int = 0
    at: float = 0.0


class State(NamedTuple):
    """What an item's events add up to."""

    item_id: int
    original: int
    answer: Answer | None
    source: str | None
    agreement: str | None
    skipped: bool
    flagged: bool
    note: str
    event_id: int


class Draw(NamedTuple):
    """An unlabelled row drawn at random."""

    id: int
    item_id: int
    probability: float  # of this draw landing on the item or a copy of it
    population: int  # unlabelled rows at the time, copies included
    item_count: int  # all rows at the time; later rows could not be drawn
    revision: int
    answer_id: int | None = None  # the event of its first blind answer
    purpose: str = "audit"
    reach: float | None = None  # 1 / the least chance that any row had; None if all had the same
    answer: int | None = None  # that answer's code today, once the ledger has looked it up


class Freeze(NamedTuple):
    """Predictions that no later round changes, so that random draws can check them."""

    id: int
    revision: int
    detail: dict[str, Any]


class Ask(NamedTuple):
    """An item in the queue or on someone's screen, and why it is there."""

    item_id: int
    reason: str
    score: float | None = None
    ranking: tuple[int, ...] = ()


class Round(NamedTuple):
    id: int
    at: float
    seconds: float
    revision: int  # the last event that the round saw
    labels: int
    item_count: int
    figures: dict[str, Any]
    committee: dict[str, Any]
