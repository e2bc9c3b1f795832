"""Order a committee's members from their outputs alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qbc_pruning.ambiguity import ExactAmbiguity
from qbc_pruning.outputs import Floats, Ints, read_outputs


@dataclass(frozen=True)
class Ordering:
    order: Ints
    mean_error: Floats
    ambiguity: Floats


def order_members(
    outputs: ArrayLike, *, size: int | None = None, errors: ArrayLike | None = None
) -> Ordering:
    """EAP_Log on labels (rows, members) or probabilities (rows, members, classes)."""
    read = read_outputs(outputs)
    if errors is None:
        errors = (read.votes != read.blend(np.ones(read.n_members)).argmax(axis=1)).mean(axis=1)
    rates = np.asarray(errors, dtype=float)
    ambiguity = ExactAmbiguity(read)
    order, steps = [int(rates.argmin())], [0.0]
    while len(order) < min(size or read.n_members, read.n_members):
        ambiguity.add(order[-1])
        gains = ambiguity.with_each()
        ratio = gains / np.maximum((rates[order].sum() + rates) / (len(order) + 1), 1e-12)
        ratio[order] = -np.inf
        order.append(int(ratio.argmax()))
        steps.append(gains[order[-1]])
    mean_error = np.cumsum(rates[order]) / np.arange(1, len(order) + 1)
    return Ordering(np.array(order), mean_error, np.array(steps))
