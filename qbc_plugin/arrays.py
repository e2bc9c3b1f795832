"""What every package needs of arrays of classes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]

# In an array of classes: no vote, no answer, or a class that is gone. As an index it reads the
# last entry, so a table that translates classes ends with one more for it.
NO_CLASS = -1


def joined_classes(known: Sequence[Any]) -> NDArray[Any]:
    """Every class in some member's ``classes_``. Tags are numbered, as one-vs-rest does."""
    own = [np.arange(len(classes)) if np.ndim(classes[0]) else classes for classes in known]
    return np.unique(np.concatenate(own))


def shuffled_by_class(labels: NDArray[Any], rng: np.random.Generator) -> Ints:
    """Positions, class by class and at random within each. Every k-th makes a stratified fold."""
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]
