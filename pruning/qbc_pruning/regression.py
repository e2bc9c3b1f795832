"""Order regressors by the same ratio Ē/Ā, under square loss.

With rᵢ a member's residuals and G their matrix of mean products, the mean of some members has the
error E = mean(G), and Ē = mean(diag G), so Ā = Ē − E. With no label the full committee's mean
stands in for the truth, and the search keeps unlike members whose mean stays close to it.
"""

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError, check_choice
from qbc_plugin.measures import finite_numbers
from qbc_pruning.options import SearchOptions
from qbc_pruning.ordering import Ordering


def order_regressors(
    outputs: Floats,
    options: SearchOptions,
    weights: Floats,
    y: ArrayLike | None,
    errors: ArrayLike | None,
) -> Ordering:
    """``outputs`` has shape (rows, members)."""
    check_choice("For regressors, method", options.method, ("eap_log", "reduce_error", "bagging"))
    if options.weighted:
        raise QbcError("Weights are fitted only for classifiers. Leave out weighted=True.")
    outputs = finite_numbers(outputs, "The members' predictions")
    full = outputs @ weights
    truth = full if y is None else _one_each(y, "y", len(full), "row")
    residuals = outputs - truth[:, None]
    products = residuals.T @ residuals / len(full)
    own = products.diagonal()
    rates = own if errors is None else _one_each(errors, "errors", len(own), "member")
    if (rates < 0).any():
        raise QbcError(f"errors must be mean squared errors, 0 or more, not {rates.min()}.")

    order: list[int] = []
    ambiguities, changes = [], []
    left, shared = np.argsort(rates, kind="stable"), 0.0  # a tie goes to the least error
    for size in range(1, options.count(len(own)) + 1):
        free = left[weights[left] > 0] if weights[left].any() else left
        sums = shared + 2 * products[order][:, free].sum(axis=0) + own[free]
        gain = np.maximum((own[order].sum() + own[free]) / size - sums / size**2, 0)
        ratio = gain / np.maximum((rates[order].sum() + rates[free]) / size, np.finfo(float).tiny)
        scores = {"eap_log": ratio, "reduce_error": -sums, "bagging": -free}[options.method]
        best = int(np.argmax(scores))
        order.append(int(free[best]))
        left, shared = left[left != order[-1]], sums[best]
        ambiguities.append(gain[best])
        kept = weights[order] / weights[order].sum()
        moved = np.mean((outputs[:, order] @ kept - full) ** 2)
        changes.append(moved / (full.var() or 1))
        if options.size == "auto" and size >= options.fewest and changes[-1] <= options.tolerance:
            break
    mean_errors = np.cumsum(rates[order]) / np.arange(1, len(order) + 1)
    return Ordering(
        np.array(order), kept, mean_errors, np.array(ambiguities), np.array(changes), rates
    )


def _one_each(values: ArrayLike, name: str, count: int, of: str) -> Floats:
    numbers = finite_numbers(values, name).ravel()
    if len(numbers) != count:
        raise QbcError(f"{name} must have a number for each {of}: {count}, not {len(numbers)}.")
    return numbers
