"""The default learner: grow a committee, prune it, and ask where it disagrees."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qbc_labeling.learners import queueing
from qbc_labeling.learners.base import ColdStart, Fit, Pool, RoundInput
from qbc_labeling.learners.class_fits import fit_classes
from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.learners.tag_fit import TagFit
from qbc_labeling.model.ridge import one_thread
from qbc_plugin.errors import QbcError
from qbc_storage.records import Ask

if TYPE_CHECKING:
    from qbc_labeling.learners.vote_features import VoteFeatures

_FITS: dict[str, Callable[..., Fit]] = {"one_class": fit_classes, "tags": TagFit}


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
        votes = self.vote_features(given) if given.voters else None
        votes = votes if votes and len(votes.voted) else None
        answers = given.labels if votes is None else np.append(given.labels, votes.voted)
        if not given.answer_type.can_learn(answers):
            return ColdStart(given, lambda: self.cold_start(given), self.recipe)
        with one_thread():
            return _FITS[given.answer_type.name](self, given, votes)

    def cold_start(self, given: RoundInput) -> list[Ask]:
        with one_thread():
            return queueing.cold_start(self.pool, given, self.strategy)
