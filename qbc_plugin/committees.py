"""Finding the members in whatever a user calls a committee."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from qbc_plugin.ensembles import offered_members
from qbc_plugin.errors import QbcError
from qbc_plugin.estimators import (
    AlignedEstimator,
    EstimatorMembers,
    ForestMembers,
    as_array,
    locate,
)
from qbc_plugin.familiar import FOREST, is_familiar
from qbc_plugin.linear import LinearMembers
from qbc_plugin.measures import normalised_weights
from qbc_plugin.members import Members
from qbc_plugin.regression import are_regressors, regressor_members
from qbc_plugin.tags.members import tag_members
from qbc_plugin.tags.models import known_values
from qbc_plugin.trees import TreeMembers
from qbc_plugin.wrappers import Transforms, kind_of, listed, unwrap

_MOST_THREADS = 4  # each has its own working memory, and more mostly wait for the GIL
_cores: Callable[[], int] = cache(joblib.cpu_count)

_VOTING = (ensemble.VotingClassifier, ensemble.VotingRegressor)
_FORESTS = (ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)
_ON_ARRAYS = (*_FORESTS, ensemble.BaggingClassifier, ensemble.AdaBoostClassifier)


def members_of(
    committee: Any, weights: ArrayLike | None = None, n_jobs: int | None = None
) -> Members:
    """Read any fitted committee as members and weights.

    Where members know different classes, an unknown class has probability 0, or the lowest score.
    Your own members need ``classes_``, and ``predict``, ``predict_proba`` or ``decision_function``.

    The members of an ensemble are its ``estimators_``, with these differences:

    - AdaBoost: ``output="auto"`` means labels.
    - ``XGBRFClassifier``, and LightGBM with ``boosting_type="rf"``: the trees. "auto" means
      scores, whose mean is the model's own.
    - ``CalibratedClassifierCV``: the calibrated model of each fold.
    - ``StackingClassifier``: the first layer, but the mean probability is the stack's own.

    A classifier with a fixed or tuned threshold has its outputs moved, so that it is least sure at
    that threshold. A pipeline's transforms run once for all members.

    Args:
        committee: a modAL ``Committee`` or a list of classifiers; a forest, or a bagging,
            AdaBoost, voting, stacked or calibrated ensemble;
            an object with a ``qbc_members`` method; or any other classifier, as
            a committee of one. Learners, pipelines and searches around these are looked through.
            A committee of regressors has one column of scores, which are its predictions.
        weights: one for each member. By default the committee's ``member_weights_``, or a voting
            or AdaBoost ensemble's own, or equal weights.
        n_jobs: threads for tree and linear members, counted as joblib does. By default one for
            each core, up to 4 and up to ``OMP_NUM_THREADS``.

    Raises:
        NotFittedError: if a member has not been fitted.
    """
    if isinstance(committee, Members) and weights is None:
        return committee
    core, transforms = unwrap(committee)
    if isinstance(core, Members) or hasattr(core, "qbc_members"):
        offered = core if isinstance(core, Members) else core.qbc_members()
        return offered.copy(transforms, weights)
    if are_regressors(core):
        return regressor_members(core).copy(
            transforms, _own_weights(core) if weights is None else weights
        )
    _refuse_tags(core)
    if (inner := offered_members(core)) is not None:
        return inner.copy(transforms, weights)
    if isinstance(core, (*_ON_ARRAYS, ensemble.VotingClassifier)):
        classes = _classes(core)
        members = _ensemble_members(core, classes)
    else:
        classes, members, shared = _listed_members(core)
        transforms += shared
    shares = normalised_weights(_own_weights(core) if weights is None else weights, len(members))
    if isinstance(core, _FORESTS) and not is_familiar(core, FOREST):
        recode = core._validate_X_predict  # no public method gives the recoded rows
        return ForestMembers(members, classes, shares).copy([*transforms, recode])
    if isinstance(core, _ON_ARRAYS):
        transforms.append(partial(as_array, core))
    found = _fastest_path(members)(members, classes, shares)
    if isinstance(found, TreeMembers | LinearMembers):
        found.threads = _threads(n_jobs)
    if isinstance(core, ensemble.AdaBoostClassifier):  # boosting weighs votes, not probabilities
        found.offers = tuple(sorted(found.offers, key=lambda output: output != "label"))
    return found.copy(transforms)


def any_members(
    committee: Any, weights: ArrayLike | None = None, n_jobs: int | None = None
) -> Members:
    """As `members_of`, for callers that can also read a row of output for each tag of an item."""
    return tag_members(committee, weights) or members_of(committee, weights, n_jobs)


def _refuse_tags(core: Any) -> None:
    if any(map(known_values, listed(core))):
        raise QbcError(
            "The members predict tags, which only the measures, strategies and pruning take. "
            "Fit them on one label for each item."
        )


def _fastest_path(members: Sequence[AlignedEstimator]) -> type[EstimatorMembers]:
    estimators = [member.estimator for member in members]
    for path in (TreeMembers, LinearMembers):
        if all(map(path.suits, estimators)) and len({*map(_columns, estimators)}) == 1:
            return path
    return EstimatorMembers


def _columns(estimator: Any) -> tuple[Any, ...]:
    return getattr(estimator, "n_features_in_", None), *getattr(estimator, "feature_names_in_", ())


def _threads(n_jobs: int | None) -> int:
    if n_jobs is not None:
        if not isinstance(n_jobs, int | np.integer) or not n_jobs:
            raise QbcError(f"n_jobs must be a count of threads, or -1 for all, not {n_jobs!r}.")
        return int(joblib.effective_n_jobs(n_jobs))
    limit = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets it in its workers
    return max(1, min(_cores(), _MOST_THREADS, int(limit) if limit.isdigit() else _MOST_THREADS))


def _classes(estimator: Any) -> NDArray[Any]:
    name = type(estimator).__name__
    if not hasattr(estimator, "predict") and not hasattr(estimator, "fit"):
        raise QbcError(f"Expected a committee or a classifier, not {name}.")
    classes = getattr(estimator, "classes_", None)
    if classes is None:
        if not isinstance(estimator, BaseEstimator) and not hasattr(estimator, "fit"):
            raise QbcError(f"{name} has no classes_. Give it the classes that it predicts.")
        if kind_of(estimator) in ("regressor", "clusterer"):
            raise QbcError(
                f"{name} is not a classifier. Use classifiers, or a committee that holds only "
                "regressors: a list, a CommitteeRegressor, or scikit-learn's forests or bagging."
            )
        raise NotFittedError(f"{name} has no classes_. Fit every member first.")
    if np.ndim(classes[0]):
        raise QbcError(
            f"{name} has several outputs that are not tags. Fit it on one label for each item, "
            "or on a dense column of 0 and 1 for each tag."
        )
    return np.asarray(classes)


def _listed_members(core: Any) -> tuple[NDArray[Any], list[AlignedEstimator], Transforms]:
    if not (estimators := listed(core)):
        raise QbcError("The committee has no members. Give it at least one classifier.")
    insides, transforms = zip(*map(unwrap, estimators), strict=True)
    shared: Transforms = []
    if all(own == transforms[0] for own in transforms):  # the very same objects, so run them once
        estimators, shared = list(insides), transforms[0]
    known = [_classes(estimator) for estimator in estimators]
    if len({isinstance(classes[0], str) for classes in known}) > 1:
        raise QbcError("Some members' classes are text and some are numbers. Use one kind.")
    classes = np.unique(np.concatenate(known))
    pairs = zip(estimators, known, strict=True)
    return classes, [AlignedEstimator(each, locate(own, classes)) for each, own in pairs], shared


def _ensemble_members(core: Any, classes: NDArray[Any]) -> list[AlignedEstimator]:
    subsets: Sequence[Any] = getattr(core, "estimators_features_", [None] * len(core.estimators_))
    members, boosted = [], isinstance(core, ensemble.AdaBoostClassifier)
    for estimator, inputs in zip(core.estimators_, subsets, strict=True):
        # Ensembles fit their members on encoded labels, but boosted and frozen ones see real ones.
        real = boosted or isinstance(estimator, FrozenEstimator)
        own = estimator.classes_
        positions = locate(own, classes) if real else np.asarray(own, np.intp)
        whole = inputs is None or np.array_equal(inputs, np.arange(core.n_features_in_))
        members.append(AlignedEstimator(estimator, positions, None if whole else inputs))
    return members


def _own_weights(core: Any) -> Any:
    if getattr(core, "member_weights_", None) is not None:
        return core.member_weights_
    if isinstance(core, _VOTING) and core.weights is not None:
        pairs = zip(core.estimators, core.weights, strict=True)
        return [weight for (_, estimator), weight in pairs if estimator != "drop"]
    if isinstance(core, ensemble.AdaBoostClassifier):
        return core.estimator_weights_[: len(core.estimators_)]
    return None
