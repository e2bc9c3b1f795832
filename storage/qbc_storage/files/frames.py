"""DataFrames."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from qbc_plugin.errors import QbcError
from qbc_storage.files.arrow import to_cells, type_name
from qbc_storage.files.cells import to_cell
from qbc_storage.files.source import Cell, ReadOptions, Row, Source


class FrameSource(Source):
    """An index is kept as columns only if it has a name."""

    def __init__(self, data: Any, options: ReadOptions) -> None:
        super().__init__(None, "dataframe")
        frame = _as_frame(data)
        kept = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(kept) if kept else frame
        self.add_names(str(to_cell(str(name))) for name in self._frame.columns)
        self._arrays = [_as_array(series) for _, series in self._frame.items()]
        for name, array in zip(self.names, self._arrays, strict=True):
            if array is not None:
                self.types[name] = type_name(array)
        self.length = len(frame)

    def _rows(self) -> Iterator[Row]:
        size = self.batch_rows()
        for start in range(0, len(self._frame), size):
            columns = [self._cells(position, start, size) for position in range(len(self.names))]
            yield from map(list, zip(*columns, strict=True))

    def _cells(self, position: int, start: int, size: int) -> list[Cell]:
        if (array := self._arrays[position]) is not None:
            return to_cells(array.slice(start, size))
        series = self._frame.iloc[start : start + size, position].astype(object)
        return [to_cell(value) for value in series.where(series.notna(), None)]


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    try:
        frame = pd.DataFrame(data.to_pandas() if hasattr(data, "to_pandas") else data)
    except (ValueError, TypeError) as error:
        raise QbcError(
            f"Cannot read rows from a {type(data).__name__}; pass a path or a DataFrame."
        ) from error
    texts = [*map(str, frame.columns)] == ["0"] and pd.api.types.is_string_dtype(frame.iloc[:, 0])
    return frame.set_axis(["text"], axis=1) if texts else frame


def _as_array(series: "pd.Series[Any]") -> pa.Array | None:
    """None for objects that Arrow would refuse or make alike, such as 1 beside 2.5."""
    if series.dtype == object:
        if pd.api.types.infer_dtype(series) not in ("string", "date", "time", "decimal", "bytes"):
            return None
    elif isinstance(series.dtype, pd.PeriodDtype | pd.IntervalDtype):
        return None
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, UnicodeError, TypeError):
        return None
