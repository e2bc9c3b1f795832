import numpy as np
import pandas as pd

from qbc_labeling.columns import Column

NONE = np.empty(0, int)


class MemoryPool:
    """What a session would hand to the learner, without the database."""

    embed_model = at_hand = None

    def __init__(self, frame):
        self._frame = frame
        self.columns = [Column(name, kind=_kind(frame[name])) for name in frame]

    def __len__(self):
        return len(self._frame)

    def frame(self, rows):
        return self._frame.iloc[rows]


def _kind(column):
    if column.name == "text":
        return "text"
    return "number" if pd.api.types.is_numeric_dtype(column) else "category"
