"""What a learner or committee answers while its labels are too few to fit on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

_TOO_FEW = "The labels so far are too few to fit the model. Teach more, until waiting_ is False."


def is_waiting(model: Any) -> bool:
    """Whether the learner waits for labels or, in a committee, some learner does."""
    learners = getattr(model, "learner_list", [model])
    return any(getattr(learner, "waiting_", False) for learner in learners)


@contextmanager
def explaining_the_wait(model: Any) -> Iterator[None]:
    try:
        yield
    except NotFittedError as error:
        if is_waiting(model):
            raise NotFittedError(_TOO_FEW) from error
        raise


class Waiting:
    """Goes before a modAL class, whose own error would tell the user to call ``fit``."""

    def predict(self, X: Any, **options: Any) -> Any:
        with explaining_the_wait(self):
            return super().predict(X, **options)  # type: ignore[misc]

    def score(self, X: Any, y: Any, sample_weight: Any = None, **options: Any) -> Any:
        """NaN while there is no fit, so that a loop can note its score after every label."""
        options |= {} if sample_weight is None else {"sample_weight": sample_weight}
        try:
            return super().score(X, y, **options)  # type: ignore[misc]
        except NotFittedError:
            if not is_waiting(self):
                raise
        warnings.warn(f"The score is NaN. {_TOO_FEW}", stacklevel=2)
        return np.nan
