"""Prune a fitted committee."""

import copy
from dataclasses import replace
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin import Members, QbcError
from qbc_plugin.committees import any_members
from qbc_plugin.errors import check_choice
from qbc_plugin.rows import count_rows
from qbc_plugin.wrappers import unwrap
from qbc_pruning.options import SearchOptions, Size
from qbc_pruning.ordering import Ordering, search
from qbc_pruning.outputs import NO_ROWS, Outputs
from qbc_pruning.regression import order_regressors
from qbc_pruning.survivors import keep_members

T = TypeVar("T")


@overload
def prune(
    committee: T,
    X: Any,
    y: ArrayLike | None = ...,
    *,
    return_ordering: Literal[False] = ...,
    **options: Any,
) -> T: ...


@overload
def prune(
    committee: T,
    X: Any,
    y: ArrayLike | None = ...,
    *,
    return_ordering: Literal[True],
    **options: Any,
) -> tuple[T, Ordering]: ...


def prune(  # type: ignore[misc]  # the overloads take the options together
    committee: T,
    X: Any,
    y: ArrayLike | None = None,
    *,
    size: Size = 0.2,
    method: str = "eap_log",
    errors: ArrayLike | None = None,
    output: str = "auto",
    ambiguity: str = "exact",
    weighted: bool = False,
    tolerance: float = 0.01,
    return_ordering: bool = False,
) -> T | tuple[T, Ordering]:
    """A smaller committee of the same kind. It shares nothing with the original.

    Its members are in the order chosen. All count equally during the search, a tie goes to the
    least error and then to the first, and members of weight 0 come last. A label in ``y`` that no
    member knows counts against all of them. A class that no survivor of a ``Committee`` or a list
    knows leaves ``classes_``. A forest loses its ``oob_score_``.

    Unequal weights go in a voting or AdaBoost ensemble's own attribute, and else in
    ``member_weights_``. A forest, bagging ensemble, list or modAL committee then becomes a
    subclass, which needs this package to unpickle; a new ``fit`` of an ensemble drops the weights.
    Your own subclass of one can be pruned but not weighted. Any other class of yours needs
    ``qbc_members()``, and ``with_members(positions, weights)`` to return the smaller copy.

    modAL's own ``Committee`` cannot predict tags, so with tags it becomes `qbc_plugin.Committee`.
    A lone one-vs-rest, multi-output or chain classifier is refused: its parts are tags.

    Args:
        committee: a fitted modAL ``Committee``, list of classifiers, forest, or bagging, voting or
            AdaBoost ensemble; or a pipeline, learner or search around one. Regressors are pruned
            under square loss, and their errors are mean squared errors. For members that predict
            tags, each tag of each row counts as a row with two classes.
        X: rows like those that the committee will classify, best not its training rows.
        y: their labels, shape (n_samples,), or for tags (n_samples, n_tags). EAP_Log needs none,
            and uses any for Ē only.
        size: a count; a share, rounded up; or ``"auto"`` for the fewest members of the order
            that keep the full committee's decisions on ``X``, to within ``tolerance``.
            ``1.0`` is all members, and ``1`` is one. "auto" keeps fewest with neither ``y`` nor
            ``errors``, since it then ranks the members by the committee's own vote.
        method: ``"eap_log"``, ``"bagging"`` (the members as they come) or, with ``y``,
            ``"eap_01"``, ``"reduce_error"``, ``"complementarity"`` or ``"margin_distance"``.
        errors: each member's 0-1 error rate, shape (n_members,). By default it is measured on
            ``y``, or is the committee's ``member_errors_``, or is estimated with no label.
        output: ``"label"``, ``"proba"``, or ``"auto"`` for the one that the committee decides by.
            Labels are quicker and take less memory. Only EAP_Log reads probabilities.
        ambiguity: ``"exact"``, or the approximation ``"theorem_1"`` or ``"theorem_2"`` of
            Jiang et al. (2017), who prune with the second. On probabilities they are far slower.
        weighted: fit weights for the survivors. Otherwise they keep their relative weights.
        tolerance: for ``size="auto"``, the share of rows whose class may change, both before and
            after weighting. With tags, a row changes when any tag does. For regressors it is the
            mean squared change in the predictions, as a share of their variance.
        return_ordering: also return the `Ordering`, with each step's Ē and Ā.

    Raises:
        QbcError: for no rows, a method that lacks its ``y``, or a model with no members to drop.
        NotFittedError: if a member has not been fitted.
    """
    options = SearchOptions(size, method, ambiguity, weighted, tolerance)
    ordering = order_committee(committee, X, y, options, errors, output)
    small = copy.deepcopy(keep_members(committee, ordering.order.tolist(), ordering.weights))
    return (small, ordering) if return_ordering else small


def order_committee(
    committee: Any,
    X: Any,
    y: ArrayLike | None,
    options: SearchOptions,
    errors: ArrayLike | None,
    output: str,
    weights: ArrayLike | None = None,
) -> Ordering:
    options.check(labelled=y is not None)
    check_choice("output", output, ("auto", "label", "proba"))
    core, transforms = unwrap(committee)
    members = any_members(core, weights)
    if not count_rows(X):
        raise QbcError(NO_ROWS)
    for transform in transforms:
        X = transform(X)
    if errors is None and y is None and np.isfinite(getattr(core, "member_errors_", np.nan)).all():
        errors = core.member_errors_
    if members.real_valued:
        return order_regressors(
            members.outputs(X, output)[..., 0], options, members.weights, y, errors
        )
    if output == "auto":
        by_vote = getattr(core, "voting", None) == "hard"
        output = "proba" if members.offers[0] == "proba" and not by_vote else "label"
    return search(_ask(members, X, output), options, members.weights, y, errors, X)


def _ask(members: Members, X: Any, output: str) -> Outputs:
    """The members' outputs, gathered in the search's own small types and layout."""
    by_vote = members.one_hot(members.resolve(output))
    small = np.min_scalar_type(len(members.classes))

    def gather(features: Any) -> Any:
        if by_vote:
            return np.array([*members.each(features, "label")], small).T
        each = [proba.T.astype(np.float32, order="C") for proba in members.each(features, "proba")]
        return np.moveaxis(np.array(each), -1, 0)

    found = np.ascontiguousarray(np.moveaxis(members.map(X, gather), 0, -1))
    outputs = (Outputs.of_votes if by_vote else Outputs.of_proba)(members.classes, found)
    return replace(outputs, n_tags=members.n_tags)
