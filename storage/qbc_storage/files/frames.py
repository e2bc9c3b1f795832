"""DataFrames."""

from collections.abc import Iterator

import pandas as pd

from qbc_storage.files.cells import to_cell
from qbc_storage.files.source import Row, Source


class FrameSource(Source):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(None, "dataframe")
        self._frame = frame
        self.add_names(str(name) for name in frame.columns)

    def _read(self) -> Iterator[list[Row]]:
        for start in range(0, len(self._frame), self.batch_rows()):
            part = self._frame.iloc[start : start + self.batch_rows()].astype(object)
            rows = part.where(part.notna(), None).to_numpy().tolist()
            self.fraction = (start + len(rows)) / len(self._frame)
            yield [[to_cell(value) for value in row] for row in rows]
