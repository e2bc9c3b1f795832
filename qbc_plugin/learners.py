"""modAL's ActiveLearner and Committee, mended. They need no patch, and apply none."""

import copy
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Self

import modAL
import numpy as np
import pandas as pd
from modAL.uncertainty import uncertainty_sampling
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.utils import check_array, get_tags

from qbc_plugin.arrays import Floats
from qbc_plugin.committees import members_of
from qbc_plugin.errors import QbcError
from qbc_plugin.rows import as_batch, count_rows, sliceable, stack_rows, take_rows
from qbc_plugin.selection import Seed, generator
from qbc_plugin.strategies import vote_entropy_sampling

Strategy = Callable[..., Any]


class _Querying:
    query_strategy: Strategy

    def query(
        self, X_pool: Any, *args: Any, return_metrics: bool = False, **options: Any
    ) -> tuple[Any, ...]:
        """Run the strategy once. Returns positions, their rows and, if asked, their scores."""
        result = self.query_strategy(self, as_batch(X_pool), *args, **options)
        picks, scores = result if isinstance(result, tuple) else (result, None)
        if not return_metrics:
            return picks, take_rows(X_pool, picks)
        if scores is None:
            warnings.warn("The query strategy returns no scores.", stacklevel=2)
        return picks, take_rows(X_pool, picks), scores


class ActiveLearner(_Querying, modAL.ActiveLearner):  # type: ignore[misc]
    """modAL's learner, for any pool and any labels.

    It works on its own copy of ``estimator``, so several learners can be made from one. Once it
    has been fitted on a bootstrap sample it draws a new one for every fit, until it is given
    ``bootstrap=False``. ``random_state`` seeds those samples, and each holds every class.
    """

    estimator: Any

    def __init__(
        self,
        estimator: Any,
        query_strategy: Strategy = uncertainty_sampling,
        X_training: Any = None,
        y_training: Any = None,
        bootstrap_init: bool = False,
        on_transformed: bool = False,
        *,
        force_all_finite: bool = False,
        random_state: Seed = None,
        **fit_kwargs: Any,
    ) -> None:
        super().__init__(copy.deepcopy(estimator), query_strategy, on_transformed=on_transformed)
        self.bootstrap_init = bootstrap_init
        self.force_all_finite = force_all_finite
        self.random_state = random_state
        self._bagged: bool | None = None
        self._rng: np.random.Generator | None = None
        if X_training is not None:
            self.fit(X_training, y_training, **fit_kwargs)

    def __sklearn_clone__(self) -> Self:
        """The same settings, with no labels and no fit."""
        settings = self.get_params(deep=False) | {"X_training": None, "y_training": None}
        return type(self)(**settings | {"estimator": clone(self.estimator, safe=False)})

    def __sklearn_tags__(self) -> Any:
        """The estimator's kind, so that scikit-learn stratifies its folds and can score it."""
        tags = super().__sklearn_tags__()
        tags.requires_fit = False  # the estimator says so itself if it is not fitted
        if isinstance(self.estimator, BaseEstimator):
            own = get_tags(self.estimator)
            tags.estimator_type, tags.target_tags = own.estimator_type, own.target_tags
            tags.classifier_tags, tags.regressor_tags = own.classifier_tags, own.regressor_tags
        return tags

    def __repr__(self) -> str:
        # scikit-learn's would print the training rows, since they are arguments.
        labels = 0 if self.y_training is None else len(self.y_training)
        return f"<{type(self).__name__} of {self.estimator!r}, {labels} labels>"

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    def fit(self, X: Any, y: Any, bootstrap: bool | None = None, **fit_kwargs: Any) -> Self:
        """Forget all labels, and learn these."""
        X, y = self._checked(X, y)
        try:
            self._learn(X, y, bootstrap, fit_kwargs)
        except ValueError as error:
            if len(y) and (len(np.unique(y)) > 1 or "class" not in str(error)):
                raise
            # Many classifiers refuse a lone class. Until a second comes, queries are random.
            self.estimator = clone(self.estimator, safe=False)
        self.X_training, self.y_training = X, y  # last, so that rows that fail are not kept
        return self

    def teach(
        self,
        X: Any,
        y: Any,
        bootstrap: bool | None = None,
        only_new: bool = False,
        **fit_kwargs: Any,
    ) -> None:
        """Add labels and refit. With ``only_new``, fit on these alone and don't keep them."""
        if only_new:
            self._learn(*self._checked(X, y), bootstrap, fit_kwargs)
        else:
            self.fit(*self._joined(X, y), bootstrap, **fit_kwargs)

    # A committee calls these three. modAL's own passes bootstrap=False when it means "as before".

    def _add_training_data(self, X: Any, y: Any) -> None:
        self.X_training, self.y_training = self._joined(X, y)

    def _fit_to_known(self, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        if self.X_training is None:
            raise QbcError("The learner has no labels to fit on. Teach it some first.")
        return self.fit(self.X_training, self.y_training, bootstrap or None, **fit_kwargs)

    def _fit_on_new(self, X: Any, y: Any, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        self.teach(X, y, bootstrap or None, only_new=True, **fit_kwargs)
        return self

    def _checked(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        X, labels = sliceable(as_batch([X] if isinstance(X, str) else X)), np.atleast_1d(y)
        if y is None or count_rows(X) != len(labels):
            count = 0 if y is None else len(labels)
            raise QbcError(
                f"Give one label for each row: {count_rows(X)} rows, {count} labels. "
                "Pass a single row as a batch of one, such as X[[i]]."
            )
        if pd.isna(np.array(y, dtype=object, ndmin=1)).any():
            raise QbcError("Some labels are missing (None or NaN). Leave those rows out.")
        if self.force_all_finite:
            check_array(X, accept_sparse=True, ensure_2d=False, allow_nd=True, dtype=None)
        return X, labels

    def _joined(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        X, y = self._checked(X, y)
        if self.X_training is None or not len(self.y_training):
            return X, y
        if not len(y):
            return self.X_training, self.y_training
        known = np.asarray(self.y_training)
        if isinstance(known.flat[0], str) != isinstance(y.flat[0], str):
            raise QbcError(
                f"The label {y.tolist()[0]!r} is not of the same kind as {known.tolist()[0]!r}. "
                "Use text for all labels, or numbers for all."
            )
        if y.size == len(y) and known.size == len(known):  # flat labels and a column are alike
            y = y.reshape(-1, *known.shape[1:])
        if y.shape[1:] != known.shape[1:]:
            raise QbcError(
                f"The new labels have shape {y.shape}, but the earlier ones {known.shape}. "
                "Give each row as many as before."
            )
        return stack_rows(self.X_training, X), np.concatenate([known, y])

    def _learn(
        self, X: Any, y: NDArray[Any], bootstrap: bool | None, options: dict[str, Any]
    ) -> None:
        self._bagged = self._bagged if bootstrap is None else bootstrap
        if len(y) and (self.bootstrap_init if self._bagged is None else self._bagged):
            rows = self._resample(y)
            X, y = take_rows(X, rows), y[rows]
            options = {
                name: take_rows(value, rows) if name.endswith("sample_weight") else value
                for name, value in options.items()
            }
        self.estimator.fit(X, y, **options)

    def _resample(self, y: NDArray[Any]) -> NDArray[np.intp]:
        """A bootstrap sample in which the first draws are one from each class."""
        self._rng = self._rng or generator(self.random_state)
        rows = self._rng.integers(len(y), size=len(y))
        regressor = isinstance(self.estimator, BaseEstimator) and is_regressor(self.estimator)
        if y.ndim == 1 and not regressor:
            shuffled = self._rng.permutation(len(y))
            firsts = np.unique(y[shuffled], return_index=True)[1]
            rows[: len(firsts)] = shuffled[firsts]
        return rows.astype(np.intp)


class Committee(_Querying, ClassifierMixin, modAL.Committee):  # type: ignore[misc]
    """modAL's committee, for any pool and any labels.

    modAL's own learners in ``learner_list`` are replaced by mended copies. If ``member_weights_``
    is set, as pruning may do, predictions and queries use it.
    """

    def __init__(
        self,
        learner_list: Iterable[Any],
        query_strategy: Strategy = vote_entropy_sampling,
        on_transformed: bool = False,
    ) -> None:
        super().__init__([*map(_mended, learner_list)], query_strategy, on_transformed)

    def __sklearn_clone__(self) -> Self:
        """The same settings, with no labels and no fit."""
        return type(self)(
            **self.get_params(deep=False) | {"learner_list": clone(self.learner_list)}
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.learner_list!r}>"

    def query(self, X_pool: Any, *args: Any, **options: Any) -> tuple[Any, ...]:
        """As `ActiveLearner.query`, so ``query(X, 5)`` picks five."""
        if args and isinstance(args[0], bool):  # in modAL, return_metrics comes second
            options["return_metrics"], args = args[0], args[1:]
        return super().query(X_pool, *args, **options)

    def fit(self, X: Any, y: Any, **fit_kwargs: Any) -> Self:
        super().fit(X, y, **fit_kwargs)
        return self

    def teach(
        self,
        X: Any,
        y: Any,
        bootstrap: bool | None = None,
        only_new: bool = False,
        **fit_kwargs: Any,
    ) -> None:
        """Teach every member. If one refuses the labels, none keeps them."""
        before = [(learner.X_training, learner.y_training) for learner in self.learner_list]
        try:
            for learner in self.learner_list:
                learner.teach(X, y, bootstrap=bootstrap, only_new=only_new, **fit_kwargs)
                if only_new:  # modAL's committee keeps such labels, though its learner does not
                    learner._add_training_data(X, y)
        except ValueError:
            for learner, known in zip(self.learner_list, before, strict=True):
                learner.X_training, learner.y_training = known
            raise
        finally:
            self._set_classes()

    def rebag(self, **fit_kwargs: Any) -> None:
        """Refit each member on a new bootstrap sample, now and at every later ``teach``."""
        super().rebag(**fit_kwargs)
        self._set_classes()

    def vote(self, X: Any) -> NDArray[Any]:
        """Each member's label, shape (n_samples, n_members)."""
        members = members_of(self)
        return members.classes[members.votes(X)]

    def vote_proba(self, X: Any) -> Floats:
        """Each member's probabilities, shape (n_samples, n_members, n_classes)."""
        return members_of(self).outputs(X, "proba")

    def predict_proba(self, X: Any) -> Floats:
        """The members' mean probabilities or, if some have none, their shares of the vote."""
        members = members_of(self)
        return members.mean(X, "proba" if "proba" in members.offers else "label")

    def _set_classes(self) -> None:
        known: list[Any] = [
            getattr(learner.estimator, "classes_", None) for learner in self.learner_list
        ]
        fitted = known and all(classes is not None for classes in known)
        self.classes_ = np.unique(np.concatenate(known)) if fitted else None
        self.n_classes_ = 0 if self.classes_ is None else len(self.classes_)


def _mended(learner: Any) -> Any:
    if not hasattr(learner, "teach"):
        name = type(learner).__name__
        raise QbcError(f"A committee holds learners, not a {name}. Wrap it in an ActiveLearner.")
    if type(learner) is not modAL.ActiveLearner:
        return learner
    mended = ActiveLearner(
        learner.estimator, learner.query_strategy, on_transformed=learner.on_transformed
    )
    mended.X_training, mended.y_training = as_batch(learner.X_training), learner.y_training
    return mended
