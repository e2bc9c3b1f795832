"""What a learner needs to fit its estimator on tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier

from qbc_plugin.errors import QbcError
from qbc_plugin.tags.constants import TagClassifier
from qbc_plugin.tags.labels import USE_COLUMNS, is_indicator
from qbc_plugin.wrappers import kind_of, unwrap


def has_tags(estimator: Any, y: NDArray[Any]) -> bool:
    """Whether ``estimator`` would read these labels as tags."""
    several = y.ndim == 2 and y.shape[1] > 1
    return several and kind_of(estimator) == "classifier" and is_indicator(y)


def check_tag_form(estimator: Any, y: NDArray[Any], classes: Any) -> None:
    """Refuse the ways of teaching tags that a learner would mistake for classes."""
    if classes is not None and has_tags(estimator, y):
        raise QbcError("With a column for each tag, the tags are known. Leave out classes=.")
    nested = y.dtype == object and any(isinstance(each, list | set | np.ndarray) for each in y.flat)
    if nested and kind_of(estimator) == "classifier":
        raise QbcError(f"Some labels are lists or sets. {USE_COLUMNS}")


@contextmanager
def allowing_constant_tags(estimator: Any, y: NDArray[Any]) -> Iterator[None]:
    """Within the block, a multi-output classifier or chain fits as one-vs-rest does.

    Most models refuse a single class, so one rare tag would otherwise hold up all the others.
    """
    core = unwrap(estimator)[0]
    by_tag = isinstance(core, MultiOutputClassifier | ClassifierChain) and has_tags(core, y)
    if not by_tag or (y != y[:1]).any(axis=0).all():
        yield
        return
    # Up to scikit-learn 1.8, a chain also takes its model under the longer name.
    name = "base_estimator" if getattr(core, "estimator", None) is None else "estimator"
    own = getattr(core, name)
    setattr(core, name, TagClassifier(own))
    try:
        yield
    finally:
        setattr(core, name, own)
