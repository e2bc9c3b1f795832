"""The columns of an export that set each row's votes beside the committee's opinion."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qbc_labeling.learners.pool_fit import PoolFit
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.vote_reader import VoteReader
from qbc_labeling.model.vote_table import borne_out, commonest
from qbc_labeling.model.voter import with_class
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.records import StoredItem
from qbc_storage.store import Transaction


class VoteColumns:
    """The commonest vote, all the votes, the opinion, and the chance that the vote is wrong."""

    def __init__(self, tx: Transaction, view: SessionView) -> None:
        result = view.current_round()
        if not (isinstance(fit := result.fit, PoolFit) and fit.vote_features):
            raise QbcError(
                "No committee has weighed votes here; add some with --vote-column, --rules-file "
                "or `qbc ask`, for two classes or more."
            )
        self._fit, self._rows = fit, len(result.snapshot.pool)
        self._reader = VoteReader(tx, fit.given.voters)
        self._label = ClassSet(tx).label_of_code

    def of(self, items: list[StoredItem], as_cell: Callable[[Any], Any]) -> list[Row]:
        """A labelled row has its held-out opinion, and its label leaves no doubt."""
        if not items:
            return []
        fit, voters = self._fit, self._reader.voters
        # A row that was added since the fit borrows another's place, and is blanked below.
        rows = np.array([min(item.original, self._rows - 1) for item in items])
        outputs, votes = fit.outputs(rows), self._reader.on(items).votes
        labelled = np.isin(rows, fit.given.items)
        places = np.searchsorted(fit.given.items, rows[labelled])
        outputs[labelled] = fit.held_out[places]
        right = fit.vote_chances(votes, outputs)
        right[labelled] = borne_out(voters, votes[labelled], fit.given.labels[places])
        opinions = voters.answers.decide(outputs, fit.classes).ranking[:, 0].tolist()
        cells: list[Row] = []
        for n, (item, top) in enumerate(zip(items, commonest(votes), strict=True)):
            said = [*map(self._label, votes[n].tolist())]
            pairs = zip(voters.each, said, strict=True)
            cast = [with_class(voter.name, label) for voter, label in pairs if label is not None]
            doubt = round(1 - float(right[n, top]), 4) if cast else None
            opinion = [as_cell(self._label(opinions[n])), doubt]
            opinion = opinion if item.original < self._rows else [None, None]
            cells.append([as_cell(said[top]), "; ".join(cast) or None, *opinion])
        return cells
