"""Values of any type as JSON cells."""

import base64
import datetime as dt
import math
from decimal import Decimal
from typing import Any

import numpy as np
import orjson

from qbc_storage.files import limits
from qbc_storage.files.source import Cell


def to_cell(value: Any, depth: int = 0) -> Cell:
    """What JSON cannot hold becomes text: dates as in ISO 8601, bytes in base 64."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict | list | tuple | np.ndarray):
        limits.NESTING.check("A value", depth + 1)
        if isinstance(value, dict):
            return {str(to_cell(key)): to_cell(inner, depth + 1) for key, inner in value.items()}
        return [to_cell(inner, depth + 1) for inner in value]
    if isinstance(value, Decimal) and "E" in str(value):
        return f"{value:f}" if value else "0"
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def cell_text(cell: Cell) -> str:
    """A cell for a format that holds only text."""
    if isinstance(cell, list | dict):
        return orjson.dumps(cell).decode()
    return "" if cell is None else str(cell)
