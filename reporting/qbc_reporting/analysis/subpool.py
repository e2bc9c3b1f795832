"""Some rows of a pool, as a pool of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qbc_labeling.columns import Column
from qbc_labeling.learners.base import Pool
from qbc_labeling.model.embedding import EncoderKeys, Vectors
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.voter import Voters
from qbc_plugin.arrays import Ints


@dataclass(frozen=True)
class Subpool:
    """Its row i is the whole pool's ``rows[i]``."""

    whole: Pool
    rows: Ints
    at_hand = None

    @property
    def columns(self) -> Sequence[Column]:
        return self.whole.columns

    @property
    def embed_model(self) -> EncoderKeys:
        return self.whole.embed_model

    def __len__(self) -> int:
        return len(self.rows)

    def frame(self, rows: Ints) -> pd.DataFrame:
        return self.whole.frame(self.rows[rows])

    def vectors(self, rows: Ints) -> Vectors:
        return self.whole.vectors(self.rows[rows])

    def votes(self, voters: Voters, rows: Ints) -> VoteTable:
        return self.whole.votes(voters, self.rows[rows])

    def voted_rows(self, voters: Voters) -> Ints:
        return np.flatnonzero(np.isin(self.rows, self.whole.voted_rows(voters)))
