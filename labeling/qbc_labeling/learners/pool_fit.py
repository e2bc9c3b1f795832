"""What the fits of the default learner share, whatever an answer is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from qbc_labeling.learners import queueing
from qbc_labeling.learners.base import Ballots, MemberRecord, ModelFit, Pool, RoundInput
from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.views import Views
from qbc_plugin.arrays import Floats, Ints
from qbc_storage.records import Ask

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from qbc_labeling.learners.vote_features import VoteFeatures
    from qbc_labeling.model.space import FrameSpace
    from qbc_labeling.model.vote_table import VoteTable


class SetUp(Protocol):
    """A learner's options, and the features that it keeps."""

    pool: Pool
    committee: str
    prune: bool
    strategy: queueing.Strategy
    recipe: dict[str, Any]

    def features(self, embedded: bool) -> PoolFeatures: ...


class PoolFit(ModelFit):
    """A committee on a pool's views, and on those of its votes if ``vote_features`` are given."""

    committee: Any

    def __init__(
        self, learner: SetUp, given: RoundInput, vote_features: VoteFeatures | None = None
    ) -> None:
        self.given, self._learner, self.vote_features = given, learner, vote_features
        self.features = features = learner.features(given.embedded)
        self._labelled = self._views_of(given.items)
        self._rows = np.concatenate([given.pool, given.carried]).astype(np.intp)
        self._views = self._views_of(self._rows)
        names = None
        if len(given.class_texts) and self._labelled.has(["ngrams"]):
            names = features.of_names(given.class_texts)
        self.committee = self._grow(self._views[: len(given.pool)], names)
        self.classes = self.committee.classes_
        self.recipe = learner.recipe | {"views": [*self._views.matrices]} | features.space.recipe()

    @abstractmethod
    def outputs_on(self, views: Views) -> Floats: ...

    @abstractmethod
    def _votes_on(self, views: Views) -> Ints:
        """Answers' codes, shape (rows, members that pruning kept)."""

    @abstractmethod
    def _grow(self, pool: Views, names: Views | None) -> Any:
        """``names`` has a row for each of the declared classes."""

    def outputs(self, rows: Ints) -> Floats:
        return self.outputs_on(self._views_of(rows))

    def outputs_if(self, views: Views, votes: VoteTable | None) -> Floats:
        """On rows that are not in the pool, from their views in `served_space` and their votes."""
        if self.vote_features and votes:
            views = self.vote_features.of_new_rows(views, votes)
        return self.outputs_on(views)

    def served_space(self) -> FrameSpace:
        """It makes only the views that the committee reads."""
        return self.features.space.serving(self._views_read)

    def ballots(self, rows: Ints) -> Ballots:
        names = [member.name for member in self.committee.members_]
        return Ballots(names, self.committee.member_weights_, self._votes_on(self._views_of(rows)))

    def vote_chances(self, votes: Ints, outputs: Floats) -> Floats:
        """The chance that each vote is right, shape (rows, voters). It needs ``vote_features``."""
        raise NotImplementedError

    @cached_property
    def pool_outputs(self) -> Floats:
        return self._outputs[: len(self.given.pool)]

    def most_informative(self) -> list[Ask]:
        """With voters, typical items come first, since only those are a fair test of them."""
        given, strategy = self.given, self._learner.strategy
        with one_thread():
            if self.vote_features and len(given.items) < queueing.OPENING:
                return queueing.cold_start(self._learner.pool, given, strategy)
            return queueing.after_round(given, strategy, self._scored())

    def model(self) -> Pipeline:
        from sklearn.pipeline import Pipeline

        from qbc_labeling.model.featurizer import Featurizer
        from qbc_labeling.model.parsing import CellParser

        pool = self._learner.pool
        featurizer = Featurizer([*pool.columns], pool.embed_model if self.given.embedded else None)
        featurizer.space_ = self.served_space()
        cells = CellParser(featurizer.columns)
        if self.vote_features:
            cells.voters, cells.coverage = self.given.voters, self.vote_features.coverage
            featurizer.votes_ = self.vote_features.views
        return Pipeline([("cells", cells), ("features", featurizer), ("committee", self.committee)])

    def _scored(self) -> queueing.Scored:
        answers = self.given.answer_type
        _, ranking, margin = answers.decide(self._outputs, self.classes)
        return queueing.Scored(
            self.committee,
            self._labelled,
            self._rows,
            self._views,
            self._outputs,
            margin,
            ranking,
            answers.classes_in(self.given.labels),
        )

    @property
    def _views_read(self) -> set[str]:
        return set(self.committee.views_read())

    def _views_of(self, rows: Ints) -> Views:
        return (self.vote_features or self.features).of(rows)

    @cached_property
    def _outputs(self) -> Floats:
        """On the pool, and then on the carried items."""
        with one_thread():
            return self.outputs_on(self._views)


def member_records(names: Iterable[str], errors: Floats, weights: Floats) -> list[MemberRecord]:
    return [
        MemberRecord(name, None if np.isnan(error) else float(error), float(weight))
        for name, error, weight in zip(names, errors, weights, strict=True)
    ]
