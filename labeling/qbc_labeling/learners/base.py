"""The contract of a learner: what a round hands to it, and the fitted object that comes back.

Items are named by their row and classes by their id. Of a set of copies only the first appears.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import Column
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.model.voter import NO_VOTERS, Voters
from qbc_plugin.arrays import Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

    from qbc_labeling.model.embedding import EncoderKeys, Vectors
    from qbc_labeling.model.vote_table import VoteTable

_CHUNK_ROWS = 8000


class Pool(Protocol):
    """A session's rows, as a learner reads them."""

    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def embed_model(self) -> EncoderKeys:
        """The keys of its `vectors`."""

    @property
    def at_hand(self) -> Ints | None:
        """While encoding is under way, the random sample that has its vectors."""

    def __len__(self) -> int: ...

    def frame(self, rows: Ints) -> pd.DataFrame:
        """The parsed feature columns of ``rows``, in that order."""

    def vectors(self, rows: Ints) -> Vectors:
        """By encoder, shape (len(rows), width). Only for a round that is ``embedded``."""

    def votes(self, voters: Voters, rows: Ints) -> VoteTable: ...

    def voted_rows(self, voters: Voters) -> Ints:
        """The rows that have saved votes, which a sample of a large pool would miss."""


@dataclass(frozen=True)
class RoundInput:
    """The labels at one revision, and the unlabelled items to score."""

    classes: Ints  # every declared class, with or without examples
    items: Ints  # (n,) labelled
    labels: Ints  # (n,) the answers' codes
    audited: NDArray[np.bool_]  # (n,) drawn at random
    pool: Ints  # (p,) the unlabelled items, or a uniform sample of a large pool
    pool_copies: Ints  # (p,) how many rows each stands for
    carried: Ints  # the last round's best, outside the sample: for the queue, never for a figure
    excluded: Ints  # skipped or on someone's screen: scored, but never queued
    queue_size: int
    seed: int
    embedded: bool = False
    class_texts: Sequence[str] = ()  # each class's name and description: a prior for text
    answer_type: AnswerType = ANSWER_TYPES["one_class"]
    voters: Voters = NO_VOTERS
    # By labelled item: the classes of which its answer says nothing.
    unknown: Mapping[int, Collection[int]] = field(default_factory=dict)

    def knowing(self, class_id: int) -> NDArray[np.bool_]:
        """Which of the labels speak of the class."""
        return ~np.isin(self.items, [i for i, late in self.unknown.items() if class_id in late])

    @property
    def long_queue_size(self) -> int:
        """Where more items cost little to add. A script may answer many before it retrains."""
        return max(self.queue_size, min(max(200, len(self.items) // 3), 2000))


class MemberRecord(NamedTuple):
    name: str
    error: float | None  # held-out 0-1 error
    weight: float  # 0 when pruned


class MemberVotes(NamedTuple):
    """What each of M members says, before pruning."""

    records: list[MemberRecord]
    held_out: Ints  # (n, M) on the labelled items
    sample: Ints  # (s,) positions in the pool
    on_sample: Ints  # (s, M)


class Ballots(NamedTuple):
    """What each of the K members that pruning kept says of n rows."""

    names: list[str]
    weights: Floats  # (K,)
    votes: Ints  # (n, K) answers' codes


class Fit(Protocol):
    """All that comes of fitting to one input. The figure, the export and the model share it."""

    given: RoundInput
    recipe: dict[str, Any]  # how it was made, as JSON

    @property
    def votes(self) -> Votes | None:
        """None while nothing can be learned."""

    @property
    def members(self) -> list[MemberRecord]: ...

    def most_informative(self) -> list[Ask]:
        """The items whose answers would teach this learner most, best first."""

    def predict(self, rows: Ints) -> tuple[Ints, Floats]:
        """The answer's code and the calibrated confidence, for each of the pool's ``rows``."""

    def model(self) -> Pipeline:
        """A fitted pipeline from raw rows to class ids."""


class Learner(Protocol):
    recipe: dict[str, Any]  # tells it from other learners; each fit's recipe holds these entries

    def fit(self, given: RoundInput) -> Fit:
        """The result depends on ``given`` alone, and never on earlier calls."""


class ModelFit(ABC):
    """A fit that has a model. It turns the model's outputs into votes and predictions."""

    given: RoundInput
    classes: Ints  # the class id of each column of the outputs

    @abstractmethod
    def outputs(self, rows: Ints) -> Floats:
        """The members' mean output on the pool's ``rows``, shape (len(rows), len(classes))."""

    @abstractmethod
    def confidence(self, outputs: Floats) -> Floats: ...

    @property
    @abstractmethod
    def held_out(self) -> Floats:
        """The outputs on the labelled items, each as if it were left out. Zeros where unknown."""

    @property
    @abstractmethod
    def member_votes(self) -> MemberVotes: ...

    def ballots(self, rows: Ints) -> Ballots:
        """A model that is no committee has none."""
        return Ballots([], np.empty(0), np.empty((len(rows), 0), self.given.answer_type.code_type))

    @property
    def has_learned(self) -> bool:
        """From this session. A learner that came taught has nothing held out."""
        return self.given.answer_type.can_learn(self.given.labels)

    @cached_property
    def pool_outputs(self) -> Floats:
        return self.outputs(self.given.pool)

    @property
    def members(self) -> list[MemberRecord]:
        return self.member_votes.records

    @cached_property
    def votes(self) -> Votes | None:
        given, answers = self.given, self.given.answer_type
        if not self.has_learned:
            return None
        held_out = answers.decide(self.held_out, self.classes)
        pool = answers.decide(self.pool_outputs, self.classes)
        return Votes(
            items=given.items,
            labels=given.labels,
            votes=self.member_votes.held_out,
            predicted=held_out.codes,
            margin=held_out.margin,
            confidence=self.confidence(self.held_out),
            support=answers.support(self.held_out, self.classes, given.labels),
            pool=given.pool,
            pool_copies=given.pool_copies,
            pool_ranking=pool.ranking,
            pool_margin=pool.margin,
            pool_confidence=self.confidence(self.pool_outputs),
            sample=self.member_votes.sample,
            sample_votes=self.member_votes.on_sample,
        )

    def predict(self, rows: Ints) -> tuple[Ints, Floats]:
        codes: Ints = np.empty(len(rows), self.given.answer_type.code_type)
        confidence = np.empty(len(rows))
        for start in range(0, len(rows), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            outputs = self.outputs(rows[part])
            codes[part] = self.given.answer_type.decide(outputs, self.classes).codes
            confidence[part] = self.confidence(outputs)
        return codes, confidence


class ColdStart:
    """The fit of a learner that has too little to learn from. It can only choose items."""

    votes = None

    def __init__(
        self, given: RoundInput, choose: Callable[[], list[Ask]], recipe: dict[str, Any]
    ) -> None:
        self.given, self._choose, self.recipe = given, choose, recipe
        self.members: list[MemberRecord] = []

    def most_informative(self) -> list[Ask]:
        return self._choose()

    def predict(self, rows: Ints) -> tuple[Ints, Floats]:
        raise self._too_few_answers()

    def model(self) -> Pipeline:
        raise self._too_few_answers()

    def _too_few_answers(self) -> QbcError:
        what = "different answers" if self.given.answer_type.several else "classes"
        return QbcError(f"A model needs examples of at least two {what}; label some more items.")
