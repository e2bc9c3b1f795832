"""Adding and removing a session's voters, and counting their votes."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from qbc_labeling.estimates.voter_figures import VoterFigures
from qbc_labeling.ledger import voters as ledger
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.items import check_row
from qbc_labeling.model.voter import Voter, VoterKind, Voters
from qbc_labeling.view import SessionView
from qbc_storage.store import Store

Progress = Callable[[float], None]  # it may raise, to stop the count
_PAGE = 5_000


class Tally(NamedTuple):
    voter: Voter
    hits: int  # the rows that it votes on, counted in the whole file
    figures: VoterFigures | None  # None until a round has seen it
    label: str | None  # the one class that it votes for


class Voting:
    def __init__(self, store: Store, view: SessionView, annotator: str) -> None:
        self._store, self._view, self._annotator = store, view, annotator

    def save(
        self, name: str, kind: VoterKind, votes: Mapping[int, Any], label: str | None = None
    ) -> None:
        """Keep a voter's answers for some rows, where None abstains. Its earlier votes stay.

        ``label`` is the one class that it ever votes for, if there is one.
        """
        with self._store.write() as tx:
            classes = ClassSet(tx)
            for row in (min(votes), max(votes)) if votes else ():
                check_row(tx, row)
            voter = Voter(name, kind, classes.get(label).id if label else None)
            by_id = {
                int(row): None if vote in (None, "") else classes.parse(vote)
                for row, vote in votes.items()
            }
            # What comes in the background is not for a person's undo to take back.
            ledger.save_votes(tx, self._annotator if label else None, voter, by_id)

    def saved_rows(self, name: str) -> set[int]:
        """The originals on which such a voter has voted or abstained."""
        with self._view.read() as tx:
            return set(ledger.saved_votes(tx, name))

    def add_rule(self, label: str, pattern: str, progress: Progress = lambda _: None) -> int:
        """Returns the number of rows that it hits."""
        columns = self._view.settings.columns
        with self._view.read() as tx:
            voter = ledger.rule_voter(tx, label, pattern, columns)
        (hits,) = self._hits(Voters((voter,), columns), progress)
        with self._store.write() as tx:
            ledger.add_voter(tx, self._annotator, voter)
        return hits

    def add_rules(self, file: str | os.PathLike[str]) -> tuple[int, list[str]]:
        """All of a file's rules or none. Returns how many were new, and warnings."""
        from qbc_labeling.intake.rule_files import add_rules, read_rules

        rules = read_rules(file)
        with self._store.write() as tx:
            return add_rules(tx, None, rules, self._view.settings.columns)

    def remove(self, name: str) -> None:
        if any(c.name == name and c.role == "vote" for c in self._view.settings.columns):
            from qbc_labeling.intake.column_changes import change_columns
            from qbc_labeling.intake.import_options import ImportOptions

            change_columns(self._store, self._view, ImportOptions(ignore=[name]))
            return
        with self._store.write() as tx:
            ledger.remove_voter(tx, self._annotator, name)

    def tallies(self, progress: Progress = lambda _: None) -> list[Tally]:
        """It reads every row."""
        voters, figures = self._view.voters(), {f.name: f for f in self._view.status().voters}
        pairs = zip(voters.each, self._hits(voters, progress), strict=True)
        names: dict[int | None, str] = {c.id: c.name for c in self._view.classes().active}
        return [Tally(v, hits, figures.get(v.name), names.get(v.class_id)) for v, hits in pairs]

    def on(self, row: int) -> dict[str, Any]:
        """Each vote on a row, by its voter."""
        if not (voters := self._view.voters()):
            return {}
        from qbc_labeling.ledger.vote_reader import VoteReader

        with self._view.read() as tx:
            check_row(tx, row)
            (votes,) = VoteReader(tx, voters).on([tx.items.get([row])[row]]).votes.tolist()
            classes = ClassSet(tx)
        said = zip(voters.each, map(classes.label_of_code, votes), strict=True)
        return {voter.name: label for voter, label in said if label is not None}

    def _hits(self, voters: Voters, progress: Progress) -> list[int]:
        if not voters:
            return []
        from qbc_labeling.ledger.vote_reader import VoteReader
        from qbc_plugin.arrays import NO_CLASS

        with self._view.read() as tx:
            reader, count, hits = VoteReader(tx, voters), tx.items.count(), []
        for start in range(0, count, _PAGE):
            with self._view.read() as tx:
                page = tx.items.page(start, _PAGE)
            hits.append((reader.on(page).votes != NO_CLASS).sum(axis=0))
            progress((start + len(page)) / count)
        return [int(sum(by_page)) for by_page in zip(*hits, strict=True)]
