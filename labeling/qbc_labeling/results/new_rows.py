"""Classifying the rows of another file."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
import pandas as pd

from qbc_labeling.columns import ADDED, EXPLAINING, TAG_PREFIX, Column
from qbc_labeling.intake.column_matching import ColumnMatch, Table, match_columns
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.respelling import Respeller
from qbc_labeling.intake.unreadable import fault_warnings, faults_in
from qbc_labeling.kinds import KINDS
from qbc_labeling.model.parsing import missing_columns
from qbc_labeling.model.vote_table import absence_warnings, columns_read
from qbc_labeling.results.exporting import (
    check_confidence,
    check_tag_columns,
    label_cell,
    tag_column,
)
from qbc_labeling.results.fitted import named_model
from qbc_labeling.view import SessionView
from qbc_storage.files import Row, Source, Written, write_table
from qbc_storage.files.source import Part
from qbc_storage.files.writers import check_output, preparer

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_TASK_ROWS, _TASK_BYTES = 8000, 2_000_000
_SAMPLE_ROWS = 1000
Finish = Callable[[list[Row], list[Row]], Any]  # takes rows, and the cells to add to each
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def predict_classes(
    view: SessionView, table: Table, options: ImportOptions, min_confidence: float | None = None
) -> Any:
    check_confidence(min_confidence)
    matched, model = _matched(view, table, options), named_model(view)

    def run(matched: ColumnMatch) -> list[Any]:
        batches = _classified(model, matched, min_confidence, lambda _, added: added, map)
        names = [name for added in batches for name, *_ in added]
        for warning in _warnings(matched, model):
            warnings.warn(warning, stacklevel=5)
        return names

    return view.classes().answer_type.gathered(matched.read_with(run))


def predict_file(
    view: SessionView,
    table: Table,
    target: str | os.PathLike[str],
    options: ImportOptions,
    *,
    min_confidence: float | None = None,
    tag_columns: bool = False,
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
    classes = view.classes()
    check_tag_columns(tag_columns, classes.answer_type)
    tags = [tag.name for tag in classes.active] if tag_columns else []
    prepare = preparer(check_output(target, force), raw)
    matched = _matched(view, table, options)
    source, model = matched.source, named_model(view)
    as_cell = label_cell(classes.answer_type, target)

    def marks(label: Any) -> Row:
        return [None if label is None else int(tag in label) for tag in tags]

    def run(matched: ColumnMatch) -> tuple[Written, list[str]]:
        replaced = {column.name for column in (*ADDED, *EXPLAINING)}
        replaced |= {name for name in source.names if name.startswith(TAG_PREFIX)}
        kept = [n for n, name in enumerate(source.names) if name not in replaced]
        own = [_SourceField(source, source.names[position]) for position in kept]
        whole = len(kept) == len(source.names)

        def finish(rows: list[Row], added: list[Row]) -> Any:
            rows = rows if whole else [[row[position] for position in kept] for row in rows]
            return prepare(
                [
                    [*row, as_cell(label), *rest, *marks(label)]
                    for row, (label, *rest) in zip(rows, added, strict=True)
                ]
            )

        def batches() -> Iterator[Any]:
            for batch in _classified(model, matched, min_confidence, finish, mapper):
                yield batch
                if progress:
                    progress(source.fraction)

        added = [*ADDED, *map(tag_column, tags)]
        written = write_table(target, [*own, *added], batches(), force=force, raw=raw, bom=bom)
        written.notices[:0] = [*source.notices, *matched.notices()]
        return written, _warnings(matched, model)

    return matched.read_with(run)


def _warnings(matched: ColumnMatch, model: Pipeline) -> list[str]:
    head = {name: [row[n] for row in matched.sample] for name, n in matched.positions.items()}
    absent = absence_warnings(model[0].voters, model[0].coverage, pd.DataFrame(head, dtype=object))
    return matched.spelling.warnings() + absent + fault_warnings(matched.faults, "Left {} blank")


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


class _Done(NamedTuple):
    output: Any
    rows: int
    sample: list[Row]  # for the warnings on values that the model can make nothing of
    faults: list[str]


@dataclass
class _Classifier:
    """All the work on a part of a file, from parsing it to its output. It travels to workers."""

    model: Pipeline
    spelling: Respeller
    places: dict[str, int]  # of the columns that the model reads
    min_confidence: float
    finish: Finish
    files: list[Column]  # the features that name files

    def __call__(self, part: Part) -> _Done | None:
        if (rows := part()) is None:
            return None
        cells = pd.DataFrame(self.spelling.respelled(rows), dtype=object)
        features = cells[[*self.places.values()]].set_axis([*self.places], axis=1)
        paths = features[[column.name for column in self.files]]
        faults = faults_in(paths.to_numpy().tolist(), self.files) if self.files else {}
        added = iter(self._verdicts(features.drop(index=[*faults]) if faults else features))
        verdicts = [[None] * 3 if n in faults else next(added) for n in range(len(rows))]
        sample = rows[:: len(rows) // _SAMPLE_ROWS + 1]
        return _Done(self.finish(rows, verdicts), len(rows), sample, [*faults.values()])

    def _verdicts(self, features: pd.DataFrame) -> list[Row]:
        if not len(features):
            return []
        names, confidences = self.model[-1].answers(self.model[:-1].transform(features))
        return [
            [name, "model", confidence] if confidence >= self.min_confidence else [None] * 3
            for name, confidence in zip(names, confidences.round(4).tolist(), strict=True)
        ]


def _classified(
    model: Pipeline,
    matched: ColumnMatch,
    min_confidence: float | None,
    finish: Finish,
    mapper: Mapper,
) -> Iterator[Any]:
    read = [*(column.name for column in matched.features), *columns_read(model[0].voters)]
    places = {name: matched.positions[name] for name in read if name in matched.positions}
    model[0].columns = matched.columns  # they know where the images are, should those have moved
    files = [column for column in matched.features if KINDS[column.kind].names_files]
    classifier = _Classifier(model, matched.spelling, places, min_confidence or 0, finish, files)
    for done in _in_parts(matched.source, partial(mapper, classifier)):
        matched.spelling.rewrite(done.sample)
        matched.faults += done.faults
        yield done.output


def _in_parts(source: Source, work: Callable[[Iterable[Part]], Iterable[Any]]) -> Iterator[_Done]:
    """The workers parse a file as far as it is plain, and this process parses the rest."""
    rows = 0
    if parts := source.parts(_TASK_ROWS, _TASK_BYTES):
        for done in work(parts):
            if done is None:
                break
            rows += done.rows
            yield done
        else:
            return
    yield from work(partial(list, task) for task in _tasks(source, rows))


def _tasks(source: Source, skipped: int) -> Iterator[list[Row]]:
    """Batches large enough to be worth sending to a worker, and small enough to hold several."""
    task: list[Row] = []
    size = 0
    for batch in source.batches():
        rest, skipped = batch[skipped:], max(0, skipped - len(batch))
        task += rest
        size += len(orjson.dumps(rest))
        if task and (len(task) >= _TASK_ROWS or size >= _TASK_BYTES):
            yield task
            task, size = [], 0
    if task:
        yield task
