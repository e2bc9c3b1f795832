"""Parquet, in and out."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from qbc_plugin.errors import QbcError
from qbc_storage.files.arrow import named_type, to_array, to_cells, type_name
from qbc_storage.files.cells import cell_text
from qbc_storage.files.source import Cell, Field, Row, Source
from qbc_storage.files.streams import check_expansion, seekable

_GROUP_BYTES = 1 << 25


class ParquetSource(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "parquet")
        self._path = path
        with self._open() as file:
            schema, about = file.schema_arrow, file.metadata
        self.length = about.num_rows
        groups = map(about.row_group, range(about.num_row_groups))
        check_expansion(path, path.stat().st_size, sum(g.total_byte_size for g in groups))
        self.add_names(schema.names)
        self.types = dict(zip(self.names, map(type_name, schema.types), strict=True))

    def _read(self) -> Iterator[list[Row]]:
        done = 0
        with self._open() as file:
            for batch in file.iter_batches(self.batch_rows(), use_threads=False):
                done += len(batch)
                self.fraction = done / file.metadata.num_rows
                yield list(map(list, zip(*map(to_cells, batch.columns), strict=True)))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with seekable(self._path) as content:
            try:
                yield pq.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False)
            except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
                raise QbcError(
                    f"{self._path} is damaged or is not Parquet; get a new copy or pass --format."
                ) from error


def write_parquet(path: Path, fields: Sequence[Field], batches: Iterable[list[Row]]) -> None:
    """A file's types come first but depend on every cell, so the rows wait in a spool."""
    choices = [_TypeChoice(named_type(field.source_type)) for field in fields]
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        for batch in batches:
            columns = list(zip(*batch, strict=True))
            for choice, cells in zip(choices, columns, strict=True):
                choice.see(cells)
            spool.write(orjson.dumps(columns, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        schema = pa.schema([(f.name, c.type) for f, c in zip(fields, choices, strict=True)])
        with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            while lines := spool.readlines(_GROUP_BYTES):
                parts = [_record_batch(orjson.loads(line), schema) for line in lines]
                writer.write_table(pa.Table.from_batches(parts))


def _record_batch(columns: list[list[Cell]], schema: pa.Schema) -> pa.RecordBatch:
    arrays = []
    for cells, kind in zip(columns, schema.types, strict=True):
        if kind == pa.string():
            cells = [c if c is None or type(c) is str else cell_text(c) for c in cells]
        arrays.append(to_array(cells, kind))
    return pa.record_batch(arrays, schema=schema)


class _TypeChoice:
    """The source's type if every cell still fits it, else the first plain type that does."""

    def __init__(self, declared: pa.DataType | None) -> None:
        self._declared = declared
        plain = [pa.bool_(), pa.int64(), pa.float64(), pa.list_(pa.string())]
        self._fitting = plain if declared is None else [declared]
        self._seen: set[type] = set()

    def see(self, cells: Sequence[Cell]) -> None:
        if self._fitting:
            self._seen |= set(map(type, cells)) - {type(None)}
            self._fitting = [kind for kind in self._fitting if self._fits(cells, kind)]

    def _fits(self, cells: Sequence[Cell], kind: pa.DataType) -> bool:
        # Arrow would turn True into 1.0, and 2.0 into 2.
        if (bool in self._seen and kind in (pa.int64(), pa.float64())) or (
            float in self._seen and pa.types.is_integer(kind)
        ):
            return False
        try:
            to_array(cells, kind)
        except (ValueError, TypeError, ArithmeticError, KeyError, pa.ArrowException):
            return False
        return True

    @property
    def type(self) -> pa.DataType:
        known = self._seen or self._declared is not None
        return self._fitting[0] if self._fitting and known else pa.string()
