"""What a full pass over a file shows that its first rows did not."""

from typing import Any

from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.kinds.cells import as_text, stripped
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row, Source, limits
from qbc_storage.files.chunks import Chunk
from qbc_storage.phrases import counted, short_list

_KEPT_CELLS = 200
_SPREAD_ROWS = 1000


class LaterRows:
    """Files are often sorted, so a column can be constant, or numbers, only at the start."""

    def __init__(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._rows = 0
        self._spread: list[Row] = []
        self._stride = 1
        self._id_position = plan.position_of("id")
        self._ids: set[str] = set()
        # For each column that has looked constant: its usual cell, and some that differ.
        self.watched: dict[int, tuple[Any, list[Any]]] = {
            position: (plan.sample_cells(column.name)[0], [])
            for position, column in enumerate(plan.columns)
            if plan.may_vary(column)
        }

    def see(self, chunk: Chunk) -> None:
        check_limits(self._plan.source, chunk, self._rows)
        self._spread += chunk.every(self._stride, -self._rows % self._stride)
        self._rows += len(chunk)
        while len(self._spread) > _SPREAD_ROWS:
            self._spread, self._stride = self._spread[::2], self._stride * 2
        for position, (usual, others) in self.watched.items():
            if len(others) < _KEPT_CELLS:
                others += [cell for cell in chunk.column(position) if cell != usual]
        if self._id_position is not None:
            self._ids.update(stripped(chunk.column(self._id_position)))

    def revise_plan(self) -> list[str]:
        """Change the columns that were misjudged, and say so."""
        plan, changed = self._plan, []
        if plan.whole:
            return []
        for position, column in enumerate(plan.columns):
            cells = [row[position] for row in self._spread]
            others = self.watched.get(position, (None, []))[1]
            if any(as_text(cell).strip() for cell in others) or (
                others and column.left_out != "empty"
            ):
                cells += others[:_KEPT_CELLS]
            elif column.role != "feature":
                continue
            new = plan.reconsider(column.name, cells)
            if (new.role, new.kind) != (column.role, column.kind):
                changed.append(f"{new.name!r} ({new.kind})")
        notice = f"Later rows differ from the first ones, so the model reads {short_list(changed)}."
        return [notice] if changed else []

    def warnings(self) -> list[str]:
        lacking = self._rows - len(self._ids - {""})
        if self._id_position is None or not lacking:
            return []
        return [
            f"In {counted(lacking, 'row')} the id {self._plan.source.names[self._id_position]!r} "
            "is blank or repeats an earlier one; `qbc add` will match those by their content."
        ]


def check_limits(source: Source, chunk: Chunk, earlier_rows: int) -> None:
    source.check_rows(max(source.length or 0, earlier_rows + len(chunk)))
    if max(map(len, chunk.encoded)) <= limits.CELL_CHARACTERS:
        return
    for number, row in enumerate(chunk.rows, earlier_rows + 1):
        if any(len(as_text(cell)) > limits.CELL_CHARACTERS for cell in row):
            raise QbcError(
                f"Row {number:,} of {source.title} has a cell of over "
                f"{limits.CELL_CHARACTERS:,} characters, which is the limit; shorten it."
            )
