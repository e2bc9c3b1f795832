"""Each row's label cell: from one column, or for tags from several."""

from collections import Counter
from collections.abc import Container, Sequence
from operator import itemgetter
from typing import Any

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import LABEL, SOURCE, TAG_PREFIX
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.label_cells import label_parts, unwrapped
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.phrases import counted

MADE = ("model", "duplicate")  # the sources of an export's labels that nobody gave
SEVERAL_COLUMNS = "Several label columns are tags, which need --multi-label; or name one column."
# As people and spreadsheets in several languages write them.
NO = {"0", "no", "n", "false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "ложь"}
_YES = {"1", "yes", "y", "x", "✓", "true", "wahr", "vrai", "verdadero", "vero", "waar", "истина"}
_ANNOTATIONS = ("annotations", "completions", "predictions")  # where an empty list is no answer
_NOTICES = {
    "made": f"Took no label from {{}} whose {SOURCE} is model or duplicate; to keep one that you "
    f"checked or corrected, clear its {SOURCE}.",
    "untouched": "Took no label from {} that qbc filled in and nobody changed; to keep one that "
    f"you have checked, clear its {SOURCE}.",
    "blank": "Blank labels, on {}, count as unlabelled; if they mean no tags, pass "
    "--blank-is-no-tags.",
}
_WARNINGS = {
    "half filled": "On {}, some tags are 0 and others blank; the blank ones count as absent too.",
    "at odds": f"On {{}}, {LABEL} and the tags' columns differ, and {LABEL} counts; to take the "
    f"columns, pass --label-column '{TAG_PREFIX}*'.",
}


class LabelColumns:
    """``seen`` counts the rows that deserve a word."""

    def __init__(self, answers: AnswerType, *, blank_is_no_tags: bool = False) -> None:
        if blank_is_no_tags and not answers.several:
            raise QbcError("--blank-is-no-tags is for items with tags; add --multi-label.")
        self.answers, self._blank_is_no_tags = answers, blank_is_no_tags
        self.seen = Counter[str]()
        self.tags: list[str] = []  # those that have a column of 0 and 1
        self._ticked: set[bool] = set()  # whether rows had marks, or names

    def cells(
        self, batch: list[Row], names: list[str], columns: Sequence[str], known: Container[str]
    ) -> list[Any]:
        """What an export predicted or copied is no label. ``known`` holds the classes' keys."""
        first = columns[0]
        own_column = self.answers.several and class_key(first) in known
        spread = len(columns) > 1 or first.startswith(TAG_PREFIX) or own_column
        cells = (self._spread if spread else _joined)(batch, names, columns)
        if verdict := verdict_column(first, names):
            verdicts = (as_text(row[names.index(verdict)]) for row in batch)
            cells = [c if v == "accept" else None for v, c in zip(verdicts, cells, strict=True)]
        if columns[0] == LABEL and self.answers.several:
            self._compare_with_ticks(batch, names, known)
        if columns[0].startswith((LABEL, TAG_PREFIX)) and SOURCE in names:
            origins = [class_key(as_text(row[names.index(SOURCE)])) for row in batch]
            self.seen["made"] += sum(origin in MADE for origin in origins)
            # A blank label that has a source is the answer "no tags".
            return [
                None if origin in MADE else [] if origin and is_blank(cell) else cell
                for origin, cell in zip(origins, cells, strict=True)
            ]
        if self._blank_is_no_tags:
            return [[] if is_blank(cell) else cell for cell in cells]
        self.seen["blank"] += sum(map(is_blank, cells)) if self.answers.several else 0
        return cells

    def notices(self) -> list[str]:
        return self._said(_NOTICES)

    def warnings(self) -> list[str]:
        return self._said(_WARNINGS)

    def _said(self, texts: dict[str, str]) -> list[str]:
        return [texts[k].format(counted(self.seen[k], "row")) for k in texts if self.seen[k]]

    def _spread(self, batch: list[Row], names: list[str], columns: Sequence[str]) -> list[Any]:
        if not self.answers.several:
            raise QbcError(SEVERAL_COLUMNS)
        places = [*map(names.index, columns)]
        rows = [[row[place] for place in places] for row in batch]
        self.seen["half filled"] += sum({"", "0"} <= {*map(as_text, row)} for row in rows)
        for row in rows:
            self._ticked |= {_is_mark(cell) for cell in row if not is_blank(cell)}
            if len(self._ticked) > 1:
                raise _not_marks(columns, row)
        self.tags = [name.removeprefix(TAG_PREFIX) for name in columns] * (True in self._ticked)
        return [tags_across(columns, row) for row in rows]

    def _compare_with_ticks(
        self, batch: list[Row], names: list[str], known: Container[str]
    ) -> None:
        """An export may hold the tags in both forms, and people edit either."""
        places = {name: n for n, name in enumerate(names) if name.startswith(TAG_PREFIX)}
        for row in batch if places else ():
            ticked = tags_across([*places], [row[n] for n in places.values()]) or []
            joined = self.answers.names_in_cell(unwrapped(row[names.index(LABEL)]), known)
            self.seen["at odds"] += {*map(class_key, ticked)} != {*map(class_key, joined)} - {""}


def tags_across(columns: Sequence[str], cells: Sequence[Any]) -> list[str] | None:
    """From cells that each hold a mark for their column's tag, or a tag's name. None if blank."""
    filled = {name: cell for name, cell in zip(columns, cells, strict=True) if not is_blank(cell)}
    tags = [
        name.removeprefix(TAG_PREFIX) if _is_mark(cell) else as_text(cell)
        for name, cell in filled.items()
        if class_key(as_text(cell)) not in NO
    ]
    return tags if filled else None


def verdict_column(column: str, names: Sequence[str]) -> str | None:
    """Prodigy keeps the choices in "accept", and whether they count in "answer"."""
    return "answer" if column == "accept" and "answer" in names else None


def _is_mark(cell: Any) -> bool:
    return (key := class_key(as_text(cell))) in NO or key in _YES


def _not_marks(columns: Sequence[str], row: Row) -> QbcError:
    odd = [pair for pair in zip(columns, row, strict=True) if not is_blank(pair[1])]
    column, cell = next((pair for pair in odd if not _is_mark(pair[1])), odd[0])
    return QbcError(
        f"The column {column!r} holds {as_text(cell)[:30]!r}, but the label columns must hold "
        "only 0 and 1, or only names of tags; mend it, or name others with --label-column."
    )


def is_blank(cell: Any) -> bool:
    return cell != [] and not as_text(cell).strip()


def _joined(batch: list[Row], names: list[str], columns: Sequence[str]) -> list[Any]:
    cells = [*map(itemgetter(names.index(columns[0])), batch)]
    if columns[0] in _ANNOTATIONS:
        cells = [None if cell in ([], "[]") else cell for cell in cells]
    for part in label_parts(columns[0], names):
        nested = map(itemgetter(names.index(part)), batch)
        cells = [other if is_blank(c) else c for c, other in zip(cells, nested, strict=True)]
    return cells
