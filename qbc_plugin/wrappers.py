"""Looking through the learners, pipelines and searches around a model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

Transforms = list[Callable[[Any], Any]]


def unwrap(model: Any) -> tuple[Any, Transforms]:
    """What is inside learners, pipelines and searches, and the transforms on the way to it."""
    transforms: Transforms = []
    while not hasattr(type(model), "qbc_members"):
        if isinstance(model, Pipeline):
            steps = [step for _, step in model.steps]
            transforms += [step.transform for step in steps[:-1] if hasattr(step, "transform")]
            model = steps[-1]
        elif is_learner(model) or isinstance(model, FrozenEstimator):
            model = model.estimator
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            break
    return model, transforms


def is_learner(model: Any) -> bool:
    return hasattr(model, "query_strategy") and hasattr(model, "estimator")


def kind_of(model: Any) -> str | None:
    """scikit-learn's word for it, such as "classifier" or "regressor"; None for other objects."""
    core = unwrap(model)[0]
    return get_tags(core).estimator_type if isinstance(core, BaseEstimator) else None


def classes_of(model: Any) -> Any:
    """Its ``classes_``, which has an array for each output if it has several. None if unfitted."""
    core = unwrap(model)[0]
    if isinstance(core, MultiOutputClassifier) and hasattr(core, "estimators_"):
        return [each.classes_ for each in core.estimators_]  # its partial_fit does not list them
    return getattr(model, "classes_", None)


def listed(core: Any) -> list[Any]:
    """The estimators in a list or a modAL committee. Anything else is a list of one."""
    if isinstance(core, np.ndarray) and core.dtype == object:
        core = core.tolist()
    found = core if isinstance(core, list | tuple) else getattr(core, "learner_list", [core])
    return [each.estimator if is_learner(each) else each for each in found]
