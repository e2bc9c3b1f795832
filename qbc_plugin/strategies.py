"""Query strategies for modAL: ``strategy(committee, X, ...) -> (indices, scores)``."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbc_plugin import diversity
from qbc_plugin.arrays import Floats
from qbc_plugin.disagreement import (
    AMBIGUITY,
    JS,
    KL,
    LOGISTIC,
    VOTE_ENTROPY,
    Measure,
    fitted_members,
)
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.members import OUTPUTS, Members
from qbc_plugin.ranking import Ranking
from qbc_plugin.rows import count_rows, take_rows
from qbc_plugin.selection import Seed, check_batch_size, tie_order

Picks: TypeAlias = tuple[NDArray[np.intp], Floats]


def logistic_disagreement_sampling(
    committee: Any,
    X: Any,
    n_instances: int = 1,
    random_tie_break: bool = False,
    *,
    output: str = "auto",
    weights: ArrayLike | None = None,
    diverse: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Picks:
    """The items of highest `logistic_disagreement`, best first.

    An item on which a member gives NaN comes last, and identical members cause a warning. On
    equally weighted votes, a query may stop as soon as it has enough items with the best possible
    score. The picks are those of a full scan, but a faulty row that it never reached is not
    reported. NumPy's global seed plays no part.

    Args:
        committee: anything that `members_of` reads. Before its first fit the picks are random.
        X: the pool: an array, sparse matrix, DataFrame, Series or list.
        n_instances: how many to pick. A smaller pool is returned whole; an empty one is an error.
        random_tie_break: ties always fall by a shuffle, never by position. The shuffle is the
            same on every call, unless this is true and there is no ``random_state``.
        output, weights, n_jobs: as for `logistic_disagreement`.
        diverse: pick unlike items among the best, for a batch of up to 1,000. k-means groups five
            candidates for each pick, after any pipeline's transforms and whatever
            ``on_transformed`` says. Rows that are not numbers are compared by the members' outputs.
        random_state: a seed or generator for the ties and for diverse batches.

    Returns:
        Positions in ``X`` and their scores, each of shape (n_instances,).
    """
    members = fitted_members(committee, weights, n_jobs)
    seed = _seed(random_tie_break, random_state)
    return _query(LOGISTIC.suiting(committee), members, X, n_instances, output, diverse, seed)


def ambiguity_sampling(
    committee: Any,
    X: Any,
    n_instances: int = 1,
    random_tie_break: bool = False,
    *,
    output: str = "auto",
    weights: ArrayLike | None = None,
    diverse: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Picks:
    """The items of highest `ambiguity`. See `logistic_disagreement_sampling`.

    It takes regressors too. For them, use ``diverse=True``: variance alone picks outliers. The
    batch then covers the uncertain rows that are far from a learner's labels.
    """
    members = fitted_members(committee, weights, n_jobs)
    seed = _seed(random_tie_break, random_state)
    measure, first = AMBIGUITY.suiting(committee), getattr(committee, "learner_list", [committee])
    labelled = getattr(first[0], "X_training", None)
    return _query(measure, members, X, n_instances, output, diverse, seed, labelled)


def _strategy(name: str, measure: Measure, output: str) -> Callable[..., Picks]:
    """The strategy of a measure that reads only one output."""

    def strategy(
        committee: Any,
        X: Any,
        n_instances: int = 1,
        random_tie_break: bool = False,
        *,
        weights: ArrayLike | None = None,
        diverse: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> Picks:
        members = fitted_members(committee, weights, n_jobs)
        seed = _seed(random_tie_break, random_state)
        return _query(measure.suiting(committee), members, X, n_instances, output, diverse, seed)

    strategy.__name__ = strategy.__qualname__ = f"{name}_sampling"  # by which pickle finds it
    strategy.__doc__ = f"The items of highest `{name}`. See `logistic_disagreement_sampling`."
    return strategy


vote_entropy_sampling = _strategy("vote_entropy", VOTE_ENTROPY, "label")
kl_divergence_sampling = _strategy("kl_divergence", KL, "proba")
js_divergence_sampling = _strategy("js_divergence", JS, "proba")


def _seed(random_tie_break: bool, random_state: Seed) -> Seed:
    return 0 if random_state is None and not random_tie_break else random_state


def _query(
    measure: Measure,
    members: Members | None,
    X: Any,
    count: int,
    output: str,
    diverse: bool,
    seed: Seed,
    labelled: Any = None,
) -> Picks:
    check_batch_size(count)
    check_choice("output", output, OUTPUTS)
    total = count_rows(X)
    if not total:
        raise QbcError("The pool is empty: no item is left to query. Stop, or add more rows.")
    count, order = min(count, total), tie_order(total, seed)
    if diverse and count > diversity.LARGEST_BATCH:
        raise QbcError(
            f"A diverse batch holds at most {diversity.LARGEST_BATCH} items, not {count}. "
            "Ask for fewer, or leave out diverse=True."
        )
    if members is None or not count:
        return order[:count].copy(), measure.most_unsure(count)

    ranking = Ranking(measure, members, members.resolve(output))
    if diverse and members.real_valued:
        sample = order[: diversity.covering_size(count)]
        picks, merits = ranking.top(take_rows(X, sample), np.arange(len(sample)), len(sample))
        rows = take_rows(X, sample[picks])
        kept = diversity.covering_batch(members, rows, measure.scores(merits), labelled, count)
        picks, merits = sample[picks[kept]], merits[kept]
    elif diverse and 1 < count < total:
        picks, merits = ranking.top(X, order, min(diversity.shortlist_size(count), total))
        kept = diversity.spread_out(members, take_rows(X, picks), count, seed)
        picks, merits = picks[kept], merits[kept]
    else:
        picks, merits = ranking.top(X, order, count)
    if count < total and ranking.members_are_identical():
        warnings.warn(
            "The committee's members are identical on this pool, so they cannot disagree. "
            "Fit them on bootstrap samples, or use different models.",
            stacklevel=3,
        )
    return picks, measure.scores(merits)
