"""The members-and-weights protocol, through which everything reads a committee."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.measures import normalised_weights
from qbc_plugin.rows import count_rows, sliceable, take_rows

Output: TypeAlias = Literal["label", "proba", "score"]
OUTPUTS = ("auto", "label", "proba", "score")

_CHUNK_ROWS = 16_384
_CHUNK_CELLS = 500_000
_FEW_CLASSES = 32


class Members(ABC):
    """A fitted committee's members, with their columns aligned on ``classes``.

    A class that computes its members' outputs together subclasses this, and returns an instance
    from a method named ``qbc_members``.

    Attributes:
        classes: every class that some member knows, shape (n_classes,).
        weights: shape (n_members,), summing to 1.
        offers: the outputs that every member has. ``output="auto"`` means the first.
    """

    real_valued = False  # whether the members are regressors
    n_tags = 1  # the rows of output for each item
    threads = 1  # above 1 only where the work is thread-safe and releases the GIL

    def __init__(self, classes: ArrayLike, weights: ArrayLike, offers: Sequence[Output]) -> None:
        self.classes: NDArray[Any] = np.asarray(classes)
        self.weights = normalised_weights(weights, np.size(weights))
        self.offers = tuple(offers)
        self._transforms: tuple[Callable[[Any], Any], ...] = ()

    def __len__(self) -> int:
        return len(self.weights)

    def copy(
        self, transforms: Sequence[Callable[[Any], Any]] = (), weights: ArrayLike | None = None
    ) -> Self:
        """The same members behind a pipeline's transforms, or with other weights."""
        other = copy.copy(self)
        other._transforms = (*transforms, *self._transforms)
        if weights is not None:
            other.weights = normalised_weights(weights, len(self))
        return other

    def features(self, X: Any) -> Any:
        """The work on some rows that all members share, such as checks or a kernel."""
        return X

    @abstractmethod
    def each(self, features: Any, output: Output) -> Iterable[NDArray[Any]]:
        """Each member's output in turn, for what ``features`` returned.

        Labels are positions in ``classes``, shape (n_samples,). Probabilities and scores have
        shape (n_samples, n_classes); the score f of a two-class member is (−f/2, f/2).
        """

    def combine(self, features: Any, output: Output) -> Floats:
        """The weighted mean of ``each``. Override it where there is a shorter way."""
        if output == "label":
            return self.shares(np.asarray([*self.each(features, output)]))
        pairs = zip(self.weights, self.each(features, output), strict=True)
        return np.asarray(sum(weight * values for weight, values in pairs))

    def shares(self, votes: NDArray[Any]) -> Floats:
        """Each class's weighted share of ``votes``, which have shape (n_members, n_samples)."""
        n_classes, n_samples = len(self.classes), votes.shape[1]
        if n_classes <= _FEW_CLASSES and not np.ptp(self.weights):
            small = np.min_scalar_type(len(self))
            counts = [(votes == k).view(np.uint8).sum(0, dtype=small) for k in range(n_classes)]
            return np.asarray(np.divide(counts, len(self))).T
        if n_classes <= _FEW_CLASSES // 2:
            sums = [np.einsum("m,mn->n", self.weights, votes == k) for k in range(n_classes)]
            return np.asarray(sums).T
        shares, items = np.zeros((n_classes, n_samples)), np.arange(n_samples)
        for weight, vote in zip(self.weights, votes, strict=True):
            shares[vote, items] += weight
        return shares.T

    def one_hot(self, output: Output) -> bool:
        """Whether each member's output is known to be a vote, which allows short cuts."""
        return output == "label"

    def tells_apart(self) -> bool:
        """Whether the members know two classes, without which any item is as good as another."""
        return len(self.classes) > 1

    def by_item(self, merits: Floats) -> Floats:
        """One merit for each item, from one for each row of output."""
        return merits

    def agree(self, features: Any, rows: NDArray[np.intp], output: Output) -> bool:
        """Whether all members give the same output, at least on ``rows``."""
        outputs = iter(self.each(features, output))
        first = next(outputs)
        return all(np.array_equal(first, other) for other in outputs)

    def columns(self, values: NDArray[Any]) -> Floats:
        """One member's output with a column for each class: a label becomes a one-hot row."""
        if values.ndim == 2:
            return values
        one_hot = np.zeros((len(values), len(self.classes)))
        one_hot[np.arange(len(values)), values] = 1
        return one_hot

    def resolve(self, output: str) -> Output:
        """The output that ``"auto"`` stands for, or the named one if every member has it."""
        for offered in self.offers:
            if output in ("auto", offered):
                return offered
        raise QbcError(
            f"Not every member has the output {output!r}. Use other members, or a measure with "
            f"output={' or '.join(map(repr, self.offers))}."
        )

    def votes(self, X: Any) -> NDArray[np.intp]:
        """Each member's vote as a position in ``classes``, shape (n_samples, n_members)."""
        if not count_rows(X):
            return np.empty((0, len(self)), np.intp)
        return self.map(X, lambda part: np.array([*self.each(part, "label")], np.intp).T)

    def outputs(self, X: Any, output: str = "auto") -> Floats:
        """Each member's output, shape (n_samples, n_members, n_classes)."""
        kind = self.resolve(output)
        if not count_rows(X):
            return np.empty((0, len(self), len(self.classes)))
        return self.map(X, lambda part: np.stack([*map(self.columns, self.each(part, kind))], 1))

    def mean(self, X: Any, output: str = "auto") -> Floats:
        """The weighted mean output, shape (n_samples, n_classes). Of labels, the vote shares."""
        kind = self.resolve(output)
        if not count_rows(X):
            return np.empty((0, len(self.classes)))
        return self.map(X, lambda part: self.combine(part, kind))

    def transform(self, X: Any) -> Any:
        """Rows after the steps of the pipelines around the committee."""
        for transform in self._transforms:
            X = transform(X)
        return X

    def map(
        self, X: Any, function: Callable[[Any], NDArray[Any]], by_member: bool = False
    ) -> NDArray[Any]:
        """Join ``function(features)`` over chunks of rows, which bounds the working memory.

        ``by_member`` says that ``function`` holds all the members' outputs at once.
        """
        X, total = sliceable(X), count_rows(X)
        width = self.n_tags * len(self.classes) * (max(1, len(self) // 4) if by_member else 1)
        step = max(256, min(_CHUNK_ROWS, _CHUNK_CELLS // max(width, len(self) // 8)))
        if total <= step:
            return function(self.features(self.transform(X)))
        rounds = -(-total // (step * self.threads))
        step = -(-total // (rounds * self.threads))  # so that the threads finish together
        one_at_a_time = Lock()  # a user's transforms need not be thread-safe

        def run(start: int) -> NDArray[Any]:
            with one_at_a_time:
                part = self.transform(take_rows(X, slice(start, start + step)))
            return function(self.features(part))

        if self.threads == 1:
            return np.concatenate([*map(run, range(0, total, step))])
        with ThreadPoolExecutor(self.threads) as pool:
            return np.concatenate([*pool.map(run, range(0, total, step))])
