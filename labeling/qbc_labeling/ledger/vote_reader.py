"""The votes on a session's rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qbc_labeling.ledger.voters import saved_votes
from qbc_labeling.model.rules import Cells
from qbc_labeling.model.vote_table import VoteTable, read_votes
from qbc_labeling.model.voter import Voter, Voters
from qbc_plugin.arrays import NO_CLASS, Ints
from qbc_storage.records import StoredItem
from qbc_storage.store import Transaction


class VoteReader:
    """It keeps the saved votes, and works the others out from the rows."""

    def __init__(self, tx: Transaction, voters: Voters) -> None:
        self.voters = voters
        self._saved = {v.name: saved_votes(tx, v.name) for v in voters.each if v.is_saved}

    @property
    def saved_rows(self) -> Ints:
        return np.array(sorted(set().union(*self._saved.values())), np.int64)

    def on(self, items: Sequence[StoredItem]) -> VoteTable:
        def saved(voter: Voter) -> Ints:
            votes = map(self._saved[voter.name].get, (item.original for item in items))
            return self.voters.answers.codes(NO_CLASS if vote is None else vote for vote in votes)

        names = [column.name for column in self.voters.columns]
        frame = pd.DataFrame([item.cells for item in items], columns=names, dtype=object)
        return read_votes(self.voters, Cells(frame), saved)
