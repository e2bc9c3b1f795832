"""Any number of tags for each item, none included.

A code has the bit of each tag's id set. There may be a thousand tags, so arrays of codes hold
Python's own integers. A model's output for a tag is above ½ where the tag is predicted.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qbc_labeling.answers.base import RANKED, Agreement, AnswerType, Decisions
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from qbc_plugin.arrays import Floats, Ints
    from qbc_storage.records import Answer

# A cell is split at the first of these that it holds. A # that ends a word, as in C#, is none.
_SEPARATORS = [re.compile(mark) for mark in (";", r"\|", "\n", r",?\s*#(?=\s*\w)", ",")]
_NO_TAGS = {"none", "(none)", "notags", "notag", "set()"}
# A list as Python, NumPy or PostgreSQL prints it.
_PRINTED = re.compile(r"\[([^][]*)\]|\{([^{}]*)\}|\(([^()]*,[^()]*|)\)")
_PRINTED_NAME = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
_END = -1  # in an offer, between the predicted tags and the next likeliest


class TagNames(list[str]):
    """A plain list, but for how it reads in a sentence."""

    def __str__(self) -> str:
        return "; ".join(self) or "no tags"


class Tags(AnswerType):
    name, measure, several, code_type = "tags", "F1", True, object

    def names_given(self, label: Any) -> list[str]:
        if isinstance(label, str | int):
            return [str(label)]
        if not isinstance(label, Iterable) or isinstance(label, Mapping):
            raise QbcError(f"An answer is a list of tags, or [] for none, and not {label!r}.")
        return [*map(str, label)]

    def names_in_cell(self, cell: Any, known: Container[str] = ()) -> list[str]:
        if isinstance(cell, list):
            return [name for part in cell if (name := as_text(part).strip())]
        text = as_text(cell).strip()
        if class_key(text) in known:
            return [text]
        if class_key(text) in _NO_TAGS:
            return []
        if printed := _PRINTED.fullmatch(text):
            found = _PRINTED_NAME.findall("".join(printed.groups("")))
            return self.names_in_cell([*map("".join, found)])
        parts = next((mark.split(text) for mark in _SEPARATORS if mark.search(text)), [text])
        return [part.strip() for part in parts if part.strip()] or [""]

    def label(self, names: Sequence[str]) -> TagNames:
        return TagNames(names)

    def flat(self, label: Any) -> str:
        """A JSON list, where the joined names would read back as other tags."""
        joined = ";".join(label)
        clear = not label or self.names_in_cell(joined) == label
        return joined if clear else json.dumps(label, ensure_ascii=False)

    def gathered(self, labels: Sequence[Any]) -> list[list[str] | None]:
        return [None if label is None else [*label] for label in labels]

    def remaining(self, class_ids: Sequence[int | None]) -> Answer:
        return tuple(sorted({tag for tag in class_ids if tag is not None}))

    def merge(self, answers: Sequence[Answer]) -> tuple[Answer, Agreement]:
        """Tag by tag: what most say, and in a tie what the earliest says."""
        counts = Counter(tag for answer in answers for tag in answer)
        leads = {tag: 2 * count - len(answers) for tag, count in counts.items()}
        kept = tuple(sorted(tag for tag, lead in leads.items() if lead + (tag in answers[0]) > 0))
        if len(set(answers)) == 1:
            return kept, "agreed"
        return kept, "tied" if 0 in leads.values() else "majority"

    def code(self, answer: Answer) -> int:
        return sum(1 << int(tag) for tag in answer)

    def answer(self, code: int) -> Answer:
        tags = []
        while code > 0:
            tags.append(code.bit_length() - 1)
            code ^= 1 << tags[-1]
        return tuple(reversed(tags))

    def holds(self, codes: Ints, class_id: int) -> NDArray[np.bool_]:
        held: NDArray[np.bool_] = (codes > 0) & (codes & (1 << int(class_id)) != 0)
        return held

    def decide(self, outputs: Floats, classes: Ints) -> Decisions:
        """The runners-up differ from the likeliest answer in one doubtful tag each."""
        import numpy as np

        from qbc_plugin.arrays import NO_CLASS

        codes, margins = codes_of(outputs > 0.5, classes), np.abs(2 * outputs - 1)
        bits = self.codes(1 << tag for tag in classes.tolist())
        doubtful = margins.argsort(axis=1)[:, : RANKED - 1]
        ranking = np.column_stack([codes, codes[:, None] ^ bits[doubtful]])
        codes[~outputs.any(axis=1)] = NO_CLASS
        return Decisions(codes, ranking, margins.min(axis=1))

    def support(self, outputs: Floats, classes: Ints, codes: Ints) -> Floats:
        """That of the tag on which the outputs go most against the answer."""
        backing: Floats = (2 * outputs - 1) * (2 * present_in(codes, classes) - 1)
        least: Floats = backing.min(axis=1)
        return least

    def offer(self, ranking: Sequence[int]) -> tuple[int, ...]:
        first, *others = ranking
        more = (tag for code in others for tag in self.answer(code & ~first))
        return (*self.answer(first), _END, *more)

    def suggested(self, offer: Sequence[int]) -> Answer | None:
        return tuple(offer[: offer.index(_END)]) if _END in offer else None

    def scores(self, predicted: Ints, truth: Ints) -> tuple[float, float]:
        """Micro F1, and macro F1 over the tags that occur."""
        import numpy as np

        tags = np.array(self.classes_in(np.append(predicted, truth)), int)
        said, there = present_in(predicted, tags), present_in(truth, tags)
        if not there.any():
            return (float(not said.any()),) * 2
        twice_right, both = 2 * (said & there).sum(axis=0), said.sum(axis=0) + there.sum(axis=0)
        by_tag = (twice_right / both)[there.any(axis=0)]
        return float(twice_right.sum() / both.sum()), float(by_tag.mean())


def codes_of(present: NDArray[np.bool_], tags: Ints) -> Ints:
    """Shape (..., len(tags)) to (...)."""
    import numpy as np

    bits = np.zeros((*present.shape[:-1], tags.max(initial=0) + 1), bool)
    bits[..., tags] = present
    packed = np.packbits(bits, axis=-1, bitorder="little")
    rows = packed.view(f"S{packed.shape[-1]}").ravel().tolist()
    codes: Ints = np.array([int.from_bytes(row, "little") for row in rows], object)
    return codes.reshape(present.shape[:-1])


def present_in(codes: Ints, tags: Ints) -> NDArray[np.bool_]:
    """Shape (...) to (..., len(tags)). NO_CLASS holds no tag."""
    import numpy as np

    values = [max(code, 0) for code in codes.ravel().tolist()]
    width = max(max(values, default=0).bit_length(), int(tags.max(initial=0))) // 8 + 1
    packed = np.frombuffer(b"".join(code.to_bytes(width, "little") for code in values), np.uint8)
    bits = np.unpackbits(packed.reshape(*codes.shape, width), axis=-1, bitorder="little")
    return bits[..., tags].astype(bool)
