"""Arrow columns to cells and back, so that typed files keep their types through a session."""

import base64
import datetime as dt
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import orjson
import pandas as pd
import pyarrow as pa
from pyarrow import types

from qbc_storage.files.cells import to_cell
from qbc_storage.files.source import Cell

_SCHEMA = " arrow:"
_PLAIN_NAMES = {"double": pa.float64(), "timestamp": pa.timestamp("us")}


def type_name(array: pa.Array) -> str:
    """Readable, and followed by Arrow's own encoding, since Arrow cannot parse every name."""
    ordered = types.is_dictionary(array.type) and array.type.ordered
    about = {"order": orjson.dumps(to_cells(array.dictionary))} if ordered else None
    schema = pa.schema([pa.field("", array.type, metadata=about)])
    return f"{array.type}{_SCHEMA}{base64.b64encode(schema.serialize()).decode()}"


def named_type(name: str | None) -> tuple[pa.DataType | None, list[Cell]]:
    """The type, and its categories if they have an order."""
    if name is None or _SCHEMA not in name:
        return _PLAIN_NAMES.get(name or ""), []
    field = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(name.rpartition(_SCHEMA)[2])))[0]
    return field.type, orjson.loads((field.metadata or {}).get(b"order", b"[]"))


def to_cells(array: pa.Array) -> list[Cell]:
    if array.type in (pa.float16(), pa.float32()):  # the shortest digits that give it back
        array = pa.array(array.to_numpy(zero_copy_only=False).astype(str)).cast(pa.float64())
    try:
        values: list[Any] = array.to_pylist()
    except OverflowError:
        if not types.is_timestamp(array.type):
            raise
        # The end of 9999, which stands for "never", is in the year 10000 east of Greenwich.
        values = array.cast(pa.timestamp(array.type.unit, "UTC")).to_pylist()
    if _is_plain(array.type):
        return values
    if types.is_floating(array.type):  # only NaN and the infinities fail this test
        return [v if v is None or v - v == 0 else to_cell(v) for v in values]
    return [to_cell(value) for value in values]


def to_array(cells: Sequence[Cell], kind: pa.DataType) -> pa.Array:
    """Raises ValueError, TypeError or ArithmeticError if the cells are not of this type."""
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(to_array(cells, kind.storage_type))
    if kind == pa.float16():
        return to_array(cells, pa.float32()).cast(kind)
    if types.is_dictionary(kind) and kind.ordered:  # pyarrow 17 builds it without the order
        plain = to_array(cells, pa.dictionary(kind.index_type, kind.value_type))
        return pa.DictionaryArray.from_arrays(plain.indices, plain.dictionary, ordered=True)
    return pa.array(cells if _is_plain(kind) else [_restored(c, kind) for c in cells], kind)


def _is_plain(kind: pa.DataType) -> bool:
    return types.is_integer(kind) or kind in (pa.bool_(), pa.string(), pa.large_string())


_PARSERS: list[tuple[Callable[[pa.DataType], bool], Callable[[Any], Any]]] = [
    (types.is_floating, lambda cell: float(cell) if cell in ("inf", "-inf") else cell),
    (types.is_timestamp, pd.Timestamp),
    (types.is_date, dt.date.fromisoformat),
    (types.is_time, dt.time.fromisoformat),
    (types.is_duration, pd.Timedelta),
    (types.is_decimal, Decimal),
    (lambda kind: "binary" in str(kind), lambda cell: base64.b64decode(cell, validate=True)),
]


def _restored(cell: Any, kind: pa.DataType) -> Any:
    if cell is None:
        return None
    if types.is_dictionary(kind):
        return _restored(cell, kind.value_type)
    if types.is_struct(kind):
        return {field.name: _restored(cell[field.name], field.type) for field in kind}
    if types.is_map(kind):
        return [(_restored(k, kind.key_type), _restored(v, kind.item_type)) for k, v in cell]
    if types.is_nested(kind):
        if not isinstance(cell, list):
            raise TypeError(f"{cell!r} is not a list")
        return [_restored(inner, kind.value_type) for inner in cell]
    for applies, parse in _PARSERS:
        if applies(kind):
            return parse(cell)
    return cell
