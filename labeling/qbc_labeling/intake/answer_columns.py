"""Noticing a column that holds the answer, before a model learns from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qbc_labeling.kinds.cells import stripped
from qbc_labeling.spelling import class_key

_NAME = re.compile(
    r"(?i)(?:.*[\W_])?(?:labels?|target|answer|gold|truth)|class|category|sentiment|outcome|y"
)
_MOST_VALUES, _MOST_NAMELESS_VALUES = 200, 5


@dataclass(frozen=True)
class AnswerWarning:
    """A feature that looks like the answer. A screen gives it the remedy that works there."""

    column: str
    remedy: str = "pass --label-column to import it as labels, or --ignore to leave it out"

    def __str__(self) -> str:
        cause = f"The column {self.column!r} looks like the answer, and the model would learn"
        return f"{cause} from it; {self.remedy}."


def is_answer_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name.strip()))


def looks_like_answer(
    name: str | None,
    cells: Sequence[Any],
    classes: Sequence[str],
    *,
    place: str | None,
    labelled: bool,
) -> bool:
    """``place`` is "first" or "last" at the table's edges. ``labelled``: labels are elsewhere."""
    texts = set(stripped(cells)) - {""}
    if len(texts) > max(_MOST_VALUES, 2 * len(classes)):
        return False
    values, keys = set(map(class_key, texts)), set(map(class_key, classes))
    named = name is not None and is_answer_name(name)
    # 0 and 1, or yes and no, fill many a column by chance.
    common = all(k.isdigit() or len(k) < 2 or k in ("yes", "no", "true", "false") for k in keys)
    if values and values <= keys and (named or place == "last" or not common):
        return True
    if labelled:
        return False
    if named:
        return len(values) <= max(10, len(cells) // 2)
    nameless = name is None and place is not None and not classes
    return nameless and len(values) <= min(_MOST_NAMELESS_VALUES, max(2, len(cells) // 2))
