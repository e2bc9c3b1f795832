"""Reading a further file as a session's columns, for `add` and `predict`."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS, infer_column
from qbc_labeling.kinds.base import Hints
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.spelling import class_key
from qbc_labeling.view import SessionView
from qbc_storage.files import MoreColumns, ReadOptions, Row, Source, open_source

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
T = TypeVar("T")
_SAMPLE_ROWS = 500


class ColumnMatch:
    """A source, and where it has each of a session's columns."""

    def __init__(self, source: Source, columns: Sequence[Column]) -> None:
        self.source, self.columns = source, columns
        self.sample = source.head(_SAMPLE_ROWS)
        self.features = [column for column in columns if column.role == "feature"]
        loose = {class_key(name): position for position, name in enumerate(source.names)}
        exact = {name: position for position, name in enumerate(source.names)}
        own = {exact[column.name] for column in columns if column.name in exact}
        self.positions: dict[str, int] = {}
        for column in columns:
            position = exact.get(column.name, loose.get(class_key(column.name)))
            if position is not None and (column.name in exact or position not in own):
                self.positions[column.name] = position
        nameless = source.understood["format"] == "lines" or len(source.unnamed) == 1
        if nameless and len(source.names) == len(self.features) == 1:
            self.positions = {self.features[0].name: 0}

    @property
    def missing(self) -> list[str]:
        """The feature columns that the source lacks."""
        return [column.name for column in self.features if column.name not in self.positions]

    def rows(self, batch: Sequence[Row], columns: Sequence[Column]) -> list[Row]:
        """The batch's cells in the order of ``columns``, with None for those that it lacks."""
        places = [self.positions.get(column.name) for column in columns]
        if places == list(range(len(self.source.names))):
            return list(batch)
        return [[None if place is None else row[place] for place in places] for row in batch]

    def read_with(self, read: Callable[[ColumnMatch], T]) -> T:
        """Read the source, and start again if its later rows turn out to have more columns."""
        try:
            return read(self)
        except MoreColumns:
            return read(ColumnMatch(self.source, self.columns))

    def warnings(self) -> list[str]:
        """On columns written in another way than the session's."""
        found = []
        for column in self.features:
            if KINDS[column.kind].has_notation and column.name in self.positions:
                cells = [row[self.positions[column.name]] for row in self.sample]
                if example := _misread(column, cells):
                    found.append(
                        f"Cells such as {example[:30]!r} in {column.name!r} are not {column.kind}s "
                        "written as in the session, so the model misreads them; rewrite them."
                    )
        return found[:5]


def match_columns(view: SessionView, table: Table, options: ReadOptions) -> ColumnMatch:
    """Open a file. If its columns are not found, read it as the session's own files were read."""
    earlier = view.origins()
    name = Path(table).name if isinstance(table, str | os.PathLike) else None
    if same_name := [origin for origin in earlier if origin["name"] == name]:
        options = _filled(options, same_name[-1]["options"])
    columns = view.settings.columns
    found = ColumnMatch(open_source(table, options), columns)
    understood = earlier[0]["understood"] if earlier else {}
    if found.missing and understood.get("format") == found.source.understood["format"]:
        usual = {"header": understood.get("header")}
        again = ColumnMatch(open_source(table, _filled(options, usual)), columns)
        return found if again.missing else again
    return found


def _filled(options: ReadOptions, defaults: dict[str, Any]) -> ReadOptions:
    unset = {field.name for field in fields(ReadOptions) if getattr(options, field.name) is None}
    return replace(options, **{name: value for name, value in defaults.items() if name in unset})


def _misread(column: Column, cells: list[Any]) -> str | None:
    own, _ = infer_column(column.name, cells, Hints(usual_decimal=column.decimal))
    gaps = {"", *own.gaps, *column.gaps}
    texts = [cell for cell in cells if isinstance(cell, str) and as_text(cell).strip() not in gaps]
    parse = KINDS[column.kind].parser(column)
    failed = [text for text in texts if math.isnan(parse(text))]
    return failed[0] if len(failed) > len(texts) / 20 else None
