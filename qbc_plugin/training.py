"""A learner's labels and weights: checking a batch, adding it to the rest, and sampling them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.fitting import is_weights
from qbc_plugin.rows import as_batch, count_rows, sliceable
from qbc_plugin.tags.labels import label_array


def checked_batch(X: Any, y: Any, classes: Any) -> tuple[Any, NDArray[Any]]:
    """Rows with a label each, which is among ``classes`` unless those are None."""
    X, labels = sliceable(as_batch([X] if isinstance(X, str) else X)), label_array(y)
    if y is None or count_rows(X) != len(labels):
        count = 0 if y is None else len(labels)
        raise QbcError(
            f"Give one label for each row: {count_rows(X)} rows, {count} labels. "
            "Pass a single row as a batch of one, such as X[[i]]."
        )
    # Among texts NumPy has made a gap into "nan".
    if pd.isna(np.array(y, dtype=object) if labels.dtype.kind in "US" else labels).any():
        raise QbcError("Some labels are missing (None or NaN). Leave those rows out.")
    if classes is not None and (odd := set(labels.ravel().tolist()) - set(classes)):
        raise QbcError(f"The label {odd.pop()!r} is not in classes=. Mend it, or add it there.")
    return X, labels


def stack_labels(known: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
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
    return np.concatenate([known, y])


def checked_weights(options: dict[str, Any], *counts: int) -> dict[str, Any]:
    """``options`` with its weights as arrays, each as long as one of ``counts``."""
    checked = {name: value for name, value in options.items() if not is_weights(name)}
    for name, value in options.items():
        if is_weights(name) and value is not None:
            weights = np.asarray(value, float) if np.ndim(value) else np.full(counts[0], value)
            if weights.ndim > 1 or len(weights) not in counts:
                raise QbcError(
                    f"Give one weight for each row: {counts[0]} rows, "
                    f"but {name} has shape {weights.shape}."
                )
            checked[name] = weights
    return checked


def stack_weights(
    known: Mapping[str, Floats], options: dict[str, Any], total: int
) -> dict[str, Floats]:
    """``total`` weights for each option: the known ones first, the given ones last, and else 1."""
    kept: dict[str, Floats] = {}
    for name in {*known, *filter(is_weights, options)}:
        old, new = known.get(name, ()), options.get(name, ())
        weights = kept[name] = np.ones(total)
        weights[: len(old)] = old[:total]
        weights[total - len(new) :] = new
    return kept


def bootstrap_rows(y: NDArray[Any], rng: np.random.Generator, every_class: bool) -> NDArray[Any]:
    rows = rng.integers(len(y), size=len(y))
    if every_class:  # the first draws are one of each
        shuffled = rng.permutation(len(y))
        firsts = np.unique(y[shuffled], return_index=True)[1]
        rows[: len(firsts)] = shuffled[firsts]
    return rows
