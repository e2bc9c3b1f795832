"""Weighted kinds of the committees that have no weights of their own.

Pickles name these classes, so they stay at this path.
"""

from typing import Any, Self

import numpy as np
from sklearn import ensemble
from sklearn.utils.metaestimators import available_if

import qbc_plugin
from qbc_plugin.arrays import Floats
from qbc_plugin.tags.members import tag_members


class WeightedList(list[Any]):
    """Classifiers, with the weights that the query strategies give them."""

    member_weights_: Floats


class _Weighted:
    """Predicts by ``member_weights_``. A new fit makes new members, and drops the weights."""

    member_weights_: Floats | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **options: Any) -> Self:
        self.member_weights_ = None
        super().fit(X, y, sample_weight=sample_weight, **options)  # type: ignore[misc]
        return self

    def predict_proba(self, X: Any) -> Any:
        if tags := tag_members(self):  # a forest gives a table for each tag, of the values it saw
            mean = tags.by_tag(tags.mean(X, "proba"))
            return [mean[:, known, tag] for tag, known in enumerate(tags.models[0].known)]
        members = qbc_plugin.members_of(self)
        return members.mean(X, "proba" if "proba" in members.offers else "label")

    def predict_log_proba(self, X: Any) -> Any:
        proba = self.predict_proba(X)
        return [*map(np.log, proba)] if isinstance(proba, list) else np.log(proba)


class WeightedRandomForestClassifier(_Weighted, ensemble.RandomForestClassifier):  # type: ignore[misc]
    pass


class WeightedExtraTreesClassifier(_Weighted, ensemble.ExtraTreesClassifier):  # type: ignore[misc]
    pass


class WeightedBaggingClassifier(_Weighted, ensemble.BaggingClassifier):  # type: ignore[misc]
    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        scores = qbc_plugin.members_of(self).mean(X, "score")
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


WEIGHTED_KIND = {
    ensemble.RandomForestClassifier: WeightedRandomForestClassifier,
    ensemble.ExtraTreesClassifier: WeightedExtraTreesClassifier,
    ensemble.BaggingClassifier: WeightedBaggingClassifier,
}


def weigh(committee: Any, weights: Floats) -> Any:
    """``committee``, which may be changed, as a kind that honours ``weights``."""
    if not np.ptp(weights):
        if getattr(committee, "member_weights_", None) is not None:
            committee.member_weights_ = None
        return committee
    if isinstance(committee, list | tuple):
        committee = WeightedList(committee)
    else:
        committee = as_kind(committee, _weighted_kind(committee))
    committee.member_weights_ = weights
    return committee


def as_kind(committee: Any, kind: type) -> Any:
    """An instance of a subclass, with the same state."""
    other: Any = object.__new__(kind)
    vars(other).update(vars(committee))
    return other


def _weighted_kind(committee: Any) -> type:
    kind = type(committee)
    if kind in WEIGHTED_KIND or isinstance(committee, _Weighted):
        return WEIGHTED_KIND.get(kind, kind)
    ours = qbc_plugin.Committee
    if issubclass(kind, ours):
        return kind
    if issubclass(ours, kind):  # modAL's own
        return ours
    raise qbc_plugin.QbcError(
        f"{kind.__name__} cannot weigh its members. Leave out weighted=True, or prune its "
        "members as a list."
    )
