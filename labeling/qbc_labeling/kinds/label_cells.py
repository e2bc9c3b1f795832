"""Label cells that hold a labeling tool's records, not just a class."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson

from qbc_labeling.kinds.cells import as_text
from qbc_plugin.errors import QbcError

# Where Label Studio, doccano, Argilla and the like keep the class, or the way down to it.
_KEYS = ("choices", "taxonomy", "result", "value", "label", "labels", "class", "rating", "name")
_WITHOUT_COMMAS = re.compile(r"""\[(['"])[^'"]*\1\s+['"]""")  # NumPy's; Python would join the names


def label_parts(column: str, names: Sequence[str]) -> list[str]:
    """Where a JSON file's nested labels are: Label Studio writes "a" or {"choices": ["a", "b"]}."""
    return [name for key in _KEYS if (name := f"{column}.{key}") in names]


def unwrapped(cell: Any, several: bool = False) -> Any:
    """The class in a cell, or ``several``. Of several annotations, the commonest counts."""
    starts = ('["', "['", "[{", "[]", '{"', "{'")
    if isinstance(cell, str) and cell.startswith(starts) and not _WITHOUT_COMMAS.match(cell):
        for parse in (orjson.loads, ast.literal_eval):  # pandas writes lists as Python does
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _classes(parse(cell), several)
    return _classes(cell, several)


def _classes(part: Any, several: bool) -> Any:
    if isinstance(part, dict):
        if part.get("was_cancelled") or not part:
            return None
        if (key := next((key for key in _KEYS if key in part), None)) is None or "start" in part:
            raise QbcError(
                f"The label column holds records with no class for the whole item, such as "
                f"{as_text(part)[:60]}; name another with --label-column."
            )
        if key == "result" and isinstance(part[key], list):  # beside the class: comments, spans
            chosen = [r for r in part[key] if isinstance(r, dict) and r.get("type") == "choices"]
            return _classes(chosen or part[key], several)
        return _classes(part[key], several)
    if isinstance(part, list) and any(isinstance(entry, dict) for entry in part):
        answers = [_classes(entry, several) for entry in part]
        answers = [answer for answer in answers if as_text(answer) or (several and answer == [])]
        if several and not any(isinstance(entry, dict) and "result" in entry for entry in part):
            return [tag for each in answers for tag in (each if isinstance(each, list) else [each])]
        counts = Counter(map(as_text, answers))
        return max(answers, key=lambda answer: counts[as_text(answer)], default=None)
    return part
