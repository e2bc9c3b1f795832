"""The default committee, as a scikit-learn classifier."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from qbc_labeling.model import default_members, weighting
from qbc_labeling.model.calibration import Calibration
from qbc_labeling.model.member import CommitteeMembers, FittedMember
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.space import FIT_ROWS, MatrixSpace
from qbc_labeling.model.training_set import ClassNames, TrainingSet
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import normalised_weights
from qbc_plugin.rows import count_rows, sliceable, take_rows
from qbc_plugin.selection import Seed, generator

SIZES = {"mixed": 4, "trees": 5}
_PRUNING_ROWS = 400
_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": float, "ensure_all_finite": "allow-nan"}


@dataclass
class Evidence:
    """What a fit saw of all M members, before pruning. Votes are positions in ``classes_``."""

    names: list[str]
    errors: Array  # (M,) held-out 0-1 error
    weights: Array  # (M,) 0 for a pruned member
    votes: Array  # (n, M) held-out, or −1
    held_out: Array  # (n, n_classes) the committee's held-out output, or zeros
    sample: Array  # (s,) the rows of X_unlabelled that pruning saw
    sample_votes: Array  # (s, M)


class CommitteeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A committee that needs few labels and no tuning, pruned by EAP_Log.

    Args:
        committee: "mixed" for trees, kernel and linear members weighted by held-out error, or
            "trees" for equally weighted bagged trees, as in Jiang et al. (2017).
        prune: whether to prune.
        size: the most members that pruning keeps: by default 4 mixed members, or 5 trees.
        random_state: the seed.

    Attributes:
        classes_: shape (n_classes,).
        member_names_: the members that stayed.
        member_weights_: their weights, summing to 1.
        member_errors_: their held-out error rates.
    """

    def __init__(
        self,
        committee: str = "mixed",
        *,
        prune: bool = True,
        size: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.committee = committee
        self.prune = prune
        self.size = size
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        X_unlabelled: Any = None,
        *,
        audited: Any = None,
        names: ClassNames | None = None,
    ) -> Self:
        """Grow, prune and weigh the committee.

        Args:
            X: numbers, dense or sparse, with NaN for a gap; shape (n_samples, n_features).
            y: classes, shape (n_samples,).
            X_unlabelled: the pool. If given, members learn from its scales and neighbour graph.
            audited: which labels were drawn at random, for calibration.
            names: class names as a prior; sessions supply this.
        """
        self._check_parameters()
        rng = generator(self.random_state)
        pool = X_unlabelled if X_unlabelled is not None and count_rows(X_unlabelled) else None
        views, y = self._fit_space(X, y, pool)
        names = names if self.committee == "mixed" else None
        self.classes_ = np.unique(y if names is None else np.concatenate([y, names.classes]))
        if names is not None:
            names = ClassNames(np.searchsorted(self.classes_, names.classes), names.views)
        training = TrainingSet(
            views, np.searchsorted(self.classes_, y), len(self.classes_), rng, names
        )
        sample = sample_of(0 if pool is None else count_rows(pool), _PRUNING_ROWS, rng)
        unlabelled = None if pool is None else self._views(take_rows(sliceable(pool), sample))
        with one_thread():
            self._grow(training, unlabelled, sample)
        audited = np.zeros(len(y), bool) if audited is None else np.asarray(audited, bool)
        self.calibration_ = Calibration(self.evidence_.held_out, training.truth, audited)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities, shape (n_samples, n_classes)."""
        outputs = self._mean(X)
        return self.calibration_.probabilities(outputs)

    def predict(self, X: Any) -> Array:
        best = self._mean(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def qbc_members(self) -> CommitteeMembers:
        """The members and weights, for query strategies and pruning."""
        check_is_fitted(self)
        return CommitteeMembers(self.members_, self.classes_, self.member_weights_, self._views)

    def with_members(self, positions: Sequence[int] | Array, weights: Array | None = None) -> Self:
        """A fitted copy with only the members at ``positions``."""
        check_is_fitted(self)
        kept, other = np.asarray(positions), copy.copy(self)
        if weights is None and self.member_weights_[kept].any():
            weights = self.member_weights_[kept]
        other._set_members([self.members_[i] for i in kept], self.member_errors_[kept], weights)
        return other

    def views_read(self) -> set[str]:
        return {view for member in self.members_ for view in member.model.reads()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        if self.committee not in tuple(SIZES):
            raise QbcError(f"committee must be 'mixed' or 'trees', not {self.committee!r}.")
        if self.size is not None and not (isinstance(self.size, Integral) and self.size > 0):
            raise QbcError(f"size must be a whole number above 0, or None, not {self.size!r}.")

    def _fit_space(self, X: Any, y: Any, pool: Any) -> tuple[Views, Array]:
        self.space_: MatrixSpace | None = None
        if isinstance(X, Views):
            check_consistent_length(X, y)
            return X, column_or_1d(y)
        X, y = validate_data(self, X, y, **_MATRIX)
        check_classification_targets(y)
        rows = X[sample_of(len(y), FIT_ROWS)]
        if pool is not None:
            more = take_rows(sliceable(pool), sample_of(count_rows(pool), FIT_ROWS))
            parts = [rows, validate_data(self, more, reset=False, **_MATRIX)]
            rows = sp.vstack([*map(sp.csr_array, parts)], format="csr")
        self.space_ = MatrixSpace(rows, pooled=pool is not None)
        return self.space_.transform(X), y

    def _views(self, X: Any) -> Views:
        if self.space_ is not None:
            return self.space_.transform(validate_data(self, X, reset=False, **_MATRIX))
        if not isinstance(X, Views):
            raise QbcError("This committee reads its Featurizer's output; use the whole pipeline.")
        return X

    def _mean(self, X: Any) -> Array:
        members = self.qbc_members()
        if self.space_ is not None:
            X = validate_data(self, X, reset=False, **_MATRIX)
            members = CommitteeMembers(
                self.members_, self.classes_, self.member_weights_, self.space_.transform
            )
        with one_thread():
            return members.mean(X, "proba")

    def _grow(self, training: TrainingSet, unlabelled: Views | None, sample: Array) -> None:
        mixed = self.committee == "mixed"
        models = default_members.mixed(training.views) if mixed else default_members.bagged_trees()
        members = [FittedMember(name, model, tuned=mixed) for name, model in models.items()]
        held_out = np.stack([member.fit(training) for member in members])
        votes = weighting.votes_of(held_out).T
        errors = weighting.error_rates(votes, training.truth)
        if unlabelled is not None:
            outputs = np.stack([member.probabilities(unlabelled) for member in members])
        else:  # members nearly agree on rows that they have learned, but not when held out
            rows = sample_of(len(training), _PRUNING_ROWS)
            seen = (member.probabilities(training.views[rows]) for member in members)
            outputs = held_out[:, rows] if mixed else np.stack([*seen])
        stack = weighting.Stack(held_out, training.targets) if mixed else None
        kept = np.arange(len(members))
        if self.prune:
            size = self.size or SIZES[self.committee]
            among = stack.candidates() if stack else kept
            kept = weighting.kept_by_pruning(outputs, errors, among, size)
        weights = np.zeros(len(members))
        weights[kept] = stack.weights(kept) if stack else 1 / len(kept)
        self._set_members([members[i] for i in kept], errors[kept], weights[kept])
        # Too few of the trees that stay have left out any one row, so all of them speak here.
        combined = stack.held_out() if stack else weighting.out_of_bag(held_out)
        sample_votes = outputs[:, : len(sample)].argmax(axis=2).T
        self.evidence_ = Evidence([*models], errors, weights, votes, combined, sample, sample_votes)

    def _set_members(
        self, members: list[FittedMember], errors: Array, weights: Array | None
    ) -> None:
        self.members_ = members
        self.member_names_ = [member.name for member in members]
        self.member_errors_ = errors
        self.member_weights_ = normalised_weights(weights, len(members))
