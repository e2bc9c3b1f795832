"""Each row's label cell: from one column, or from a column of 0 and 1 for each tag."""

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
SEVERAL_COLUMNS = "Columns of 0 and 1 are tags, which need --multi-label; or name one column."
# As people and spreadsheets in several languages write them.
NO = {"0", "no", "n", "false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "ложь"}
_YES = {"1", "yes", "y", "x", "✓", "true", "wahr", "vrai", "verdadero", "vero", "waar", "истина"}
_NOTICES = {
    "made": f"Took no label from {{}} whose {SOURCE} is model or duplicate; to keep one that you "
    f"checked or corrected, clear its {SOURCE}.",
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

    def cells(
        self, batch: list[Row], names: list[str], columns: Sequence[str], known: Container[str]
    ) -> list[Any]:
        """What an export predicted or copied is no label. ``known`` holds the classes' keys."""
        read = self._ticked if tags_with_columns(columns) else _joined
        cells = read(batch, names, columns)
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

    def _ticked(self, batch: list[Row], names: list[str], columns: Sequence[str]) -> list[Any]:
        if not self.answers.several:
            raise QbcError(SEVERAL_COLUMNS)
        places = [*map(names.index, columns)]
        rows = [[row[place] for place in places] for row in batch]
        self.seen["half filled"] += sum({"", "0"} <= {*map(as_text, row)} for row in rows)
        return [tags_ticked(columns, row) for row in rows]

    def _compare_with_ticks(
        self, batch: list[Row], names: list[str], known: Container[str]
    ) -> None:
        """An export may hold the tags in both forms, and people edit either."""
        places = {name: n for n, name in enumerate(names) if name.startswith(TAG_PREFIX)}
        for row in batch if places else ():
            ticked = tags_ticked([*places], [row[n] for n in places.values()]) or []
            joined = self.answers.names_in_cell(unwrapped(row[names.index(LABEL)]), known)
            self.seen["at odds"] += {*map(class_key, ticked)} != {*map(class_key, joined)} - {""}


def tags_with_columns(columns: Sequence[str]) -> list[str]:
    """The tags of these label columns. Empty for one column that holds the labels' names."""
    ticked = len(columns) > 1 or any(name.startswith(TAG_PREFIX) for name in columns)
    return [name.removeprefix(TAG_PREFIX) for name in columns] if ticked else []


def tags_ticked(columns: Sequence[str], cells: Sequence[Any]) -> list[str] | None:
    """From a cell for each tag. None if all are blank."""
    marks = dict(zip(columns, (class_key(as_text(cell)) for cell in cells), strict=True))
    for column, mark in marks.items():
        if mark and mark not in NO and mark not in _YES:
            raise QbcError(
                f"The column {column!r} holds {mark[:30]!r}, but a tag's column holds 0 or 1; mend "
                "it, or name other columns with --label-column."
            )
    ticked = [column.removeprefix(TAG_PREFIX) for column, mark in marks.items() if mark in _YES]
    return ticked if any(marks.values()) else None


def is_blank(cell: Any) -> bool:
    return cell != [] and not as_text(cell).strip()


def _joined(batch: list[Row], names: list[str], columns: Sequence[str]) -> list[Any]:
    cells = [*map(itemgetter(names.index(columns[0])), batch)]
    for part in label_parts(columns[0], names):
        nested = map(itemgetter(names.index(part)), batch)
        cells = [other if is_blank(c) else c for c, other in zip(cells, nested, strict=True)]
    return cells
