"""What a round hands to a trainer, and what it gets back.

Items are named by their row and classes by their id. Of a set of copies only the first appears.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.columns import Column

if TYPE_CHECKING:
    import pandas as pd

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

NO_CLASS = -1


class Pool(Protocol):
    """A session's rows, as a trainer reads them."""

    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def embed_model(self) -> str | None: ...

    def __len__(self) -> int: ...

    def frame(self, rows: Ints) -> pd.DataFrame:
        """The parsed feature columns of ``rows``, in that order."""

    def vectors(self, rows: Ints) -> Floats:
        """Sentence embeddings, shape (len(rows), width). Only for a task that is ``embedded``."""


@dataclass(frozen=True)
class Task:
    """The labels at one revision, and the unlabelled items to score."""

    classes: Ints  # every declared class, with or without examples
    items: Ints  # (n,) labelled
    labels: Ints  # (n,)
    audited: NDArray[np.bool_]  # (n,) drawn at random
    pool: Ints  # (p,) the unlabelled items, or a uniform sample of a large pool
    pool_copies: Ints  # (p,) how many rows each stands for
    carried: Ints  # the last round's best, outside the sample: for the queue, never for a figure
    barred: Ints  # skipped or on someone's screen: scored, but never queued
    queue_size: int
    seed: int
    embedded: bool = False
    class_texts: Sequence[str] = ()  # each class's name and description: a prior for text


@dataclass(frozen=True)
class Votes:
    """What a round's committee said, saved with the round. M counts members before pruning."""

    items: Ints  # (n,)
    labels: Ints  # (n,) as they were in that round
    votes: Ints  # (n, M) each member's held-out vote, or NO_CLASS
    predicted: Ints  # (n,) the committee's held-out vote, or NO_CLASS
    margin: Floats  # (n,) held-out: the top class's output less the runner-up's
    confidence: Floats  # (n,) held-out, calibrated
    support: Floats  # (n,) held-out: the label's output less the best other class's
    pool: Ints  # (p,)
    pool_copies: Ints  # (p,)
    pool_ranking: Ints  # (p, up to 5) likeliest classes first
    pool_margin: Floats  # (p,)
    pool_confidence: Floats  # (p,)
    sample: Ints  # (s,) positions in ``pool``: the uniform sample that pruning saw
    sample_votes: Ints  # (s, M)


@dataclass(frozen=True)
class Pick:
    """An item for the queue."""

    item: int
    reason: str  # "cold_start", "disagreement", "explore" or "random"
    score: float | None = None
    ranking: tuple[int, ...] = ()  # likeliest classes first


@dataclass(frozen=True)
class Member:
    name: str
    error: float | None  # held-out 0-1 error
    weight: float  # 0 when pruned


@dataclass(frozen=True)
class Outcome:
    queue: Sequence[Pick]
    votes: Votes | None = None  # None until two classes have an example
    members: Sequence[Member] = ()
    recipe: dict[str, Any] = field(default_factory=dict)  # how the features were made, as JSON


class Trainer(Protocol):
    def train(self, task: Task) -> Outcome: ...
