"""Classes as label columns spell them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from qbc_labeling.intake.label_columns import LabelColumns
from qbc_labeling.kinds.cells import NOT_AVAILABLE, as_text
from qbc_labeling.kinds.label_cells import unwrapped
from qbc_labeling.ledger.classes import KEYS, MAX_CLASSES
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.phrases import counted, short_list

Names = tuple[str, ...]  # the classes of one answer
_NO_LABEL = {"", "?", *NOT_AVAILABLE}
_MAYBE_NO_LABEL = {
    "na",
    "n/a",
    "nan",
    "null",
    "<na>",
    "-1",
    "-100",
    "-999",
    "unlabelled",
    "unlabeled",
}
_JOINED = {
    "one_class": "Labels such as {} look like several tags, but an item has one class, so each "
    "combination became a class of its own; for tags, start anew with --multi-label.",
    "tags": "Tags such as {} hold a second separator, and were kept whole. If they are one tag "
    "each, declare them with --classes-file; if not, join all tags with the same mark.",
}


class ClassFinder:
    """Maps the cells of a label column to class names, adding classes as they turn up."""

    def __init__(
        self,
        known: Iterable[str],
        columns: LabelColumns,
        gaps: Iterable[str] = (),
        first: Iterable[str] = (),
    ) -> None:
        self._first = set(map(class_key, first))
        self.columns, self._answer_type = columns, columns.answers
        self._names = {class_key(name): name for name in known}
        self._known, self._declared = len(self._names), set(self._names)
        self._gaps = _NO_LABEL | set(map(class_key, gaps))
        self._seen: dict[str, str | None] = {}
        self._uses = Counter[str]()
        self._by_text: dict[str, Names | None] = {}
        self._respelled: dict[str, str] = {}

    @property
    def found(self) -> list[str]:
        """The classes that were not known, in natural order, after any that go ``first``.

        Where tags outnumber the keys, the commonest come early enough to get one.
        """
        new = sorted(list(self._names.values())[self._known :], key=natural_order)
        keyed = {*sorted(new, key=lambda name: -self._uses[name])[: len(KEYS)]}
        return sorted(new, key=lambda name: (class_key(name) not in self._first, name not in keyed))

    def names_in(
        self, batch: list[Row], names: list[str], columns: Sequence[str]
    ) -> list[Names | None]:
        """Each row's classes."""
        if not columns:
            return [None] * len(batch)
        found = [*map(self.names_of, self.columns.cells(batch, names, columns, self._declared))]
        for tag in self.columns.tags:  # one that no row has is a tag all the same
            self.names_of([tag])
        self._uses.update(
            name for row in found if row and self._answer_type.several for name in row
        )
        return found

    def names_of(self, cell: Any) -> Names | None:
        if type(cell) is not str:
            return self._read(cell)
        if cell not in self._by_text:
            self._by_text[cell] = self._read(cell)
        return self._by_text[cell]

    def _read(self, cell: Any) -> Names | None:
        if class_key(as_text(cell)) not in self._names:
            cell = unwrapped(cell, self._answer_type.several)
        texts = self._answer_type.names_in_cell(cell, self._declared)
        for text in texts:
            if text not in self._seen:
                self._seen[text] = self._resolve(text)
        names = tuple(name for text in texts if (name := self._seen[text]) is not None)
        return tuple(sorted({*names})) if len(names) == len(texts) else None

    def _resolve(self, text: str) -> str | None:
        key = class_key(text)
        if key in self._gaps and key not in self._names:
            return None
        tidy = key if re.fullmatch(r"-?\d+", key) else " ".join(text.split())
        name = self._names.setdefault(key, tidy)
        if len(self._names) > MAX_CLASSES:
            raise QbcError(
                f"The label column has over {MAX_CLASSES:,} different values, the limit on "
                "classes; check that --label-column names the right column."
            )
        if name != text:
            self._respelled[text] = name
        return name

    def notices(self) -> list[str]:
        notices = []
        if self._respelled:
            pairs = [f"{text!r} as {name!r}" for text, name in self._respelled.items()]
            notices.append(f"Spellings of one class were joined: read {short_list(pairs)}.")
        if unlabelled := [repr(t) for t, name in self._seen.items() if t.strip() and not name]:
            notices.append(f"Rows labelled {short_list(unlabelled)} count as unlabelled.")
        return notices + self.columns.notices()

    def warnings(self) -> list[str]:
        warnings = self.columns.warnings()
        if tags := [repr(name) for name in self.found if self._looks_like_tags(name)]:
            warnings.append(_JOINED[self._answer_type.name].format(short_list(tags)))
        if self._answer_type.several and {*self.found} == {"0", "1"}:
            warnings.append(
                "The tags are named 0 and 1. If the column says whether a row has one tag, give "
                "the column's name in --classes too."
            )
        if gaps := [name for name in self.found if name.lower() in _MAYBE_NO_LABEL]:
            warnings.append(
                f"The label {gaps[0]!r} became a class; if it means no label, pass --gap {gaps[0]}."
            )
        if self._known and self.found:
            warnings.append(
                f"The labels add {counted(len(self.found), 'class')} to those declared: "
                f"{short_list(map(repr, self.found))}."
            )
        return warnings

    def _looks_like_tags(self, name: str) -> bool:
        if self._answer_type.several:
            return len(self._answer_type.names_in_cell(name)) > 1
        parts = [class_key(part) for part in re.split(r"[,/+&]", name)]
        known = len(parts) > 1 and any(part in self._names for part in parts)
        return known or bool(re.search(r"\S\s*[;|]\s*\S|\w#\w|^\[.*,.*\]$", name))


def natural_order(name: str) -> list[tuple[int, str]]:
    return [(len(p) if p.isdigit() else 0, p) for p in re.split(r"(\d+)", name.casefold())]
