import numpy as np
import pandas as pd

from qbc_labeling.columns import Column
from qbc_labeling.model.embedding import DEFAULT_MODEL

NONE = np.empty(0, int)


class MemoryPool:
    """What a session would hand to the learner, without the database."""

    def __init__(self, frame, vectors=None):
        self._frame, self._vectors = frame, vectors
        self.embed_model = None if vectors is None else DEFAULT_MODEL
        self.columns = [Column(name, kind=_kind(frame[name])) for name in frame]

    def __len__(self):
        return len(self._frame)

    def frame(self, rows):
        return self._frame.iloc[rows]

    def vectors(self, rows):
        return self._vectors[rows]


def _kind(column):
    if column.name == "text":
        return "text"
    return "number" if pd.api.types.is_numeric_dtype(column) else "category"
