"""Members that predict a number."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.utils.validation import check_is_fitted

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.estimators import as_array
from qbc_plugin.members import Members, Output
from qbc_plugin.wrappers import kind_of, listed, unwrap

FORESTS = (ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor)
_ENSEMBLES = (*FORESTS, ensemble.BaggingRegressor, ensemble.VotingRegressor)


class RegressorMembers(Members):
    """Each member's prediction is its score, in a single column that stands for no class."""

    real_valued = True

    def __init__(self, predictors: Sequence[Callable[[Any], Any]]) -> None:
        super().__init__([np.nan], np.ones(len(predictors)), ["score"])
        self._predictors = predictors

    def each(self, features: Any, output: Output) -> Iterator[Floats]:
        self.resolve(output)
        for predict in self._predictors:
            values = np.asarray(predict(features), float)
            if values.size != len(values):
                raise QbcError("A regressor has several outputs. Fit it on one number an item.")
            yield values.reshape(-1, 1)


def are_regressors(committee: Any) -> bool:
    """Whether it is a committee of regressors, fitted or not. A lone regressor is none."""
    core = unwrap(committee)[0]
    if isinstance(core, _ENSEMBLES):
        return True
    estimators = listed(core)
    several = bool(estimators) and estimators[0] is not core
    return several and all(kind_of(each) == "regressor" for each in estimators)


def regressor_members(core: Any) -> Members:
    for estimator in listed(core):
        check_is_fitted(estimator)
    if isinstance(core, FORESTS):
        trees = [partial(tree.predict, check_input=False) for tree in core.estimators_]
        return RegressorMembers(trees).copy([core._validate_X_predict])
    if isinstance(core, ensemble.BaggingRegressor):
        pairs = zip(core.estimators_, core.estimators_features_, strict=True)
        subsets = [partial(_predict_from, *pair) for pair in pairs]
        return RegressorMembers(subsets).copy([partial(as_array, core)])
    estimators = core.estimators_ if isinstance(core, _ENSEMBLES) else listed(core)
    return RegressorMembers([estimator.predict for estimator in estimators])


def _predict_from(estimator: Any, columns: Any, X: Any) -> Any:
    return estimator.predict(X[:, columns])
