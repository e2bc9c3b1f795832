"""Classifying the rows of another file."""

from __future__ import annotations

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from qbc_labeling.columns import ADDED, CONFIDENCE, LABEL, SOURCE
from qbc_labeling.intake.column_matching import ColumnMatch, Table, match_columns
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.model.parsing import missing_columns
from qbc_labeling.results.exporting import check_confidence
from qbc_labeling.results.fitted import named_model
from qbc_labeling.view import SessionView
from qbc_storage.files import Row, Source, Written, write_table
from qbc_storage.files.writers import check_output

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_TASK_ROWS, _TASK_BYTES = 8000, 2_000_000
Guess = tuple[str, float]  # a class name, and the confidence in it
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def predict_classes(
    view: SessionView, table: Table, options: ImportOptions, min_confidence: float | None = None
) -> NDArray[np.str_]:
    check_confidence(min_confidence)
    matched, model = _matched(view, table, options), named_model(view)

    def run(matched: ColumnMatch) -> list[str]:
        batches = _classified(model, matched, map)
        least = min_confidence or 0
        names = [name if sure >= least else "" for _, guesses in batches for name, sure in guesses]
        for warning in matched.spelling.warnings():
            warnings.warn(warning, stacklevel=5)
        return names

    return np.array(matched.read_with(run), dtype=str)


def predict_file(
    view: SessionView,
    table: Table,
    target: str | os.PathLike[str],
    options: ImportOptions,
    *,
    min_confidence: float | None = None,
    force: bool = False,
    raw: bool = False,
    bom: bool = False,
    mapper: Mapper = map,
    progress: Callable[[float], None] | None = None,
) -> tuple[Written, list[str]]:
    """Stream a file to ``target`` with the added columns. ``mapper`` must keep the order.

    Returns what was written, and warnings.
    """
    check_confidence(min_confidence)
    check_output(target, force)
    matched = _matched(view, table, options)
    source, model = matched.source, named_model(view)

    def added(name: str, confidence: float) -> Row:
        return [name, "model", confidence] if confidence >= (min_confidence or 0) else [None] * 3

    def run(matched: ColumnMatch) -> tuple[Written, list[str]]:
        kept = [n for n, name in enumerate(source.names) if name not in (LABEL, SOURCE, CONFIDENCE)]
        own = [_SourceField(source, source.names[position]) for position in kept]

        def batches() -> Iterator[list[Row]]:
            for batch, guesses in _classified(model, matched, mapper):
                if len(kept) < len(source.names):
                    batch = [[row[position] for position in kept] for row in batch]
                yield [row + added(*g) for row, g in zip(batch, guesses, strict=True)]
                if progress:
                    progress(source.fraction)

        written = write_table(target, [*own, *ADDED], batches(), force=force, raw=raw, bom=bom)
        written.notices[:0] = [*source.notices, *matched.notices()]
        return written, matched.spelling.warnings()

    return matched.read_with(run)


class _SourceField:
    """Asks the source each time, since a JSON file shows its nulls only as it is read."""

    def __init__(self, source: Source, name: str) -> None:
        self._source, self.name, self.path = source, name, source.paths.get(name, ())

    @property
    def source_type(self) -> str | None:
        return self._source.types.get(self.name)


def _matched(view: SessionView, table: Table, options: ImportOptions) -> ColumnMatch:
    matched = match_columns(view, table, options)
    if matched.missing and matched.source.find_late_columns():
        matched = matched.again()
    if matched.missing:
        raise missing_columns(matched.missing, matched.source.title, ", or use --rename OLD=NEW")
    return matched


def _classified(
    model: Pipeline, matched: ColumnMatch, mapper: Mapper
) -> Iterator[tuple[list[Row], list[Guess]]]:
    waiting: deque[list[Row]] = deque()

    def features() -> Iterator[list[Row]]:
        for batch in _tasks(matched.source):
            waiting.append(batch)
            yield matched.rows(batch, matched.features)

    names = [column.name for column in matched.features]
    for guesses in mapper(partial(guess_rows, model, names), features()):
        yield waiting.popleft(), guesses


def _tasks(source: Source) -> Iterator[list[Row]]:
    """Batches large enough to be worth sending to a worker, and small enough to hold several."""
    task: list[Row] = []
    size = 0
    for batch in source.batches():
        task += batch
        size += len(orjson.dumps(batch))
        if len(task) >= _TASK_ROWS or size >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def guess_rows(model: Pipeline, names: Sequence[str], rows: Sequence[Row]) -> list[Guess]:
    probabilities = model.predict_proba(pd.DataFrame(rows, columns=list(names), dtype=object))
    classes = model.classes_[probabilities.argmax(axis=1)].tolist()
    return list(zip(classes, probabilities.max(axis=1).round(4).tolist(), strict=True))
