"""The contract of an answer type.

The ledger stores every answer as a tuple of class ids. Rounds and estimates hold one integer for
it, its *code*, which is equal for equal answers and never negative.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from qbc_storage.records import Answer

if TYPE_CHECKING:
    from qbc_plugin.arrays import Floats, Ints

Agreement = Literal["agreed", "majority", "tied"]


class Decisions(NamedTuple):
    """What a model's outputs on n rows come to."""

    codes: Ints  # (n,) NO_CLASS for a row of zeros, on which the model is silent
    ranking: Ints  # (n, up to 5) class ids, the likeliest first
    margin: Floats  # (n,) from 0, for a toss-up, to 1


class AnswerType(Protocol):
    def names_given(self, label: Any) -> list[str]:
        """The class names in what a person or a script gives."""

    def names_in_cell(self, cell: Any) -> list[str]:
        """The class names in a cell of a label column."""

    def label(self, names: Sequence[str]) -> Any:
        """The answer as users see it, on an item and in an export."""

    def remaining(self, class_ids: Sequence[int | None]) -> Answer | None:
        """An old answer in today's classes, where None is a removed one. None if it is void."""

    def merge(self, answers: Sequence[Answer]) -> tuple[Answer, Agreement]:
        """The answer that stands among several, which are given earliest first."""

    def code(self, answer: Answer) -> int: ...

    def answer(self, code: int) -> Answer: ...

    def can_learn(self, codes: Ints) -> bool:
        """Whether a model can be fitted to these answers."""

    def decide(self, outputs: Floats, classes: Ints) -> Decisions:
        """``outputs`` has a column for each id in ``classes``."""

    def support(self, outputs: Floats, classes: Ints, codes: Ints) -> Floats:
        """How far the outputs back each row's answer, from −1 to 1."""
