"""How much a committee disagrees on each item of a pool. Higher is more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, rel_entr
from sklearn.exceptions import NotFittedError

from qbc_plugin.arrays import Floats
from qbc_plugin.committees import any_members
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.measures import DECIMALS, logsumexp, margin_disagreement, top_two_margin
from qbc_plugin.members import OUTPUTS, Members, Output
from qbc_plugin.regression import are_regressors
from qbc_plugin.rows import count_rows


@dataclass(frozen=True)
class Measure:
    """Items are ranked by a merit, and shown with a score that rises with it."""

    merit: Callable[[Members, Any, Output], Floats]
    of_votes: Callable[[Floats], Floats]  # the merit from vote shares, when outputs are one-hot
    score: Callable[[Floats], Floats] = np.asarray
    by_member: bool = False  # whether ``merit`` holds every member's output at once
    for_numbers: "Measure | None" = None  # its form for regressors, if it has one
    rounded: bool = True  # whether scores are, which needs them to have no unit

    def suiting(self, committee: Any) -> "Measure":
        if not (getattr(committee, "real_valued", False) or are_regressors(committee)):
            return self
        if self.for_numbers is None:
            raise QbcError(
                "This measure needs classes. For regressors, use ambiguity_sampling, "
                "or in a stream measure=ambiguity."
            )
        return self.for_numbers

    def merits(self, members: Members, features: Any, output: Output) -> Floats:
        if members.one_hot(output):
            merits = self.of_votes(members.combine(features, output))
        else:
            merits = self.merit(members, features, output)
        return members.by_item(merits).round(DECIMALS) + 0.0

    def scores(self, merits: Floats) -> Floats:
        return self.score(merits).round(DECIMALS) if self.rounded else self.score(merits)

    def most_unsure(self, count: int) -> Floats:
        """The scores while nothing is known: those of a vote that is split in two."""
        return self.scores(self.of_votes(np.full((count, 2), 0.5)) + 0.0)


def _entropy(shares: Floats) -> Floats:
    return np.asarray(entr(shares).sum(axis=1))


def _jensen_gap(
    convex: Callable[[Floats], Floats], members: Members, features: Any, output: Output
) -> Floats:
    """Σ wᵢ convex(fᵢ) − convex(f̄), in one pass over the members."""
    mean: Any = 0
    level: Any = 0
    for weight, values in zip(members.weights, members.each(features, output), strict=True):
        columns = np.asfortranarray(members.columns(values))  # sums over classes are quicker so
        mean, level = mean + weight * columns, level + weight * convex(columns)
    return np.asarray(np.maximum(level - convex(mean), 0))


def _ambiguity_of_votes(shares: Floats) -> Floats:
    return np.asarray(np.maximum(np.log(np.e + shares.shape[1] - 1) - logsumexp(shares), 0))


def _largest_kl(members: Members, features: Any, output: Output) -> Floats:
    pairs = zip(members.weights, members.each(features, output), strict=True)
    voiced = [(weight, proba) for weight, proba in pairs if weight]
    mean = sum(weight * proba for weight, proba in voiced)
    return np.asarray(np.max([rel_entr(proba, mean).sum(axis=1) for _, proba in voiced], 0).clip(0))


def _log_variance(members: Members, features: Any, output: Output) -> Floats:
    """The logarithm, so that rounding makes the same ties in any unit."""
    values = np.hstack([*members.each(features, output)])
    values = values - values[:, :1]  # equal predictions must give exactly 0
    offsets = values - (values @ members.weights)[:, None]
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(offsets**2 @ members.weights))


VARIANCE = Measure(
    merit=_log_variance,
    of_votes=lambda shares: np.full(len(shares), np.inf),
    score=np.exp,
    by_member=True,
    rounded=False,
)
LOGISTIC = Measure(
    merit=lambda members, features, output: -top_two_margin(members.combine(features, output)),
    of_votes=lambda shares: -top_two_margin(shares),
    score=margin_disagreement,
)
VOTE_ENTROPY = Measure(
    merit=lambda members, features, output: _entropy(members.combine(features, output)),
    of_votes=_entropy,
)
KL = Measure(
    merit=_largest_kl,
    of_votes=lambda shares: -np.log(np.where(shares > 0, shares, 1).min(axis=1)),
    by_member=True,
)
JS = Measure(merit=lambda *asked: _jensen_gap(lambda p: -_entropy(p), *asked), of_votes=_entropy)
AMBIGUITY = Measure(
    merit=lambda *asked: _jensen_gap(logsumexp, *asked),
    of_votes=_ambiguity_of_votes,
    for_numbers=VARIANCE,
)


def fitted_members(committee: Any, weights: ArrayLike | None, n_jobs: int | None) -> Members | None:
    """The members, or None until they can tell two classes apart, when any item will do."""
    learners = getattr(committee, "learner_list", committee)
    learners = learners if isinstance(learners, list | tuple) else [committee]
    try:
        members = any_members(committee, weights, n_jobs)
    except NotFittedError as error:
        taught = (getattr(learner, "y_training", None) for learner in learners)
        waiting = any(getattr(learner, "waiting_", False) for learner in learners)
        if not (waiting or are_regressors(committee)) and all(
            y is not None and len(np.unique(y)) > 1 for y in taught
        ):
            raise QbcError(
                "The learner has labels, but its estimator has no classes_. Fit it, and use a "
                "classifier that sets classes_ as scikit-learn's do."
            ) from error
        return None
    # Regressors agree on a lone value. With partial_fit or tags, a model lists what it never saw.
    waiting = all(getattr(learner, "waiting_", False) for learner in learners)
    if members.real_valued:
        return None if waiting else members
    incremental = all(getattr(learner, "incremental", False) for learner in learners)
    unsure = waiting and (incremental or members.n_tags > 1)
    return members if members.tells_apart() and not unsure else None


def _measure(
    measure: Measure, committee: Any, X: Any, output: str, weights: Any, n_jobs: int | None
) -> Floats:
    check_choice("output", output, OUTPUTS)
    measure, total = measure.suiting(committee), count_rows(X)
    members = fitted_members(committee, weights, n_jobs)
    if members is None or not total:
        return measure.most_unsure(total)
    kind = members.resolve(output)
    return members.map(
        X, lambda part: measure.scores(measure.merits(members, part, kind)), measure.by_member
    )


def logistic_disagreement(
    committee: Any,
    X: Any,
    output: str = "auto",
    *,
    weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """−log(e^{f̄/2} + e^{−f̄/2}): Equation 9 of Jiang, Liu, Fu and Wu (2017). At most −log 2.

    f̄ is the top class's mean output less the runner-up's. For two classes that is the paper's
    mean signed output, with a probability p read as 2p − 1. With two classes it ranks as vote
    entropy does on labels, and as consensus entropy does on probabilities.

    Args:
        committee: anything that `members_of` reads. Until it knows two classes, every item
            scores as an evenly split vote. If its members predict tags, an item scores as its
            most disputed tag.
        X: the pool: an array, sparse matrix, DataFrame, Series or list.
        output: "label", "proba" or "score". "auto" is the first of probabilities, scores and
            labels that every member has.
        weights: one for each member, in place of the committee's own.
        n_jobs: threads for tree and linear members. By default up to 4.

    Returns:
        The scores, shape (n_samples,). An empty pool gives an empty array.
    """
    return _measure(LOGISTIC, committee, X, output, weights, n_jobs)


def ambiguity(
    committee: Any,
    X: Any,
    output: str = "auto",
    *,
    weights: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The exact ambiguity under logistic loss, Σ wᵢ logsumexp(fᵢ) − logsumexp(f̄).

    For regressors it is that under square loss, Σ wᵢ (fᵢ − f̄)², and infinite before any fit.
    The arguments and the result are as for `logistic_disagreement`.
    """
    return _measure(AMBIGUITY, committee, X, output, weights, n_jobs)


def vote_entropy(
    committee: Any, X: Any, *, weights: ArrayLike | None = None, n_jobs: int | None = None
) -> Floats:
    """The entropy of the members' weighted votes, in nats. See `logistic_disagreement`."""
    return _measure(VOTE_ENTROPY, committee, X, "label", weights, n_jobs)


def kl_divergence(
    committee: Any, X: Any, *, weights: ArrayLike | None = None, n_jobs: int | None = None
) -> Floats:
    """The largest KL divergence of a member's probabilities from the mean, as in modAL.

    The members' mean KL divergence is `js_divergence`. See `logistic_disagreement`.
    """
    return _measure(KL, committee, X, "proba", weights, n_jobs)


def js_divergence(
    committee: Any, X: Any, *, weights: ArrayLike | None = None, n_jobs: int | None = None
) -> Floats:
    """The Jensen-Shannon divergence, H(p̄) − Σ wᵢ H(pᵢ). See `logistic_disagreement`."""
    return _measure(JS, committee, X, "proba", weights, n_jobs)
