"""Exactly one class for each item. An answer's code is its class id."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any

from qbc_labeling.answers.base import RANKED, Agreement, AnswerType, Decisions
from qbc_labeling.kinds.cells import as_text

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from qbc_plugin.arrays import Floats, Ints
    from qbc_storage.records import Answer


class OneClass(AnswerType):
    name, measure, several, code_type = "one_class", "accuracy", False, int

    def names_given(self, label: Any) -> list[str]:
        return [str(label)]

    def names_in_cell(self, cell: Any, known: Container[str] = ()) -> list[str]:
        return [";".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)]

    def label(self, names: Sequence[str]) -> str:
        return names[0]

    def flat(self, label: Any) -> str:
        return str(label)

    def gathered(self, labels: Sequence[Any]) -> NDArray[np.str_]:
        import numpy as np

        return np.array([label or "" for label in labels], dtype=str)

    def remaining(self, class_ids: Sequence[int | None]) -> Answer | None:
        return None if class_ids[0] is None else (class_ids[0],)

    def merge(self, answers: Sequence[Answer]) -> tuple[Answer, Agreement]:
        """The commonest, and in a tie the earliest."""
        (answer, most), *others = Counter(answers).most_common()
        return answer, "agreed" if not others else "tied" if others[0][1] == most else "majority"

    def code(self, answer: Answer) -> int:
        return answer[0]

    def answer(self, code: int) -> Answer:
        return (code,)

    def holds(self, codes: Ints, class_id: int) -> NDArray[np.bool_]:
        same: NDArray[np.bool_] = codes == class_id
        return same

    def decide(self, outputs: Floats, classes: Ints) -> Decisions:
        from qbc_plugin.arrays import NO_CLASS
        from qbc_plugin.measures import top_two_margin

        ranking = classes[(-outputs).argsort(axis=1, kind="stable")[:, :RANKED]]
        codes = ranking[:, 0].copy()
        codes[~outputs.any(axis=1)] = NO_CLASS
        return Decisions(codes, ranking, top_two_margin(outputs))

    def support(self, outputs: Floats, classes: Ints, codes: Ints) -> Floats:
        """The label's output less the best other class's."""
        is_label = codes[:, None] == classes
        lead: Floats = outputs[is_label] - (outputs * ~is_label).max(axis=1)
        return lead

    def offer(self, ranking: Sequence[int]) -> tuple[int, ...]:
        return tuple(map(int, ranking))

    def suggested(self, offer: Sequence[int]) -> Answer | None:
        return (offer[0],) if offer else None

    def scores(self, predicted: Ints, truth: Ints) -> tuple[float, float]:
        right = predicted == truth
        recalls = [right[truth == class_id].mean() for class_id in self.classes_in(truth)]
        return float(right.mean()), float(sum(recalls) / len(recalls))
