"""Choosing the reader for a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from qbc_plugin.errors import QbcError
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import Source

if TYPE_CHECKING:
    import pandas as pd


def open_source(
    data: str | os.PathLike[str] | pd.DataFrame, options: ReadOptions | None = None
) -> Source:
    if not isinstance(data, str | os.PathLike):
        from qbc_storage.files.frames import FrameSource

        return FrameSource(data)
    from qbc_storage.files.delimited import DelimitedSource

    path = Path(data)
    if not path.exists():
        raise QbcError(f"{path} does not exist; check the name and the folder.")
    return DelimitedSource(path, options or ReadOptions())
