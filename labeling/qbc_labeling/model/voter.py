"""A source of fallible answers. Its votes are evidence for the committee, and never labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import Column

# The votes of the first two follow from a row's cells. The others' are saved in the session.
VoterKind = Literal["column", "rule", "model", "topic"]


@dataclass(frozen=True)
class Voter:
    name: str
    kind: VoterKind
    class_id: int | None = None  # of a rule or a topic, which votes for one class or abstains
    pattern: str = ""  # of a rule

    @property
    def is_saved(self) -> bool:
        return self.kind not in ("column", "rule")


@dataclass(frozen=True)
class Voters:
    """A session's voters at one moment, with all that is needed to read their votes."""

    each: tuple[Voter, ...] = ()
    columns: tuple[Column, ...] = ()
    classes: tuple[int, ...] = ()
    spellings: Mapping[str, int] = field(default_factory=dict)  # by `spelling.vote_key`
    revision: int = 0  # of the last change to saved votes
    answer_type: str = "one_class"

    @property
    def answers(self) -> AnswerType:
        return ANSWER_TYPES[self.answer_type]

    def __len__(self) -> int:
        return len(self.each)


NO_VOTERS = Voters()


def with_class(voter: str, label: object) -> str:
    """A vote in words. A rule's name says its class already, unless that has been renamed."""
    said = ", ".join(label) if isinstance(label, list) and label else label
    return voter if voter.startswith(f"{said}: ") else f"{voter} → {said}"
