"""Rows whose files are missing, damaged or too large."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_text
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row, Source
from qbc_storage.phrases import counted
from qbc_storage.records import Event

_LISTED = 10
_ROWS_AT_ONCE = 100


class UnreadableRows:
    """A folder's are left out, as if the files were not there. A table's are kept and set aside."""

    def __init__(self, source: Source, columns: Sequence[Column]) -> None:
        self._source, self._columns = source, columns
        self._faults: list[str] = []
        self._seen = 0
        if _naming_files(columns):  # or a progress bar would stand still for minutes
            source.most_batch_rows = _ROWS_AT_ONCE

    def batches(
        self, as_stored: Callable[[list[Row]], Sequence[Row]] = lambda batch: batch
    ) -> Iterator[tuple[list[Row], dict[int, str]]]:
        """Each with the faults that stay in it. ``as_stored`` gives rows in the columns' order."""
        for batch in self._source.batches():
            checked = as_stored(batch) if _naming_files(self._columns) else []
            faults = faults_in(checked, self._columns)
            self._faults += faults.values()
            self._seen += len(batch)
            if not self._source.rows_are_files:
                yield batch, faults
            elif readable := [row for n, row in enumerate(batch) if n not in faults]:
                yield readable, {}

    def refuse_if_all(self) -> None:
        if len(self._faults) == self._seen > 0:
            hint = (
                "" if self._source.rows_are_files else ", or give their folder with --image-folder"
            )
            raise QbcError(
                f"No image of {self._source.title} can be read ({self._faults[0]}); check the "
                f"files{hint}."
            )

    def warnings(self) -> list[str]:
        kept = "among the skipped rows"
        how = "which `qbc add` takes once mended" if self._source.rows_are_files else kept
        return fault_warnings(self._faults, f"Set aside {{}}, {how}")


def _naming_files(columns: Sequence[Column]) -> list[tuple[int, Column]]:
    features = [(n, c) for n, c in enumerate(columns) if c.role == "feature"]
    return [(n, column) for n, column in features if KINDS[column.kind].names_files]


def faults_in(rows: Sequence[Row], columns: Sequence[Column]) -> dict[int, str]:
    """By place among the ``rows``: the file, and what is wrong with it."""
    if not (checked := _naming_files(columns)):
        return {}

    def fault_of(row: Row) -> str | None:
        for place, column in checked:
            if fault := KINDS[column.kind].fault(row[place], column):
                return f"{as_text(row[place])[-200:]!r} {fault}"
        return None

    # Decoding gives up the interpreter lock. More threads could fill the memory with large images.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as readers:
        return {n: fault for n, fault in enumerate(readers.map(fault_of, rows)) if fault}


def setting_aside(row: int, fault: str) -> list[Event]:
    """A skip that no person made, which is how an export knows to predict nothing for the row."""
    return [Event("note", item_id=row, detail=f"{fault}."), Event("skip", item_id=row)]


def fault_warnings(faults: Sequence[str], outcome: str) -> list[str]:
    """``outcome`` has a place for their number."""
    if not faults:
        return []
    said = outcome.format(counted(len(faults), "unreadable image"))
    more = f"; and {len(faults) - _LISTED:,} more" * (len(faults) > _LISTED)
    return [f"{said}: {'; '.join(faults[:_LISTED])}{more}."]
