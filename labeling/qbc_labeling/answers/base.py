"""The contract of an answer type.

The ledger stores every answer as a tuple of class ids. Rounds and estimates hold one integer for
it, its *code*, which is equal for equal answers and never negative.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from qbc_plugin.arrays import Floats, Ints
    from qbc_storage.records import Answer

Agreement = Literal["agreed", "majority", "tied"]
RANKED = 5


class Decisions(NamedTuple):
    """What a model's outputs on n rows come to."""

    codes: Ints  # (n,) NO_CLASS for a row of zeros, on which the model is silent
    ranking: Ints  # (n, up to RANKED) the codes of the likeliest answers, in order
    margin: Floats  # (n,) from 0, for a toss-up, to 1


class AnswerType(Protocol):
    name: str
    measure: str  # of the headline figure
    several: bool  # an answer says yes or no to each class that there was when it was given
    code_type: type  # of an array of codes

    def names_given(self, label: Any) -> list[str]:
        """The class names in what a person or a script gives."""

    def names_in_cell(self, cell: Any, known: Container[str] = ()) -> list[str]:
        """The class names in a cell of a label column. ``known`` holds keys of whole names."""

    def label(self, names: Sequence[str]) -> Any:
        """The answer as users see it, on an item and in an export."""

    def flat(self, label: Any) -> str:
        """A label for a format that holds no lists."""

    def gathered(self, labels: Sequence[Any]) -> Any:
        """What ``predict`` returns for these labels, among which None is no prediction."""

    def remaining(self, class_ids: Sequence[int | None]) -> Answer | None:
        """An old answer in today's classes, where None is a removed one. None if it is void."""

    def merge(self, answers: Sequence[Answer]) -> tuple[Answer, Agreement]:
        """The answer that stands among several, which are given earliest first."""

    def code(self, answer: Answer) -> int: ...

    def answer(self, code: int) -> Answer: ...

    def codes(self, codes: Iterable[int]) -> Ints:
        import numpy as np

        return np.fromiter(codes, self.code_type)

    def holds(self, codes: Ints, class_id: int) -> NDArray[np.bool_]:
        """Which of these answers hold the class. NO_CLASS holds none."""

    def classes_in(self, codes: Ints) -> list[int]:
        """The classes that any of these answers holds, in rising order."""
        answers = (self.answer(code) for code in set(codes.ravel().tolist()) if code >= 0)
        return sorted(set[int]().union(*answers))

    def can_learn(self, codes: Ints) -> bool:
        """Whether a model can be fitted to these answers."""
        return bool((codes != codes[:1]).any())

    def decide(self, outputs: Floats, classes: Ints) -> Decisions:
        """``outputs`` has a column for each id in ``classes``."""

    def support(self, outputs: Floats, classes: Ints, codes: Ints) -> Floats:
        """How far the outputs back each row's answer, from −1 to 1."""

    def offer(self, ranking: Sequence[int]) -> tuple[int, ...]:
        """A ranking of codes as the queue keeps it: class ids, the likeliest first."""

    def suggested(self, offer: Sequence[int]) -> Answer | None:
        """The likeliest answer of an `offer`."""

    def scores(self, predicted: Ints, truth: Ints) -> tuple[float, float]:
        """The ``measure``, and the same with every class counting alike."""
