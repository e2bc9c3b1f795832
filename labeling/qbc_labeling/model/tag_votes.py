"""The votes on a row, as a committee for tags reads them."""

import numpy as np
import pandas as pd

from qbc_labeling.answers.tags import present_in
from qbc_labeling.model.tag_members import Hint
from qbc_labeling.model.views import Array, Views, centred_ranks, unit_rows
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.voter import Voters
from qbc_plugin.arrays import NO_CLASS

# Priors in log-odds. With no label, a vote for a tag is enough for it to be predicted.
_NAMED, _LEFT_OUT, _STATED, _RULE = (4.0, 1.5), (-1.0, 1.0), (0.3, 0.7), (3.5, 1.5)


class TagVoteViews:
    """A column or a model gives a whole answer. A rule or a topic speaks of its one tag alone.

    "votes" has a column for each pair of a voter and a tag that it can name. "cast" says which of
    the voters of whole answers have voted, and "stated" how sure they say they are.
    """

    def __init__(self, voters: Voters, frame: pd.DataFrame, views: Views, table: VoteTable) -> None:
        self.tags = np.array(voters.classes)
        own = np.array([NO_CLASS if v.class_id is None else v.class_id for v in voters.each])
        self.whole, self.single = np.flatnonzero(own == NO_CLASS), np.flatnonzero(own != NO_CLASS)
        self.single_tags = (own[self.single, None] == self.tags).astype(np.float32)
        self.stated = [np.sort(c[~np.isnan(c)]) for c in table.confidence.T[self.whole]]

    def transform(self, frame: pd.DataFrame, views: Views, table: VoteTable) -> dict[str, Array]:
        cast = table.votes != NO_CLASS
        named = present_in(table.votes[:, self.whole], self.tags)
        pairs = [named.reshape(len(cast), len(self.whole) * len(self.tags)), cast[:, self.single]]
        ranks = [*map(centred_ranks, table.confidence.T[self.whole], self.stated)]
        return {
            "votes": unit_rows(np.hstack(pairs, dtype=np.float32)),
            "cast": cast[:, self.whole].astype(np.float32),
            "stated": np.array(ranks, np.float32).reshape(len(self.whole), len(cast)).T,
        }

    def hints(self, views: Views) -> list[Hint]:
        pairs = (views.matrices["votes"] > 0).astype(np.float32)
        *by_voter, hits = np.hsplit(pairs, len(self.tags) * np.arange(1, len(self.whole) + 1))
        hints = [Hint(np.sqrt(hits @ self.single_tags), _RULE)] * bool(len(self.single))
        # Voters often err together, so each of several starts with a part of the weight.
        part = 1 / max(len(self.whole), 1)
        for place, named in enumerate(by_voter):
            left_out = views.matrices["cast"][:, [place]] - named
            hints += [Hint(named, (part * _NAMED[0], _NAMED[1])), Hint(left_out, _LEFT_OUT)]
            if len(self.stated[place]):
                hints.append(
                    Hint(views.matrices["stated"][:, [place]] * (named - left_out), _STATED)
                )
        return hints
