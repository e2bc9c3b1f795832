"""Parquet, in and out."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits
from qbc_storage.files.arrow import named_type, to_array, to_cells, type_name
from qbc_storage.files.cells import cell_text
from qbc_storage.files.source import Cell, Field, ReadOptions, Row, Source
from qbc_storage.files.streams import seekable

_GROUP_BYTES = 1 << 25
_PLAIN_TYPES = [pa.bool_(), pa.int64(), pa.float64(), pa.list_(pa.string())]


class ParquetSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "parquet")
        self._path = path
        with self._open() as file:
            schema, about = file.schema_arrow, file.metadata
            size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            limits.EXPANSION.check(path, size, path.stat().st_size)
            first = next(file.iter_batches(1), None)  # it brings the categories
        columns = first.columns if first else [pa.nulls(0, kind) for kind in schema.types]
        self.length = about.num_rows
        self.add_names(schema.names)
        self.types = dict(zip(self.names, map(type_name, columns), strict=True))

    def _rows(self) -> Iterator[Row]:
        with self._open() as file:
            for batch in file.iter_batches(self.batch_rows(), use_threads=False):
                yield from map(list, zip(*map(to_cells, batch.columns), strict=True))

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
    declared, orders = zip(*(named_type(field.source_type) for field in fields), strict=True)
    # For each column, the types that fit so far. All of the plain ones fit only an empty column.
    fitting = [_PLAIN_TYPES if kind is None else [kind] for kind in declared]
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        for batch in batches:
            columns = list(zip(*batch, strict=True))
            fitting = [[k for k in f if _fits(c, k)] for f, c in zip(fitting, columns, strict=True)]
            spool.write(orjson.dumps(columns, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        chosen = [pa.string() if kinds in ([], _PLAIN_TYPES) else kinds[0] for kinds in fitting]
        schema = pa.schema(zip([field.name for field in fields], chosen, strict=True))
        with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            while lines := spool.readlines(_GROUP_BYTES):
                parts = [_record_batch(orjson.loads(line), schema, orders) for line in lines]
                writer.write_table(pa.Table.from_batches(parts))


def _record_batch(columns: list[Row], schema: pa.Schema, orders: Sequence[Row]) -> pa.RecordBatch:
    arrays = []
    for cells, kind, order in zip(columns, schema.types, orders, strict=True):
        if kind == pa.string():
            cells = [c if c is None or type(c) is str else cell_text(c) for c in cells]
        arrays.append(to_array(order + cells, kind)[len(order) :])  # categories go by first sight
    return pa.record_batch(arrays, schema=schema)


def _fits(cells: Sequence[Cell], kind: pa.DataType) -> bool:
    try:
        to_array(cells, kind)
    except (ValueError, TypeError, ArithmeticError, KeyError, pa.ArrowException):
        return False
    seen = set(map(type, cells))  # Arrow would turn True into 1.0, and 2.0 into 2
    truths = bool in seen and kind in (pa.int64(), pa.float64())
    return not truths and not (float in seen and pa.types.is_integer(kind))
