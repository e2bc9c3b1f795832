"""Finding the members in whatever a user calls a committee."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from qbc_plugin.errors import QbcError
from qbc_plugin.estimators import EstimatorMembers, Member, locate
from qbc_plugin.measures import normalised_weights
from qbc_plugin.members import Members

Transforms = list[Callable[[Any], Any]]

_ON_ARRAYS = (
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
    ensemble.BaggingClassifier,
    ensemble.AdaBoostClassifier,
)


def members_of(committee: Any, weights: ArrayLike | None = None) -> Members:
    """Read any fitted committee as members and weights.

    Args:
        committee: a modAL ``Committee`` or a list of classifiers; a forest, bagging, AdaBoost or
            voting ensemble; an object with a ``qbc_members`` method; or any other classifier, as
            a committee of one. Learners, pipelines and searches around these are looked through.
        weights: one for each member. By default the committee's ``member_weights_``, or a voting
            or AdaBoost ensemble's own, or equal weights.

    Raises:
        NotFittedError: if a member has not been fitted.
    """
    if isinstance(committee, Members) and weights is None:
        return committee
    core, transforms = unwrap(committee)
    if isinstance(core, Members) or hasattr(core, "qbc_members"):
        offered = core if isinstance(core, Members) else core.qbc_members()
        return offered.copy(transforms, weights)
    if isinstance(core, (*_ON_ARRAYS, ensemble.VotingClassifier)):
        classes = _classes(core)
        members = _ensemble_members(core, classes)
    else:
        classes, members = _listed_members(core)
    if isinstance(core, _ON_ARRAYS):
        transforms.append(partial(_as_array, core))
    shares = normalised_weights(_own_weights(core) if weights is None else weights, len(members))
    found = EstimatorMembers(members, classes, shares)
    if isinstance(core, ensemble.AdaBoostClassifier):  # boosting weighs votes, not probabilities
        found.offers = tuple(sorted(found.offers, key=lambda output: output != "label"))
    return found.copy(transforms)


def unwrap(model: Any) -> tuple[Any, Transforms]:
    """What is inside learners, pipelines and searches, and the transforms on the way to it."""
    transforms: Transforms = []
    while not hasattr(type(model), "qbc_members"):
        if isinstance(model, Pipeline):
            steps = [step for _, step in model.steps]
            transforms += [step.transform for step in steps[:-1] if hasattr(step, "transform")]
            model = steps[-1]
        elif _is_learner(model) or isinstance(model, FrozenEstimator):
            model = model.estimator
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            break
    return model, transforms


def _is_learner(model: Any) -> bool:
    return hasattr(model, "query_strategy") and hasattr(model, "estimator")


def _classes(estimator: Any) -> NDArray[Any]:
    name = type(estimator).__name__
    if not hasattr(estimator, "predict") and not hasattr(estimator, "fit"):
        raise QbcError(f"Expected a committee or a classifier, not {name}.")
    if isinstance(estimator, BaseEstimator) and is_regressor(estimator):
        raise QbcError(f"{name} is a regressor. A committee's members must be classifiers.")
    classes = getattr(estimator, "classes_", None)
    if classes is None:
        raise NotFittedError(f"{name} has no classes_. Fit every member first.")
    if np.ndim(classes[0]):
        raise QbcError(f"{name} has several outputs. Fit it on one label for each item.")
    return np.asarray(classes)


def _listed_members(core: Any) -> tuple[NDArray[Any], list[Member]]:
    listed = core if isinstance(core, list | tuple) else getattr(core, "learner_list", [core])
    if not listed:
        raise QbcError("The committee has no members. Give it at least one classifier.")
    estimators = [each.estimator if _is_learner(each) else each for each in listed]
    known = [_classes(estimator) for estimator in estimators]
    if len({isinstance(classes[0], str) for classes in known}) > 1:
        raise QbcError("Some members' classes are text and some are numbers. Use one kind.")
    classes = np.unique(np.concatenate(known))
    pairs = zip(estimators, known, strict=True)
    return classes, [Member(estimator, locate(own, classes)) for estimator, own in pairs]


def _ensemble_members(core: Any, classes: NDArray[Any]) -> list[Member]:
    subsets: Sequence[Any] = getattr(core, "estimators_features_", [None] * len(core.estimators_))
    members = []
    for estimator, inputs in zip(core.estimators_, subsets, strict=True):
        # Ensembles fit their members on encoded labels, but boosted and frozen ones see real ones.
        real = isinstance(core, ensemble.AdaBoostClassifier) or isinstance(
            estimator, FrozenEstimator
        )
        own = estimator.classes_
        positions = locate(own, classes) if real else np.asarray(own, np.intp)
        members.append(Member(estimator, positions, inputs))
    return members


def _own_weights(core: Any) -> Any:
    if getattr(core, "member_weights_", None) is not None:
        return core.member_weights_
    if isinstance(core, ensemble.VotingClassifier) and core.weights is not None:
        pairs = zip(core.estimators, core.weights, strict=True)
        return [weight for (_, estimator), weight in pairs if estimator != "drop"]
    if isinstance(core, ensemble.AdaBoostClassifier):
        return core.estimator_weights_[: len(core.estimators_)]
    return None


def _as_array(core: Any, X: Any) -> Any:
    """What the ensemble hands to its members, once it has checked the columns."""
    options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
    return validate_data(core, X, reset=False, **options)
