"""What a full pass over a file shows that its first rows did not."""

from collections.abc import Sequence
from typing import Any

from qbc_labeling.intake.label_traces import tells_apart
from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.kinds.cells import as_text, stripped
from qbc_storage.files import Row, Source, limits
from qbc_storage.phrases import counted, short_list

_KEPT_CELLS = 200
_SPREAD_ROWS = 1000


class _Spread:
    """Up to so many rows, evenly from all that were offered."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.seen, self._stride = 0, 1

    def see(self, rows: list[Row]) -> None:
        self.rows += rows[-self.seen % self._stride :: self._stride]
        self.seen += len(rows)
        while len(self.rows) > _SPREAD_ROWS:
            self.rows, self._stride = self.rows[::2], self._stride * 2


class LaterRows:
    """Files are often sorted, so a column can be constant, or numbers, only at the start."""

    def __init__(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._all, self._labelled, self._others = _Spread(), _Spread(), _Spread()
        self._id_position = plan.position_of("id")
        self._ids: set[str] = set()
        # For each column that has looked constant: its usual cell, and some that differ.
        self.watched: dict[int, tuple[Any, list[Any]]] = {
            position: (plan.sample_cells(column.name)[0], [])
            for position, column in enumerate(plan.columns)
            if plan.may_vary(column)
        }

    def see(self, batch: list[Row], labels: Sequence[object]) -> None:
        """``labels`` has each row's label or None, or is empty where the file has none."""
        self._all.see(batch)
        self._labelled.see([batch[n] for n, label in enumerate(labels) if label is not None])
        self._others.see([batch[n] for n, label in enumerate(labels) if label is None])
        for position, (usual, others) in self.watched.items():
            if len(others) < _KEPT_CELLS:
                others += [row[position] for row in batch if row[position] != usual]
        if self._id_position is not None:
            self._ids.update(stripped(row[self._id_position] for row in batch))

    def revise_plan(self) -> list[str]:
        """Change the columns that were misjudged, and say so."""
        plan, changed = self._plan, []
        if plan.whole:
            return []
        for position, column in enumerate(plan.columns):
            cells = [row[position] for row in self._all.rows]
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

    def leave_out_bookkeeping(self) -> bool:
        return self._plan.leave_out_bookkeeping(self._labelled.rows, self._others.rows)

    def warnings(self) -> list[str]:
        found, sides = [], (self._labelled.rows, self._others.rows)
        if telling := [
            repr(column.name)
            for n, column in enumerate(self._plan.columns)
            if column.role == "feature"
            and tells_apart(column, *([row[n] for row in side] for side in sides))
        ]:
            found.append(
                f"The labelled rows can be told from the others by {short_list(telling)} alone, so "
                "what the model learns from them may not hold for the rest; leave out a column "
                "that labeling filled in (`qbc columns SESSION --ignore NAME`), or label some of "
                "the other rows."
            )
        if self._id_position is not None and (lacking := self._all.seen - len(self._ids - {""})):
            found.append(
                f"In {counted(lacking, 'row')} the id "
                f"{self._plan.source.names[self._id_position]!r} is blank or repeats an earlier "
                "one; `qbc add` will match those by their content."
            )
        return found


def check_limits(source: Source, batch: list[Row], texts: list[str], earlier_rows: int) -> None:
    """``texts`` are the rows as JSON, whose lengths clear most batches."""
    limits.ROWS.check(source.title, max(source.length or 0, earlier_rows + len(batch)))
    if max(map(len, texts)) > limits.CELL.most:
        for number, row in enumerate(batch, earlier_rows + 1):
            limits.CELL.check(f"Row {number:,} of {source.title}", max(map(len, map(as_text, row))))
