"""modAL's ActiveLearner and Committee, mended. They need no patch, and apply none."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, Self

import modAL
import numpy as np
from modAL.uncertainty import uncertainty_sampling
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_array, get_tags

from qbc_plugin.arrays import Floats, joined_classes
from qbc_plugin.committees import any_members, members_of
from qbc_plugin.errors import QbcError
from qbc_plugin.fitting import (
    are_alike,
    every_class,
    fit_if_possible,
    fit_labels,
    has_classes,
    options_for,
)
from qbc_plugin.measures import DECIMALS
from qbc_plugin.querying import Querying, Strategy
from qbc_plugin.rows import as_batch, count_rows, stack_rows, take_rows
from qbc_plugin.selection import Seed, generator
from qbc_plugin.strategies import vote_entropy_sampling
from qbc_plugin.tags.labels import column_names, in_order, label_array
from qbc_plugin.tags.members import TagMembers, tag_members
from qbc_plugin.tags.models import known_values
from qbc_plugin.tags.teaching import check_tag_form
from qbc_plugin.training import (
    bootstrap_rows,
    checked_batch,
    checked_weights,
    stack_labels,
    stack_weights,
)
from qbc_plugin.waiting import Waiting, explaining_the_wait, is_waiting
from qbc_plugin.wrappers import classes_of, kind_of


@contextmanager
def _all_or_nothing(learners: Iterable[Any]) -> Iterator[None]:
    """Put the learners back as they were if the block fails. A failed fit may be half done."""
    changing = ("estimator", "_rng")
    states = [
        (learner, {k: copy.deepcopy(v) if k in changing else v for k, v in vars(learner).items()})
        for learner in learners
    ]
    try:
        yield
    except BaseException:
        for learner, state in states:
            learner.__dict__ = state
        raise


class ActiveLearner(Querying, Waiting, modAL.ActiveLearner):  # type: ignore[misc]
    """modAL's learner, for any pool and any labels.

    It works on its own copy of ``estimator``, so several learners can be made from one. Once it
    has been fitted on a bootstrap sample it draws a new one for every fit, until it is given
    ``bootstrap=False``. ``random_state`` seeds those samples, and each holds every class.

    ``classes`` lists every class in advance: other labels are refused, and ``predict_proba`` has
    a column for each. With ``incremental``, ``teach`` gives only the new rows to ``partial_fit``.
    A classifier then needs ``classes``, and bagging repeats each row a Poisson(1) number of times.

    While the model needs more labels, the learner keeps them and waits: ``score`` is NaN with a
    warning, and ``predict`` raises. A class that is too rare for the model's folds is kept, but
    left out of the fit with a warning. For a model that takes only the labels 0, 1, 2 and so on,
    ``estimator`` is a wrapper whose ``estimator_`` is the fitted model; an ``eval_set`` is passed
    on as it is, so it needs those numbers. Gaps in ``X`` are left to the estimator, unless
    ``force_all_finite`` is true. A clone has no labels and no fit.

    Tags are a column of 0 and 1 each, in an array, a sparse matrix, a list of rows, or a DataFrame
    whose columns are matched by name. ``MultiLabelBinarizer`` makes them from lists of names. They
    take no ``classes``, and need one of this package's strategies. ``incremental`` works with
    ``MultiOutputClassifier`` and ``MLPClassifier``. If the model in a ``MultiOutputClassifier`` or
    a chain refuses a constant tag, the others are fitted, and each of its ``estimators_`` is a
    wrapper as above. Inside a search, the learner waits instead.

    Attributes:
        waiting_: whether its labels are too few to tell classes apart, so that queries are random.
    """

    estimator: Any
    X_training: Any
    y_training: Any
    # These stand in for what the pickles of earlier versions lack.
    classes: Any = None
    incremental = waiting_ = False
    _row_weights: Mapping[str, Floats] = MappingProxyType({})  # by the option that takes them
    _batch_size = 0
    _label_names: tuple[str, ...] = ()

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
        classes: Any = None,
        incremental: bool = False,
        **fit_kwargs: Any,
    ) -> None:
        super().__init__(copy.deepcopy(estimator), query_strategy, on_transformed=on_transformed)
        self.bootstrap_init = bootstrap_init
        self.force_all_finite = force_all_finite
        self.random_state = random_state
        self.classes, self.incremental = classes, incremental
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
        return self.estimator.classes_ if self.classes is None else np.unique(self.classes)

    def predict_proba(self, X: Any, **options: Any) -> Any:
        """With ``classes``, a column for each of them, and even odds until two have been learnt."""
        if kind_of(self.estimator) == "regressor":
            raise QbcError(
                "A regressor has no probabilities. Query with query_strategy=ambiguity_sampling."
            )
        known = getattr(self.estimator, "classes_", ())
        if self.classes is None:
            proba = self.estimator.predict_proba(X, **options)
            # Some models give a lone class a second column, and rank the rows by noise.
            return np.ones((len(proba), 1)) if self.waiting_ and len(known) == 1 else proba
        proba = np.zeros((count_rows(X), len(self.classes_)))
        if self.waiting_ or len(known) < 2:
            return proba + 1 / len(self.classes_)
        proba[:, np.searchsorted(self.classes_, known)] = self.estimator.predict_proba(X, **options)
        return proba

    def fit(self, X: Any, y: Any, bootstrap: bool | None = None, **fit_kwargs: Any) -> Self:
        """Forget all labels, and learn these."""
        with _all_or_nothing([self]):
            self.X_training, self.y_training, self._row_weights = None, None, {}
            self._label_names = ()
            self._add_training_data(X, y)
            self._refit(bootstrap, fit_kwargs)
        return self

    def teach(
        self,
        X: Any,
        y: Any,
        bootstrap: bool | None = None,
        only_new: bool = False,
        **fit_kwargs: Any,
    ) -> None:
        """Add labels and refit. With ``only_new``, fit on these alone and don't keep them.

        A ``sample_weight`` is kept with its rows. If the fit fails, the learner is as it was,
        for which the estimator is copied first. Give a weight for each new row, or for every row
        so far; other rows weigh 1. A pipeline's ``step__sample_weight`` works alike.
        """
        with _all_or_nothing([self]):
            if not only_new:
                self._add_training_data(X, y)
                if not self.incremental:
                    return self._refit(bootstrap, fit_kwargs)
                self._keep_weights(fit_kwargs)
            X, y = self._checked(X, y)
            sample = self._sample(X, y, bootstrap, checked_weights(fit_kwargs, len(y)))
            if self.incremental:
                self._update(*sample)
            else:
                self.estimator = fit_labels(self.estimator, *sample)
            self.waiting_ = not only_new and are_alike(self.estimator, self.y_training)
        return None

    # A committee calls these three. modAL's own passes bootstrap=False when it means "as before".

    def _add_training_data(self, X: Any, y: Any) -> None:
        before = 0 if self.y_training is None else len(self.y_training)
        self.X_training, self.y_training = self._joined(X, y)
        self._batch_size = len(self.y_training) - before

    def _fit_to_known(self, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        if self.X_training is None:
            raise QbcError("The learner has no labels to fit on. Teach it some first.")
        with _all_or_nothing([self]):
            self._refit(bootstrap or None, fit_kwargs)
        return self

    def _fit_on_new(self, X: Any, y: Any, bootstrap: bool = False, **fit_kwargs: Any) -> Self:
        self.teach(X, y, bootstrap or None, only_new=True, **fit_kwargs)
        return self

    def _refit(self, bootstrap: bool | None, options: dict[str, Any]) -> None:
        """Fit on every label that it has been taught."""
        X, y = self._checked(self.X_training, self.y_training)
        sample = self._sample(X, y, bootstrap, self._keep_weights(options))
        fitted = None if self.incremental else fit_if_possible(self.estimator, *sample)
        self.estimator = clone(self.estimator, safe=False) if fitted is None else fitted
        if self.incremental:
            self._update(*sample)
        self.waiting_ = are_alike(self.estimator, y) or (fitted is None and not self.incremental)

    def _update(self, X: Any, y: NDArray[Any], options: dict[str, Any]) -> None:
        if not hasattr(self.estimator, "partial_fit"):
            name = type(self.estimator).__name__
            raise QbcError(f"{name} has no partial_fit. Leave out incremental=True.")
        every = every_class(self.estimator, y, self.classes)
        if len(y):
            self.estimator.partial_fit(X, y, **every, **options)

    def _keep_weights(self, options: dict[str, Any]) -> dict[str, Any]:
        """``options`` with a weight for every row. Given ones are the last batch's, or all."""
        total = len(self.y_training)
        options = checked_weights(options, self._batch_size, total)
        self._row_weights = stack_weights(self._row_weights, options, total)
        return options | self._row_weights

    def _checked(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        check_tag_form(self.estimator, label_array(y), self.classes)
        X, labels = checked_batch(X, in_order(y, self._label_names), self.classes)
        self._label_names = self._label_names or column_names(y)
        if self.force_all_finite:
            check_array(X, accept_sparse=True, ensure_2d=False, allow_nd=True, dtype=None)
        return X, labels

    def _joined(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        X, y = self._checked(X, y)
        if self.X_training is None or not len(self.y_training):
            return X, y
        if not len(y):
            return self.X_training, self.y_training
        labels = stack_labels(np.asarray(self.y_training), y)
        return stack_rows(self.X_training, X), labels

    def _sample(
        self, X: Any, y: NDArray[Any], bootstrap: bool | None, options: dict[str, Any]
    ) -> tuple[Any, NDArray[Any], dict[str, Any]]:
        """What to fit on: all of these, or under bagging a sample."""
        self._bagged = self._bagged if bootstrap is None else bootstrap
        if not len(y) or not (self.bootstrap_init if self._bagged is None else self._bagged):
            return X, y, options
        rng = self._rng = self._rng or generator(self.random_state)
        if self.incremental:  # online bagging, which varies even a batch of one
            rows = np.arange(len(y)).repeat(rng.poisson(size=len(y)))
        else:
            rows = bootstrap_rows(y, rng, y.ndim == 1 and has_classes(self.estimator, y))
        return take_rows(X, rows), y[rows], options_for(rows, options)


class Committee(Querying, Waiting, ClassifierMixin, modAL.Committee):  # type: ignore[misc]
    """modAL's committee, for any pool and any labels.

    modAL's own learners in ``learner_list`` are replaced by mended copies. If ``member_weights_``
    is set, as pruning may do, predictions and queries use it.

    With tags, it predicts those whose mean is above ½, and ``score`` counts an item as right when
    all its tags are. A member that has seen only one value of a tag is sure of that value.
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

    @property
    def waiting_(self) -> bool:
        """Whether some member has too few labels, so that queries are random."""
        return is_waiting(self)

    def query(self, X_pool: Any, *args: Any, **options: Any) -> tuple[Any, ...]:
        """As `ActiveLearner.query`, so ``query(X, 5)`` picks five."""
        if args and isinstance(args[0], bool):  # in modAL, return_metrics comes second
            options["return_metrics"], args = args[0], args[1:]
        of_classes = getattr(self.query_strategy, "__module__", "") == "modAL.disagreement"
        if of_classes and self._predicts_tags():
            raise QbcError(
                "modAL's disagreement strategies would read tags as rival classes. "
                "Use query_strategy=logistic_disagreement_sampling."
            )
        return super().query(X_pool, *args, **options)

    def fit(self, X: Any, y: Any, **fit_kwargs: Any) -> Self:
        with _all_or_nothing(self.learner_list):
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
        with _all_or_nothing(self.learner_list):
            for learner in self.learner_list:
                learner.teach(X, y, bootstrap=bootstrap, only_new=only_new, **fit_kwargs)
                if only_new:  # modAL's committee keeps such labels, though its learner does not
                    learner._add_training_data(X, y)
                    if isinstance(learner, ActiveLearner):
                        learner._keep_weights(fit_kwargs)
        self._set_classes()

    def rebag(self, **fit_kwargs: Any) -> None:
        """Refit each member on a new bootstrap sample, now and at every later ``teach``."""
        with _all_or_nothing(self.learner_list):
            super().rebag(**fit_kwargs)
        self._set_classes()

    def vote(self, X: Any) -> NDArray[Any]:
        """Each member's label, shape (n_samples, n_members), with a last axis for any tags."""
        if tags := tag_members(self):
            return tags.by_tag(tags.votes(X))
        members = members_of(self)
        return members.classes[members.votes(X)]

    def vote_proba(self, X: Any) -> Floats:
        """Each member's probabilities, shape (n_samples, n_members, n_classes or n_tags)."""
        if tags := tag_members(self):
            return tags.by_tag(tags.outputs(X, "proba")[..., 1])
        return members_of(self).outputs(X, "proba")

    def predict_proba(self, X: Any) -> Floats:
        """The members' mean probabilities or, if some have none, their shares of the vote."""
        members = any_members(self)
        mean = members.mean(X, "proba" if "proba" in members.offers else "label")
        return members.by_tag(mean[:, 1]) if isinstance(members, TagMembers) else mean

    def predict(self, X: Any, **options: Any) -> Any:
        """The likeliest class or, for tags, a column of 0 and 1 for each."""
        if self._predicts_tags():
            with explaining_the_wait(self):  # rounding must not decide a tied vote
                return (self.predict_proba(X).round(DECIMALS) > 0.5).astype(int)
        return super().predict(X, **options)

    def _predicts_tags(self) -> bool:
        return any(map(known_values, self.learner_list))

    def _set_classes(self) -> None:
        known: list[Any] = [classes_of(learner.estimator) for learner in self.learner_list]
        fitted = known and all(classes is not None for classes in known)
        self.classes_ = joined_classes(known) if fitted else None
        self.n_classes_ = 0 if self.classes_ is None else len(self.classes_)


def _mended(learner: Any) -> Any:
    if not hasattr(learner, "teach"):
        name = type(learner).__name__
        raise QbcError(f"A committee holds learners, not a {name}. Wrap it in an ActiveLearner.")
    if kind_of(learner) == "regressor":
        raise QbcError("A Committee holds classifiers. Put regressors in modAL.CommitteeRegressor.")
    if type(learner) is not modAL.ActiveLearner:
        return learner
    mended = ActiveLearner(
        learner.estimator, learner.query_strategy, on_transformed=learner.on_transformed
    )
    mended.X_training, mended.y_training = as_batch(learner.X_training), learner.y_training
    return mended
