"""Adding and removing a session's voters, and counting their votes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from qbc_labeling.ledger import voters as ledger
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.items import check_row
from qbc_labeling.model.voter import Voter, VoterKind
from qbc_labeling.view import SessionView
from qbc_storage.store import Store

if TYPE_CHECKING:
    pass

_PAGE = 5_000


class Voting:
    def __init__(self, store: Store, view: SessionView, annotator: str) -> None:
        self._store, self._view, self._annotator = store, view, annotator

    def save(
        self, name: str, kind: VoterKind, votes: Mapping[int, str | None], label: str | None = None
    ) -> None:
        """Keep a voter's classes for some rows, where None abstains. Its earlier votes stay.

        ``label`` is the one class that it ever votes for, if there is one.
        """
        with self._store.write() as tx:
            classes = ClassSet(tx)
            ids = {each: classes.get(each).id for each in {*votes.values(), label} if each}
            for row in (min(votes), max(votes)) if votes else ():
                check_row(tx, row)
            voter = Voter(name, kind, ids.get(label or ""))
            by_id = {int(row): ids.get(vote or "") for row, vote in votes.items()}
            # What comes in the background is not for a person's undo to take back.
            ledger.save_votes(tx, self._annotator if label else None, voter, by_id)

    def saved_rows(self, name: str) -> set[int]:
        """The originals on which such a voter has voted or abstained."""
        with self._view.read() as tx:
            return set(ledger.saved_votes(tx, name))
