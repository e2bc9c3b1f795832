"""Votes from a fitted committee, or from an estimator refitted on resamples."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from qbc_plugin import members_of
from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.regression import are_regressors
from qbc_plugin.rows import count_rows, sliceable, take_rows
from qbc_plugin.wrappers import kind_of


def check_loss(model: Any, loss: str) -> None:
    if loss != "squared" and (are_regressors(model) or kind_of(model) == "regressor"):
        raise QbcError('Regressors predict numbers, not classes. Pass loss="squared".')


def committee_votes(committee: Any, X: Any) -> tuple[NDArray[Any], Floats]:
    """The members' labels for ``X``, shape (n_samples, n_members), and their weights."""
    try:
        members = members_of(committee)
        if members.real_valued:
            return members.outputs(X)[..., 0], members.weights
        return members.classes[members.votes(X)], members.weights
    except NotFittedError:
        raise QbcError(
            "The committee is not fitted. Fit it, or give train=(X_train, y_train) to have it "
            "refitted on resamples."
        ) from None


def resampled_votes(
    estimator: Any, train: Any, X: Any, resamples: int, random_state: Any, n_jobs: int | None
) -> NDArray[Any]:
    """The labels for ``X`` from clones fitted on bootstrap samples: (n_samples, resamples)."""
    if not hasattr(estimator, "fit"):
        raise QbcError(f"train= needs an estimator to refit, not {type(estimator).__name__}.")
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise QbcError("Give the training data as a pair: train=(X_train, y_train).")
    rows, labels = sliceable(train[0]), np.asarray(train[1])
    if labels.shape != (count_rows(rows),) or not len(labels):
        raise QbcError(
            f"y_train must have one label for each of the {count_rows(rows)} training rows, "
            f"not shape {labels.shape}."
        )
    if not isinstance(resamples, int | np.integer) or resamples < 2:
        raise QbcError(f"resamples must be a whole number of 2 or more, not {resamples!r}.")
    seeds = np.random.default_rng(random_state).integers(2**31, size=resamples)
    fits = (delayed(_refit)(estimator, rows, labels, X, int(seed)) for seed in seeds)
    return np.column_stack(Parallel(n_jobs=n_jobs)(fits))


def _refit(estimator: Any, rows: Any, labels: NDArray[Any], X: Any, seed: int) -> NDArray[Any]:
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(labels), size=len(labels))
    if (labels[drawn] == labels[drawn[0]]).all():  # many estimators refuse a single class
        return np.repeat(labels[drawn[:1]], count_rows(X))
    model = clone(estimator, safe=False)
    # Each refit gets its own seed: the estimator's randomness is part of its variance.
    for name in sorted(model.get_params() if hasattr(model, "get_params") else ()):
        if name.rpartition("__")[2] == "random_state":
            model.set_params(**{name: int(rng.integers(2**31))})
    model.fit(take_rows(rows, drawn), labels[drawn])
    return np.asarray(model.predict(X))
