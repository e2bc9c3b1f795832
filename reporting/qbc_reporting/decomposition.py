"""Bias and variance under 0-1 or squared loss, as a table."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.measures import normalised_weights
from qbc_reporting.codes import as_numbers, encode
from qbc_reporting.terms import DEFINITIONS, TERMS, Ties, VoteShares, answer_shares, summarise

FOLDED_NOISE = "With one answer per item, noise cannot be measured and is folded into bias."


def bias_variance(
    votes: Any,
    y: Any,
    *,
    member_weights: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    by: Literal["item", "class"] | None = None,
    split_variance: bool = False,
    ties: Ties = "first",
    X: Any = None,
    train: tuple[Any, Any] | None = None,
    resamples: int = 50,
    random_state: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    loss: Literal["0-1", "squared"] = "0-1",
) -> pd.DataFrame:
    """Split the members' mean 0-1 error into noise, bias and variance, in seven ways.

    They are the general definition, whose terms do not add up to the error, and the six that do
    in Rozmus, "Methods of classification error decompositions and their properties". With one
    answer per item, noise is 0 and is folded into bias, and ``table.attrs["note"]`` says so.

    Args:
        votes: held-out labels of any type, shape (n_samples, n_members), with None or NaN for a
            missing vote. With ``X``, a fitted committee; with ``train`` too, any estimator.
        y: a label for each item, or several answers: lists, or a 2-D array with gaps.
        member_weights: shape (n_members,). By default a committee's own, or equal ones.
        sample_weight: shape (n_samples,).
        by: "item" or "class" adds that level to the index, instead of averaging over it.
        split_variance: adds Domingos's ``unbiased_variance`` and ``biased_variance``, whose
            difference is his variance. They are NaN for the other definitions.
        ties: a tied vote goes to the "first" class in sorted order, as in scikit-learn and
            mlxtend, or the tied classes "share" it. Tied answers always share.
        X: the held-out rows on which a committee or an estimator votes.
        train: ``(X_train, y_train)``. The members are then ``resamples`` clones of the estimator,
            seeded from ``random_state`` and fitted on bootstrap samples by ``n_jobs`` processes.
        loss: "squared" is for regressors: votes and answers are numbers, and there is one row.

    Returns:
        The columns noise, bias, variance and error, and a row for each of general,
        kong_dietterich, tibshirani, kohavi_wolpert, breiman_1, breiman_2 and domingos.
    """
    if by not in (None, "item", "class"):
        raise QbcError(f'by must be "item", "class" or None, not {by!r}.')
    check_choice("ties", ties, ("first", "share"))
    check_choice("loss", loss, ("0-1", "squared"))
    if loss == "squared" and (by == "class" or split_variance):
        raise QbcError(
            'by="class" and split_variance need classes. Leave them out with squared loss.'
        )
    if X is not None:
        from qbc_reporting.voting import check_loss, committee_votes, resampled_votes  # slow

        check_loss(votes, loss)
        if train is None:
            votes, own_weights = committee_votes(votes, X)
            member_weights = own_weights if member_weights is None else member_weights
        else:
            votes = resampled_votes(votes, train, X, resamples, random_state, n_jobs)
    elif train is not None:
        raise QbcError("With train=, give the held-out rows that y belongs to as X=.")
    if loss == "squared":
        return _squared(votes, y, member_weights, sample_weight, by)
    cast, answers, classes = encode(votes, y)
    members = normalised_weights(member_weights, cast.shape[1])
    summary = summarise(cast, answers, members if np.ptp(members) else None, ties)
    weights = normalised_weights(sample_weight, len(cast), of="item") * _usable(summary.pq)
    values = _values(summary, split_variance)
    if by == "item":
        table = _table(values, _item_index(y, len(cast)))
    elif by == "class":
        table = _by_class(values, weights, answers, classes)
    else:
        table = _table(_mean(values, weights)[..., None], pd.RangeIndex(1)).droplevel(1)
    if (answers != NO_CLASS).sum(axis=1).max() < 2:
        table.attrs["note"] = FOLDED_NOISE
    return table


def _squared(votes: Any, y: Any, member_weights: Any, sample_weight: Any, by: Any) -> pd.DataFrame:
    """Rozmus's Equations 2 and 8 to 10. A missing vote or answer has no weight."""
    outputs, answers = as_numbers(votes, y)
    (mean, variance), (truth, noise) = (
        _moments(outputs, normalised_weights(member_weights, outputs.shape[1])),
        _moments(answers, np.ones(answers.shape[1])),
    )
    bias = (truth - mean) ** 2
    values = np.array([[noise, bias, variance, noise + bias + variance]])
    weights = normalised_weights(sample_weight, len(bias), of="item") * _usable(bias, stacklevel=4)
    if by == "item":
        table = _table(values, _item_index(y, len(bias)), ["squared"])
    else:
        table = _table(_mean(values, weights)[..., None], pd.RangeIndex(1), ["squared"]).droplevel(
            1
        )
    if np.isfinite(answers).sum(axis=1).max() < 2:
        table.attrs["note"] = FOLDED_NOISE
    return table


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's mean and variance."""
    shares = np.isfinite(values) * weights
    with np.errstate(invalid="ignore"):
        shares /= shares.sum(axis=1, keepdims=True)
    mean = np.vecdot(shares, np.nan_to_num(values))
    return mean, np.vecdot(shares, np.nan_to_num(values - mean[:, None]) ** 2)


def _item_index(y: Any, count: int) -> "pd.Index[Any]":
    index = y.index if isinstance(y, pd.Series | pd.DataFrame) else pd.RangeIndex(count)
    return index.to_flat_index().rename("item")


def _usable(figures: Floats, stacklevel: int = 3) -> Floats:
    usable = np.isfinite(figures)
    if not usable.all():
        left_out = f"{(~usable).sum():,} of {len(usable):,}"
        message = f"{left_out} items have no vote or no label, and are left out."
        warnings.warn(message, stacklevel=stacklevel)
    return usable.astype(float)


def _values(summary: VoteShares, split_variance: bool) -> Floats:
    """Shape (definitions, columns, n_samples)."""
    values = summary.terms()
    if not split_variance:
        return values
    parts = np.full((len(values), 2, len(summary.pq)), np.nan)
    parts[DEFINITIONS.index("domingos")] = summary.unbiased_variance, summary.biased_variance
    return np.concatenate([values, parts], axis=1)


def _mean(values: Floats, weights: Floats) -> Floats:
    if not weights.any():
        return np.full(values.shape[:-1], np.nan)
    if not weights.all():
        values, weights = values[..., weights > 0], weights[weights > 0]
    return np.asarray(values @ weights / weights.sum())


def _by_class(values: Floats, weights: Floats, answers: Ints, classes: list[Any]) -> pd.DataFrame:
    """An item counts for its likeliest label, and equally for tied ones."""
    best = np.nan_to_num(answer_shares(answers)[2])
    present = np.unique(answers[best > 0])
    means = np.empty((*values.shape[:-1], len(present)))
    for place, k in enumerate(present):
        means[..., place] = _mean(values, weights * (best * (answers == k)).sum(axis=1))
    return _table(means, pd.Index([classes[k] for k in present], name="class"))


def _table(values: Floats, index: "pd.Index[Any]", names: Any = DEFINITIONS) -> pd.DataFrame:
    columns = [*TERMS, "unbiased_variance", "biased_variance"][: values.shape[1]]
    rows = pd.MultiIndex.from_product([names, index], names=["definition", index.name])
    return pd.DataFrame(values.transpose(0, 2, 1).reshape(-1, len(columns)), rows, columns)
