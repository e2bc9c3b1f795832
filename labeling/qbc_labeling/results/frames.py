"""A session's rows, history and rounds as DataFrames, for notebooks."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from qbc_labeling.columns import ADDED_PREFIX
from qbc_labeling.results.exporting import ExportOptions, export_history, export_rows
from qbc_labeling.view import SessionView


def rows_frame(view: SessionView, options: ExportOptions) -> pd.DataFrame:
    frame = _exported(view, lambda path: export_rows(view, path, options))
    # Arrow gives a list of tags back as an array.
    for name in [n for n in frame if str(n).startswith(ADDED_PREFIX) and frame[n].dtype == object]:
        frame[name] = frame[name].map(lambda x: x.tolist() if hasattr(x, "tolist") else x)
    return frame.astype({"qbc_confidence": float})


def history_frame(view: SessionView) -> pd.DataFrame:
    frame = _exported(view, lambda path: export_history(view, path))
    frame["qbc_at"] = pd.to_datetime(frame["qbc_at"], utc=True)
    return frame.astype({"qbc_row": "Int64", "qbc_refers_to": "Int64", "qbc_seconds": float})


def rounds_frame(view: SessionView) -> pd.DataFrame:
    rounds = view.rounds()
    frame = pd.DataFrame(
        [(each.id, each.at, each.seconds, each.labels) for each in rounds],
        columns=["round", "at", "seconds", "labels"],
    )
    frame["at"] = pd.to_datetime(frame["at"], unit="s", utc=True)
    return frame.join(pd.json_normalize([each.figures for each in rounds], sep="_"))


def _exported(view: SessionView, export: Callable[[Path], object]) -> pd.DataFrame:
    """By way of Parquet, so that a frame has just the cells and types of an export."""
    with TemporaryDirectory() as folder:
        export(path := Path(folder, "table.parquet"))
        frame = pd.read_parquet(path)
    for column in view.settings.columns:
        # A text file's numbers are kept as they were written.
        if column.kind == "number" and column.decimal == "." and column.name in frame:
            with suppress(ValueError):
                cells = frame[column.name]
                frame[column.name] = pd.to_numeric(cells.mask(cells.isin(["", *column.gaps])))
    return frame
