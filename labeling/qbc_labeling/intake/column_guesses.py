"""A guess at each column of a source, from its first rows and the user's hints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from qbc_labeling.columns import ADDED_PREFIX, Column, LeftOut
from qbc_labeling.intake.answer_columns import is_answer_name
from qbc_labeling.intake.import_options import ImportOptions, as_list
from qbc_labeling.intake.left_out import is_a_tools_own, reason_to_leave_out
from qbc_labeling.kinds import KINDS, infer_column
from qbc_labeling.kinds.base import Hints
from qbc_labeling.kinds.cells import stripped
from qbc_labeling.kinds.number import usual_decimal
from qbc_storage.files import Row, Source
from qbc_storage.files.source import NOMINAL


@dataclass
class Guess:
    column: Column
    notices: list[str]
    chosen_kind: str | None = None
    chosen_role: bool = False


class Guesser:
    def __init__(
        self, source: Source, options: ImportOptions, sample: list[Row], *, whole: bool
    ) -> None:
        self.source, self.options, self.sample, self.whole = source, options, sample, whole
        semicolons = source.understood.get("delimiter") == ";"
        self._usual_decimal = usual_decimal(sample, "," if semicolons else ".")

    def cells(self, name: str) -> list[Any]:
        position = self.source.names.index(name)
        return [row[position] if position < len(row) else None for row in self.sample]

    def guess(
        self, name: str, kind: str | None = None, cells: Sequence[Any] | None = None
    ) -> Guess:
        source = self.source
        cells = self.cells(name) if cells is None else cells
        role = source.roles.get(name)
        kind = kind or source.kinds.get(name) or (role and "text")
        column, notices = infer_column(name, cells, self._hints(name, kind))
        column = replace(
            column, source_type=source.types.get(name), path=source.paths.get(name, ())
        )
        if role:
            return Guess(replace(column, role=role), notices, kind, chosen_role=True)
        if reason := self._reason_to_leave_out(column, cells):
            column = replace(column, role="show" if reason == "id" else "ignore", left_out=reason)
        return Guess(column, notices, kind)

    def revised(self, old: Guess, later_cells: Sequence[Any]) -> Guess:
        """A feature, of the kind that the sample and later cells show together."""
        column = old.column
        later, _ = infer_column(column.name, later_cells, self._hints(column.name, old.chosen_kind))
        fields = ("kind", "decimal", "gaps", "date_format")
        if not column.left_out and all(getattr(later, f) == getattr(column, f) for f in fields):
            return old
        new = self.guess(column.name, old.chosen_kind, [*self.cells(column.name), *later_cells])
        kinds = {KINDS[column.kind], KINDS[new.column.kind]}
        if not column.left_out and len(kinds) == 2 and not any(k.has_notation for k in kinds):
            return old  # category or text is a matter of degree, so the preview's answer stands
        column = replace(new.column, role="feature", left_out=None)
        return replace(old, column=column, notices=new.notices)

    def _hints(self, name: str, kind: str | None) -> Hints:
        source, options = self.source, self.options
        nominal = source.types.get(name, "").startswith((NOMINAL, "dictionary"))
        return Hints(
            kind=kind,
            declared="category" if nominal else None,
            decimal=options.decimal,
            usual_decimal=self._usual_decimal,
            gaps=None if options.gaps is None else as_list(options.gaps),
            date_format=options.date_format,
            folder=options.folder_or(source.folder),
        )

    def _reason_to_leave_out(self, column: Column, cells: Sequence[Any]) -> LeftOut | None:
        unnamed = column.name in self.source.unnamed
        if column.name.startswith(ADDED_PREFIX):
            return "export"
        if is_a_tools_own(column.name, self.source.names):
            return "tool"
        anonymous = unnamed and column.name == self.source.names[0]
        header = self.source.understood.get("header", True)
        reason = reason_to_leave_out(column, cells, anonymous, header)
        if reason == "constant" and not self.whole and is_answer_name(column.name):
            return None  # a file sorted by class: it must get its warning now
        spill = unnamed and sum(map(bool, stripped(cells))) < len(cells) / 10
        return reason or ("spill" if spill else None)
