"""The default learner: grow a committee, prune it, and ask where it disagrees."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qbc_labeling.learners import queueing
from qbc_labeling.learners.base import (
    ColdStart,
    Fit,
    MemberRecord,
    MemberVotes,
    ModelFit,
    Pool,
    RoundInput,
)
from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.training_set import ClassNames
from qbc_labeling.model.views import Views
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from qbc_labeling.learners.vote_features import VoteFeatures
    from qbc_labeling.model.committee import CommitteeClassifier


class CommitteeLearner:
    """Fits committees on a pool, whose features it keeps from round to round.

    Args:
        pool: the session's rows.
        committee: "mixed" or "trees".
        prune: whether EAP_Log prunes the committee.
        strategy: "logistic_disagreement", "random", the name of another measure in qbc_plugin,
            or a modAL-style ``strategy(committee, X, n_instances=n)``.
    """

    def __init__(
        self,
        pool: Pool,
        *,
        committee: str = "mixed",
        prune: bool = True,
        strategy: queueing.Strategy = queueing.DEFAULT_STRATEGY,
    ) -> None:
        if committee not in ("mixed", "trees"):
            raise QbcError(f"The committee must be 'mixed' or 'trees', not {committee!r}.")
        self.pool, self.committee, self.prune = pool, committee, prune
        self.strategy = queueing.checked_strategy(strategy)
        self.recipe: dict[str, Any] = {"committee": committee, "pruned": prune}
        self._features: dict[bool, PoolFeatures] = {}
        self._vote_features: VoteFeatures | None = None

    @classmethod
    def like(cls, recipe: dict[str, Any], pool: Pool) -> Self:
        """The committee that made a saved round; the default one for any other learner's."""
        return cls(
            pool, committee=recipe.get("committee", "mixed"), prune=recipe.get("pruned", True)
        )

    def features(self, embedded: bool) -> PoolFeatures:
        if embedded not in self._features:
            self._features = {embedded: PoolFeatures(self.pool, embedded=embedded)}
        return self._features[embedded]

    def vote_features(self, given: RoundInput) -> VoteFeatures:
        from qbc_labeling.learners.vote_features import VoteFeatures

        features, known = self.features(given.embedded), self._vote_features
        if known is None or (known.features, known.voters) != (features, given.voters):
            known = self._vote_features = VoteFeatures(self.pool, features, given.voters)
        return known

    def fit(self, given: RoundInput) -> Fit:
        voted = self.vote_features(given).views.voted if given.voters else given.labels[:0]
        if len(voted) and given.answer_type.can_learn(np.append(given.labels, voted)):
            with one_thread():
                return VoteFit(self, given)
        if not given.answer_type.can_learn(given.labels):
            return ColdStart(given, lambda: self.cold_start(given), self.recipe)
        with one_thread():
            return CommitteeFit(self, given)

    def cold_start(self, given: RoundInput) -> list[Ask]:
        with one_thread():
            return queueing.cold_start(self.pool, given, self.strategy)


class CommitteeFit(ModelFit):
    def __init__(self, learner: CommitteeLearner, given: RoundInput) -> None:
        self.given, self._learner = given, learner
        self.features = features = learner.features(given.embedded)
        self._labelled = self._views_of(given.items)
        self._rows = np.concatenate([given.pool, given.carried]).astype(np.intp)
        self._views = self._views_of(self._rows)
        names = None
        if len(given.class_texts) and self._labelled.has(["ngrams"]):
            names = ClassNames(given.classes, features.of_names(given.class_texts))
        self.committee = self._grow(self._views[: len(given.pool)], names)
        self.classes = self.committee.classes_
        self.recipe = learner.recipe | {"views": [*self._views.matrices]} | features.space.recipe()

    def outputs(self, rows: Ints) -> Floats:
        return self.committee.qbc_members().mean(self._views_of(rows), "proba")

    def confidence(self, outputs: Floats) -> Floats:
        return self.committee.calibration_.confidence(outputs)

    @property
    def held_out(self) -> Floats:
        return self.committee.evidence_.held_out

    @cached_property
    def member_votes(self) -> MemberVotes:
        seen, ids = self.committee.evidence_, np.append(self.classes, NO_CLASS)
        records = [
            MemberRecord(name, None if np.isnan(error) else float(error), float(weight))
            for name, error, weight in zip(seen.names, seen.errors, seen.weights, strict=True)
        ]
        return MemberVotes(records, ids[seen.votes], seen.sample, ids[seen.sample_votes])

    @cached_property
    def pool_outputs(self) -> Floats:
        return self._outputs[: len(self.given.pool)]

    def most_informative(self) -> list[Ask]:
        _, ranking, margin = self.given.answer_type.decide(self._outputs, self.classes)
        scored = queueing.Scored(
            self.committee,
            self._labelled,
            self._rows,
            self._views,
            self._outputs,
            margin,
            ranking,
            self._classes_met,
        )
        with one_thread():
            return queueing.after_round(self.given, self._learner.strategy, scored)

    def model(self) -> Pipeline:
        from sklearn.pipeline import Pipeline

        from qbc_labeling.model.featurizer import Featurizer
        from qbc_labeling.model.parsing import CellParser

        pool = self._learner.pool
        featurizer = Featurizer([*pool.columns], pool.embed_model if self.given.embedded else None)
        featurizer.space_ = self.features.space.serving(self._views_read)
        steps = {"cells": CellParser(featurizer.columns), "features": featurizer}
        return Pipeline([*steps.items(), ("committee", self.committee)])

    @property
    def _classes_met(self) -> Ints:
        return self.given.labels

    @property
    def _views_read(self) -> set[str]:
        return self.committee.views_read()

    def _views_of(self, rows: Ints) -> Views:
        return self.features.of(rows)

    def _grow(self, pool: Views, names: ClassNames | None) -> CommitteeClassifier:
        # Imported late: a cold start should not wait for scikit-learn.
        from qbc_labeling.model.committee import CommitteeClassifier

        given, learner = self.given, self._learner
        return CommitteeClassifier(
            learner.committee, prune=learner.prune, random_state=given.seed
        ).fit(self._labelled, given.labels, pool, audited=given.audited, names=names)

    @cached_property
    def _outputs(self) -> Floats:
        """On the pool, and then on the carried items."""
        with one_thread():
            return self.committee.qbc_members().mean(self._views, "proba")


class VoteFit(CommitteeFit):
    """It needs no label."""

    has_learned = True

    def __init__(self, learner: CommitteeLearner, given: RoundInput) -> None:
        self._vote_features = learner.vote_features(given)
        self.vote_views = self._vote_features.views
        super().__init__(learner, given)

    def most_informative(self) -> list[Ask]:
        """Typical items come first, since only those are a fair test of the voters."""
        if len(self.given.items) >= queueing.OPENING:
            return super().most_informative()
        return self._learner.cold_start(self.given)

    def chances(self, outputs: Floats) -> Floats:
        """Calibrated, with a column for each of ``classes``."""
        return self.committee.calibration_.probabilities(outputs)

    def model(self) -> Pipeline:
        model = super().model()
        model["cells"].voters, model["features"].votes_ = self.given.voters, self.vote_views
        model["cells"].coverage = self._vote_features.coverage
        return model

    @property
    def _classes_met(self) -> Ints:
        labels, votes = self.given.labels, self.vote_views
        return np.append(labels, votes.voted) if votes.confirmed else labels

    @property
    def _views_read(self) -> set[str]:
        taught = self.vote_views.committee
        return self.committee.views_read() | (taught.views_read() if taught else set())

    def _views_of(self, rows: Ints) -> Views:
        return self._vote_features.of(rows)

    def _grow(self, pool: Views, names: ClassNames | None) -> CommitteeClassifier:
        from qbc_labeling.model.vote_committee import VoteCommittee

        given, learner = self.given, self._learner
        committee = VoteCommittee(learner.committee, prune=learner.prune, random_state=given.seed)
        return committee.fit_with_votes(
            self._labelled,
            given.labels,
            pool,
            audited=given.audited,
            names=names,
            voters=given.voters.each,
            votes=self.vote_views,
        )
