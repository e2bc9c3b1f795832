"""The generalised ambiguity decompositions of Jiang, Liu, Fu and Wu (2017): E = Ē − Ā."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.losses import ZERO_ONE, Loss, SignedLoss, find_loss
from qbc_plugin.measures import finite_numbers, normalised_weights
from qbc_plugin.members import OUTPUTS

_T = TypeVar("_T")


@dataclass(frozen=True)
class _Terms(Generic[_T]):
    error: _T
    mean_error: _T
    ambiguity: _T
    margin: _T
    good_diversity: _T
    bad_diversity: _T


@dataclass(frozen=True)
class Decomposition(_Terms[float]):
    """Means over the items. A term that needs ``y``, or 0-1 loss, is NaN without it.

    Attributes:
        error: E, the loss of the committee's mean output.
        mean_error: Ē, the members' mean loss.
        ambiguity: Ā, what the committee gains over its members.
        margin: y·f̄; with many classes, the label's mean output less the best other class's.
        good_diversity: under 0-1 loss, the ambiguity of the items where it is positive.
        bad_diversity: under 0-1 loss, minus that of the others. Ā is good less bad.
        items: the same six terms for each item, as arrays of shape (n_samples,).
    """

    items: _Terms[Floats] = field(repr=False, compare=False)


def ambiguity_decomposition(
    outputs: ArrayLike,
    y: ArrayLike | None = None,
    loss: str | SignedLoss = "logistic",
    *,
    output: str = "auto",
    weights: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    method: str = "exact",
    lagrange_point: float = 0.25,
    second_derivative: SignedLoss | None = None,
) -> Decomposition:
    """Split a committee's loss into its members' mean loss and their ambiguity.

    Args:
        outputs: signed outputs for two classes, shape (n_samples, n_members); or a column for
            each class, shape (n_samples, n_members, n_classes), as ``Members.outputs`` gives.
        y: −1 or +1 for signed outputs; otherwise each label's column. The ambiguity of square
            and logistic loss needs none.
        loss: "square", "logistic", "exponential", "zero_one" (or "0-1"), or an elementwise
            function ``loss(f, y)`` for two classes.
        output: "label", "proba" or "score". A lone probability p is that of +1, and becomes
            2p − 1. "auto" takes signed outputs, and refuses what looks like probabilities.
            "value" is for regressors under square loss, with real numbers in ``y``.
        weights: one for each member.
        sample_weight: one for each item, for the means.
        method: "exact", or Ā by the paper's "theorem_1" (Equation 3) or "theorem_2"
            (Equation 4). E and Ē stay exact, so E = Ē − Ā then holds only roughly.
        lagrange_point: how far along each Taylor step the theorems take the second derivative.
            The paper has 1/4. The true limit is 1/3.
        second_derivative: of your own loss in f, for the theorems. By default it is differenced.
    """
    rule = find_loss(loss, second_derivative)
    values = np.asarray(outputs)
    if output == "value":
        if loss not in ("square", "squared"):
            raise QbcError(f"Regressors are decomposed under loss='square', not {loss!r}.")
        return _averaged(_real_terms(values, y, weights), sample_weight)
    columns = _columns(values, output)
    if y is None and not rule.label_free:
        raise QbcError(
            "This loss's ambiguity depends on y. Give y, or use square or logistic loss."
        )
    truth = _truth(y, columns.shape, signed=values.ndim == 2)
    shares = normalised_weights(weights, columns.shape[1])
    mean = shares @ columns
    with np.errstate(over="ignore", invalid="ignore"):
        error, mean_error = rule.value(mean, truth), rule.value(columns, truth[:, None]) @ shares
    if not np.isfinite([error, mean_error]).all():
        raise QbcError(
            f"The loss is not finite on outputs as large as {np.abs(values).max():g}. "
            "Scale them down."
        )
    gain: Floats = mean_error - error
    if method != "exact":
        gain = _taylor(rule, method, lagrange_point, columns, shares, truth)
    elif rule.convex:
        gain = np.maximum(gain, 0)  # only rounding can take it below

    margin = (mean * truth).sum(axis=1) - np.where(truth, -np.inf, mean).max(axis=1)
    unknown = np.full(len(mean), np.nan)
    if y is None:
        error = mean_error = margin = unknown
    good, bad = (gain.clip(0), (-gain).clip(0) + 0.0) if rule is ZERO_ONE else (unknown, unknown)
    return _averaged(_Terms(error, mean_error, gain, margin, good, bad), sample_weight)


def _averaged(items: _Terms[Floats], sample_weight: ArrayLike | None) -> Decomposition:
    counts = normalised_weights(sample_weight, len(items.error), of="item")
    means = {name: float(counts @ values) for name, values in vars(items).items()}
    return Decomposition(**means, items=items)


def _real_terms(values: Floats, y: ArrayLike | None, weights: ArrayLike | None) -> _Terms[Floats]:
    """Equation 1: (f̄ − y)² = Σ wᵢ (fᵢ − y)² − Σ wᵢ (fᵢ − f̄)². Both theorems are exact here."""
    values = finite_numbers(values[..., 0] if values.shape[2:] == (1,) else values, "outputs")
    if values.ndim != 2 or not values.size:
        raise QbcError(f"outputs must have shape (n_samples, n_members), not {values.shape}.")
    unknown = np.full(len(values), np.nan)
    truth = unknown if y is None else finite_numbers(y, "y").ravel()
    if len(truth) != len(values):
        raise QbcError(f"y must have a number for each of {len(values)} items, not {len(truth)}.")
    shares = normalised_weights(weights, values.shape[1])
    mean = values @ shares
    mean_error, gain = ((values - centre[:, None]) ** 2 @ shares for centre in (truth, mean))
    return _Terms((mean - truth) ** 2, mean_error, gain, unknown, unknown, unknown)


def _taylor(
    rule: Loss, method: str, point: float, columns: Floats, shares: Floats, truth: Floats
) -> Floats:
    """Ā from Lagrange remainders: about 0 by Theorem 1, and about the mean by Theorem 2."""
    check_choice("method", method, ("exact", "theorem_1", "theorem_2"))
    if rule.curvature is None:
        raise QbcError("0-1 loss has no second derivative. Use method='exact'.")
    if not 0 <= point <= 1:
        raise QbcError(f"lagrange_point must be between 0 and 1, not {point!r}.")
    mean = shares @ columns
    if method == "theorem_1":
        of_members = rule.curvature(point * columns, columns, truth[:, None]) @ shares
        return np.asarray(of_members - rule.curvature(point * mean, mean, truth)) / 2
    steps = columns - mean[:, None]
    return np.asarray(
        rule.curvature(mean[:, None] + point * steps, steps, truth[:, None]) @ shares / 2
    )


def _columns(values: Floats, output: str) -> Floats:
    if values.ndim not in (2, 3) or not values.size or values.shape[2:] == (1,):
        raise QbcError(
            "outputs must have shape (n_samples, n_members) or, for two classes or more, "
            f"(n_samples, n_members, n_classes), and not be empty. Theirs is {values.shape}."
        )
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise QbcError(
            "outputs must be finite numbers. Members.outputs makes them from a committee."
        )
    values = values.astype(float)
    _check_kind(values, output)
    if values.ndim == 3:
        return values
    signed = 2 * values - 1 if output == "proba" else values
    return np.stack([-signed / 2, signed / 2], axis=-1)


def _check_kind(values: Floats, output: str) -> None:
    signed = values.ndim == 2
    in_unit = values.min() >= -1e-9 and values.max() <= 1 + 1e-9
    proba = in_unit and (signed or np.allclose(values.sum(axis=-1), 1, atol=1e-4))
    votes = (values == 1) | (values == (-1 if signed else 0))
    check_choice("output", output, (*OUTPUTS, "value"))
    if output == "auto" and signed and proba and values.any() and values.min() < 1:
        raise QbcError(
            "The outputs all lie between 0 and 1. Pass output='proba' for probabilities or "
            "0/1 votes, or output='score' if they really are signed."
        )
    if output == "proba" and not proba:
        raise QbcError(
            "Probabilities must lie between 0 and 1, and sum to 1 over the classes; these run "
            f"from {values.min():g} to {values.max():g}. Use output='score' for scores."
        )
    if output == "label" and not (votes.all() and (signed or proba)):
        raise QbcError("Votes must be −1 or +1, or one-hot when each class has a column.")


def _truth(y: ArrayLike | None, shape: tuple[int, ...], signed: bool) -> Floats:
    """The labels as one-hot rows. Without them any will do, since the ambiguity ignores them."""
    allowed = [-1, 1] if signed else list(range(shape[2]))
    labels = np.full(shape[0], 1) if y is None else np.asarray(y)
    if labels.shape != shape[:1]:
        raise QbcError(
            f"y must have one label for each of {shape[0]} items, not shape {labels.shape}."
        )
    truth = labels[:, None] == np.array(allowed)
    if not (known := truth.any(axis=1)).all():
        wanted = "−1 or +1" if signed else f"a class's column, from 0 to {allowed[-1]}"
        raise QbcError(
            f"Each label in y must be {wanted}, not {labels[~known].tolist()[0]!r}. "
            "For regressors, pass output='value'."
        )
    return np.asarray(truth, dtype=float)
