"""A pool's features together with the views of its votes, kept from round to round."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qbc_labeling.learners.base import Pool
from qbc_labeling.learners.pool_features import CACHED_ROWS, PoolFeatures, row_places
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.space import FIT_ROWS
from qbc_labeling.model.tag_votes import TagVoteViews
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.vote_views import VoteViews
from qbc_labeling.model.voter import Voters
from qbc_plugin.arrays import NO_CLASS, Ints

_VIEWS: dict[str, Callable[..., Any]] = {"one_class": VoteViews, "tags": TagVoteViews}


class VoteFeatures:
    def __init__(self, pool: Pool, features: PoolFeatures, voters: Voters) -> None:
        self._pool, self.features, self.voters = pool, features, voters
        sample = np.argsort(row_places(len(pool)))[:FIT_ROWS]
        self.coverage = (pool.votes(voters, sample).votes != NO_CLASS).mean(axis=0).tolist()
        rows = np.union1d(sample, pool.voted_rows(voters))
        rows = rows[(pool.votes(voters, rows).votes != NO_CLASS).any(axis=1)]
        rows = rows[sample_of(len(rows), FIT_ROWS)]
        # A row's copy would tell the committee its vote.
        rows = rows[~pool.frame(rows).duplicated().to_numpy()]
        table = pool.votes(voters, rows)
        self.voted = np.unique(table.votes[table.votes != NO_CLASS])
        with one_thread():
            self.views = _VIEWS[voters.answer_type](
                voters, pool.frame(rows), features.of(rows), table
            )

    def of(self, rows: Ints) -> Views:
        usual, rows = self.features.of(rows), rows.astype(np.intp)
        if len(self._pool) > CACHED_ROWS:
            return Views(usual.matrices | self._compute(rows, usual))
        return Views(usual.matrices | self._whole[rows].matrices)

    def of_new_rows(self, usual: Views, table: VoteTable) -> Views:
        # The cells serve only to recognise the pool's rows, whose outputs are looked up.
        strangers = pd.DataFrame({"cells": np.full(len(usual), np.inf)})
        return Views(usual.matrices | self.views.transform(strangers, usual, table))

    @cached_property
    def _whole(self) -> Views:
        rows = np.arange(len(self._pool))
        return Views(self._compute(rows, self.features.of(rows)))

    def _compute(self, rows: Ints, usual: Views) -> dict[str, Array]:
        frame, table = self._pool.frame(rows), self._pool.votes(self.voters, rows)
        with one_thread():
            return dict(self.views.transform(frame, usual, table))
