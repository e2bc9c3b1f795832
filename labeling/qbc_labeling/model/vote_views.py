"""Views of the votes on a row, and of what the votes on other rows teach. No label is read."""

import numpy as np
import pandas as pd

from qbc_labeling.model.committee import CommitteeClassifier
from qbc_labeling.model.views import Array, Views, centred_ranks
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.voter import Voters
from qbc_plugin.arrays import NO_CLASS

_FEWEST_TO_TEACH = 20
# In log-odds. Votes may be good though the features confirm none, and bad though they confirm all.
_LEAST_WORTH, _MOST_WORTH = 0.3, 6.0
_CONFIRMED_WORTH = 0.6


class VoteViews:
    """Fitted on a sample of the rows that have votes. Classes are positions in ``voters.classes``.

    "votes" has a column for each *pair* of a voter and a class that it names, and "stated" the same
    times the voter's own confidence. "taught" is the output of a committee that learned from the
    votes. For a row of the sample that is the held-out output, so it never just echoes the vote.
    """

    def __init__(self, voters: Voters, frame: pd.DataFrame, views: Views, table: VoteTable) -> None:
        self.classes = np.array(voters.classes)
        self.pair_voters, self.pair_classes = _pairs(voters)
        self.stated = [np.sort(c[~np.isnan(c)]) for c in table.confidence.T]
        votes = self._positions(table.votes)
        named = votes[:, self.pair_voters] == self.pair_classes
        self.one_sided = np.bincount(self.pair_voters, named.any(axis=0)) <= 1
        # A voter that names one class says the less, the more rows it names it for.
        coverage = ((votes != NO_CLASS).sum(axis=0) + 1) / (len(votes) + 2)
        most = np.where(self.one_sided, -np.log(coverage), np.inf).clip(_LEAST_WORTH, _MOST_WORTH)
        backing = named * most[self.pair_voters] @ np.eye(len(self.classes))[self.pair_classes]
        self._teach(frame, views, backing.argmax(axis=1))
        self.worth = self._worth(votes, self._taught(frame, views)).clip(_LEAST_WORTH, most)

    @property
    def confirmed(self) -> bool:
        """Whether the features bear some voter out, as they never do a random one."""
        return bool(self.worth.max() > _CONFIRMED_WORTH)

    def transform(self, frame: pd.DataFrame, views: Views, table: VoteTable) -> dict[str, Array]:
        named = self._positions(table.votes)[:, self.pair_voters] == self.pair_classes
        # Voters often err together, so four that agree count as two.
        votes = (named / np.maximum(named.sum(axis=1, keepdims=True), 1) ** 0.5).astype("f")
        ranks = np.column_stack([*map(centred_ranks, table.confidence.T, self.stated)])
        stated = votes * ranks[:, self.pair_voters]
        return {"votes": votes, "stated": stated, "taught": self._taught(frame, views)}

    def _positions(self, votes: Array) -> Array:
        return np.where(votes == NO_CLASS, NO_CLASS, np.searchsorted(self.classes, votes))

    def _teach(self, frame: pd.DataFrame, views: Views, majority: Array) -> None:
        self.committee: CommitteeClassifier | None = None
        if len(majority) >= _FEWEST_TO_TEACH and len(set(majority)) > 1:
            self.committee = CommitteeClassifier().fit(views, majority)
            self.keys, firsts = np.unique(_keys(frame), return_index=True)
            self.held_out = self._widened(self.committee.evidence_.held_out)[firsts]

    def _taught(self, frame: pd.DataFrame, views: Views) -> Array:
        taught = np.zeros((len(frame), len(self.classes)), np.float32)
        if self.committee is not None:
            keys = _keys(frame)
            places = np.searchsorted(self.keys, keys) % len(self.keys)
            seen = self.keys[places] == keys
            taught[seen] = self.held_out[places[seen]]
            if not seen.all():
                outputs = self.committee.qbc_members().mean(views[np.flatnonzero(~seen)], "proba")
                taught[~seen] = self._widened(outputs)
        return taught

    def _widened(self, outputs: Array) -> Array:
        assert self.committee is not None
        wide = np.zeros((len(outputs), len(self.classes)), np.float32)
        wide[:, self.committee.classes_] = outputs
        return wide

    def _worth(self, votes: Array, taught: Array) -> Array:
        """The log-odds that each voter's vote adds, until answers tell.

        Where the features leave little doubt, a vote against them is probably wrong. So a voter is
        taken to be as accurate as it agrees with the surest fifth of the taught outputs.
        """
        sureness = taught.max(axis=1)
        sure = sureness > np.quantile(np.concatenate([sureness, [0.0]]), 0.8) * (1 - 1e-6)
        right = (votes[sure] == taught[sure].argmax(axis=1)[:, None]).sum(axis=0)
        wrong = (votes[sure] != NO_CLASS).sum(axis=0) - right
        odds = (right + 4) / (wrong + 1) * max(len(self.classes) - 1, 1)
        return np.asarray(np.log(odds))


def _pairs(voters: Voters) -> tuple[Array, Array]:
    pairs = [
        (place, position)
        for place, voter in enumerate(voters.each)
        for position, class_id in enumerate(voters.classes)
        if voter.class_id in (None, class_id)
    ]
    return np.array([place for place, _ in pairs]), np.array([position for _, position in pairs])


def _keys(frame: pd.DataFrame) -> Array:
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()
