"""Reading a further file as a session's columns, for `add` and `predict`."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from qbc_labeling.columns import Column
from qbc_labeling.intake.column_lookup import SessionColumns, find_column
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.respelling import Respeller
from qbc_labeling.kinds import giving
from qbc_labeling.spelling import loose_key
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import MoreColumns, ReadOptions, Row, Source, open_source
from qbc_storage.phrases import short_list

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
T = TypeVar("T")


class ColumnMatch:
    """A source, and where it has each of a session's columns."""

    def __init__(self, source: Source, view: SessionView, options: ImportOptions) -> None:
        self.source, self._view, self._options = source, view, options
        self.columns = view.settings.columns
        self.features = [column for column in self.columns if column.role == "feature"]
        self.sample = source.head(max(200, min(5000, 50_000 // max(1, len(source.names)))))
        self.positions = self._renamed()  # by the session's names
        self._match(str)
        self._guessed = self._match(loose_key) + self._match(_own_key)
        nameless = source.understood["format"] == "lines" or len(source.unnamed) == 1
        if nameless and len(source.names) == len(self.features) == 1:
            self.positions = {self.features[0].name: 0}
        for name, kind in source.kinds.items():  # a folder's files, whatever the session calls them
            if len(fitting := [c.name for c in self.features if c.kind == kind]) == 1:
                self.positions.setdefault(fitting[0], source.names.index(name))
        self.faults: list[str] = []  # of the files that could not be classified

    @property
    def missing(self) -> list[str]:
        """The feature columns that the source lacks."""
        return [column.name for column in self.features if column.name not in self.positions]

    @cached_property
    def spelling(self) -> Respeller:
        places = {c: self.positions[c.name] for c in self.features if c.name in self.positions}
        return Respeller(self._view, self.source, self.sample, places, self._options)

    def rows(self, batch: Sequence[Row], columns: Sequence[Column]) -> list[Row]:
        """The batch's cells in the session's spelling and the order of ``columns``, or None."""
        return self._ordered(self.spelling.rewrite(batch), columns)

    def respelled(self, batch: Sequence[Row]) -> list[Row]:
        """The same for all the columns, but the rows do not count towards any warning."""
        return self._ordered(self.spelling.respelled(batch), self.columns)

    def _ordered(self, batch: Sequence[Row], columns: Sequence[Column]) -> list[Row]:
        places = [self.positions.get(column.name) for column in columns]
        if places == list(range(len(self.source.names))):
            return list(batch)
        return [[None if place is None else row[place] for place in places] for row in batch]

    def again(self) -> ColumnMatch:
        return ColumnMatch(self.source, self._view, self._options)

    def read_with(self, read: Callable[[ColumnMatch], T]) -> T:
        """Read the source, and start again if its later rows turn out to have more columns."""
        try:
            return read(self)
        except MoreColumns:
            return read(self.again())

    def notices(self) -> list[str]:
        pairs = [f"{self.source.names[self.positions[n]]!r} as {n!r}" for n in self._guessed]
        matched = [f"Matched columns by their names: read {short_list(pairs)}."] if pairs else []
        return matched + self.spelling.notices

    def _renamed(self) -> dict[str, int]:
        own = SessionColumns(self._view)
        pairs = [
            (find_column(new, own), self.source.names.index(find_column(old, self.source)))
            for old, new in self._options.rename.items()
        ]
        if len(dict(pairs)) < len(pairs):
            raise QbcError("Two columns are renamed to the same one; rename only one of them.")
        return dict(pairs)

    def _match(self, key: Callable[[str], str]) -> list[str]:
        """Pair the columns that are left where each has just one partner. Returns their names."""
        free, wanted = defaultdict(list), defaultdict(list)
        taken = set(self.positions.values())
        for position, name in enumerate(self.source.names):
            if position not in taken:
                free[key(name)].append(position)
        for column in self.columns:
            if column.name not in self.positions:
                wanted[key(column.name)].append(column.name)
        found = {n[0]: free[k][0] for k, n in wanted.items() if len(n) == len(free[k]) == 1}
        self.positions |= found
        return list(found)


def match_columns(view: SessionView, table: Table, options: ImportOptions) -> ColumnMatch:
    """Open a file. If its columns are not found, read it as the session's own files were read."""
    earlier = view.origins()
    name = Path(table).name if isinstance(table, str | os.PathLike) else None
    if same_name := [origin for origin in earlier if origin["name"] == name]:
        options = _filled(options, same_name[-1]["options"])
    if isinstance(table, str | os.PathLike) and os.path.isdir(table):  # noqa: PTH112
        images = giving("pixels", view.settings.columns)
        options = _filled(options, {"format": "images" if images else "texts"})
    found = ColumnMatch(open_source(table, options), view, options)
    understood = earlier[0]["understood"] if earlier else {}
    if found.missing and understood.get("format") == found.source.understood["format"]:
        usual = {"header": understood.get("header")}
        again = ColumnMatch(open_source(table, _filled(options, usual)), view, options)
        return found if again.missing else again
    return found


def _own_key(name: str) -> str:
    """Label Studio's JSON has a file's columns under "data"."""
    return loose_key(name.removeprefix("data."))


def _filled(options: ImportOptions, defaults: dict[str, Any]) -> ImportOptions:
    unset = {field.name for field in fields(ReadOptions) if getattr(options, field.name) is None}
    return replace(options, **{name: value for name, value in defaults.items() if name in unset})
