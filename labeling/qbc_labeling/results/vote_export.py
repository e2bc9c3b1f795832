"""The columns of an export that set each row's votes beside the committee's opinion."""

import numpy as np

from qbc_labeling.estimates.voter_accuracy import chances_of
from qbc_labeling.learners.committee import VoteFit
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.vote_reader import VoteReader
from qbc_labeling.model.vote_table import plurality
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
        if not isinstance(fit := result.fit, VoteFit):
            raise QbcError(
                "No committee has weighed votes here; add some with --vote-column, --rules-file "
                "or `qbc ask`, for two classes or more."
            )
        self._fit, self._rows = fit, len(result.snapshot.pool)
        self._reader = VoteReader(tx, fit.given.voters)
        self._names = {stored.id: stored.name for stored in ClassSet(tx).active}

    def of(self, items: list[StoredItem]) -> list[Row]:
        """A labelled row has its held-out opinion, and its label leaves no doubt."""
        if not items:
            return []
        fit, voters = self._fit, self._reader.voters.each
        # A row that was added since the fit borrows another's place, and is blanked below.
        rows = np.array([min(item.original, self._rows - 1) for item in items])
        outputs, votes = fit.outputs(rows), self._reader.on(items).votes
        labelled = np.isin(rows, fit.given.items)
        places = np.searchsorted(fit.given.items, rows[labelled])
        outputs[labelled] = fit.held_out[places]
        vote = plurality(votes)
        doubt = 1 - chances_of(vote[:, None], fit.classes, fit.chances(outputs))[:, 0]
        doubt[labelled] = vote[labelled] != fit.given.labels[places]
        opinions = fit.classes[outputs.argmax(axis=1)].tolist()
        cells: list[Row] = []
        for n, item in enumerate(items):
            said = zip(voters, votes[n].tolist(), strict=True)
            cast = [with_class(v.name, self._names[c]) for v, c in said if c in self._names]
            opinion = [self._names.get(opinions[n]), round(float(doubt[n]), 4) if cast else None]
            opinion = opinion if item.original < self._rows else [None, None]
            cells.append([self._names.get(int(vote[n])), "; ".join(cast) or None, *opinion])
        return cells
