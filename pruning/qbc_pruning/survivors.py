"""A committee of the same kind with only some of its members."""

import copy
from collections.abc import Sequence
from typing import Any

import modAL
import numpy as np
from sklearn import ensemble
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.fitting import EncodedClassifier
from qbc_plugin.learners import Committee
from qbc_plugin.regression import FORESTS
from qbc_plugin.tags.members import tag_members
from qbc_plugin.wrappers import unwrap
from qbc_pruning.weighted import WEIGHTED_KIND, as_kind, weigh


def keep_members(committee: Any, kept: Sequence[int], weights: Floats) -> Any:
    """A shallow copy with the members at ``kept``. ``committee`` is left as it was."""
    if unwrap(committee)[0] is not committee:
        return _rewrapped(committee, kept, weights)
    if hasattr(committee, "with_members"):
        return committee.with_members(kept, weights)
    if isinstance(committee, ensemble.VotingClassifier | ensemble.VotingRegressor):
        return _voting(committee, kept, weights)
    if isinstance(committee, ensemble.AdaBoostClassifier):
        return _boosted(committee, kept, weights)
    if isinstance(committee, (*WEIGHTED_KIND, *FORESTS, ensemble.BaggingRegressor)):
        return weigh(_bagged(committee, kept), weights)
    if hasattr(committee, "learner_list"):
        return weigh(_modal(committee, kept), weights)
    if isinstance(committee, list | tuple):
        listed = _pick(committee, kept)
        return weigh(tuple(listed) if isinstance(committee, tuple) else listed, weights)
    model = committee.estimator if isinstance(committee, EncodedClassifier) else committee
    raise QbcError(
        f"{type(model).__name__} has no members that can be dropped. Pass a modAL Committee, "
        "a list of classifiers, or scikit-learn's forests, bagging, voting or AdaBoost."
    )


def _pick(values: Sequence[Any], kept: Sequence[int]) -> list[Any]:
    return [values[position] for position in kept]


def _rewrapped(wrapper: Any, kept: Sequence[int], weights: Floats) -> Any:
    if isinstance(wrapper, FrozenEstimator):
        return FrozenEstimator(keep_members(wrapper.estimator, kept, weights))
    small = copy.copy(wrapper)
    if isinstance(wrapper, Pipeline):
        *before, (name, last) = wrapper.steps
        small.steps = [*before, (name, keep_members(last, kept, weights))]
    else:
        slot = "best_estimator_" if hasattr(wrapper, "best_estimator_") else "estimator"
        setattr(small, slot, keep_members(getattr(wrapper, slot), kept, weights))
    return small


def _bagged(original: Any, kept: Sequence[int]) -> Any:
    small, state = copy.copy(original), vars(original)
    small.n_estimators = len(kept)
    # Bagging redraws estimators_samples_ from its seeds. A warm start keeps only the newest.
    for name in ("estimators_", "estimators_features_", "_seeds"):
        if len(state.get(name, ())) == len(original.estimators_):
            setattr(small, name, _pick(state[name], kept))
        elif name in state:
            setattr(small, name, [])
    for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
        vars(small).pop(name, None)  # they describe the full ensemble
    return small


def _boosted(original: Any, kept: Sequence[int], weights: Floats) -> Any:
    small = copy.copy(original)
    small.n_estimators, small.estimators_ = len(kept), _pick(original.estimators_, kept)
    small.estimator_errors_ = original.estimator_errors_[list(kept)]
    small.estimator_weights_ = weights * original.estimator_weights_[list(kept)].sum()
    vars(small).pop("member_weights_", None)
    return small


def _voting(original: Any, kept: Sequence[int], weights: Floats) -> Any:
    small = copy.copy(original)
    places = _pick([i for i, pair in enumerate(original.estimators) if pair[1] != "drop"], kept)
    small.estimators = _pick(original.estimators, places)
    small.estimators_ = _pick(original.estimators_, kept)
    names = [name for name, _ in small.estimators]
    small.named_estimators_ = Bunch(**dict(zip(names, small.estimators_, strict=True)))
    small.weights = weights.tolist() if np.ptp(weights) else None
    if small.weights and original.weights is not None:
        own = _pick(original.weights, places)
        if sum(own) and np.allclose(own, weights * sum(own), rtol=1e-12, atol=0):
            small.weights = own  # rescaled, they would round, and tied votes fall otherwise
    vars(small).pop("member_weights_", None)
    return small


def _modal(original: Any, kept: Sequence[int]) -> Any:
    small = copy.copy(original)
    if type(small) is modAL.Committee and tag_members(small):
        small = as_kind(small, Committee)  # modAL's own would predict one class for each row
    small.learner_list = _pick(original.learner_list, kept)
    if hasattr(small, "_set_classes"):  # vote_proba fails if no member knows one of the classes
        small._set_classes()
    return small
