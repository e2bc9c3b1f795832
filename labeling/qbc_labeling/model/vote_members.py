"""The members that read votes."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from qbc_labeling.model.training_set import FOLDS, TrainingSet
from qbc_labeling.model.views import Array, Views

# Normal priors, in log-odds. They were chosen on the sets of benchmarks/votes.py, with other seeds.
_VOTES, _STATED = (0.7, 0.4), (0.3, 0.7)  # the mean and deviation of a weight that voters share
_CLASS, _VOTER, _PAIR = 0.5, 1.2, 0.7  # the deviations of the weights that start at 0
_STATED_PAIR, _TAUGHT_PAIR = 1.0, 1.3
PATIENCE = 40  # labels, at which the priors' variances have reached half their size
_LEAST_CHANCE = 0.02  # over all classes


class Opinion:
    """A view that holds probabilities already, and held-out ones for the labelled rows."""

    def __init__(self, view: str) -> None:
        self.view = view

    def reads(self) -> list[str]:
        return []

    def fit(self, training: TrainingSet) -> Array:
        return self.scores(training.views)

    def scores(self, views: Views) -> Array:
        return np.asarray(views.matrices[self.view])


class WeighedVotes:
    """A multinomial logit of some voters' votes and, if given, other ``opinions`` on the row.

    It has a weight for each pair of a vote and a true class. Normal priors hold them to what the
    votes seemed worth without labels. It models the answer given the row, so it is not misled by
    the labelled rows being the hard ones.

    Args:
        pairs: the columns of the view "votes" that it reads.
        voters, classes, worth: for each of those, its voter, its class and its prior log-odds.
        one_sided: for each of the session's voters, whether it names only one class.
        opinions: views of probabilities, each with the mean and deviation of its prior weight.
    """

    def __init__(
        self,
        pairs: Array,
        voters: Array,
        classes: Array,
        worth: Array,
        one_sided: Array,
        opinions: Mapping[str, tuple[float, float]],
    ) -> None:
        self.pairs, self.classes, self.worth = pairs, classes, worth
        present, self.voters = np.unique(voters, return_inverse=True)
        self.one_sided = one_sided[present]
        self.opinions = dict(opinions)

    def reads(self) -> list[str]:
        return []

    def fit(self, training: TrainingSet) -> Array:
        self.stating = training.views.matrices["stated"][:, self.pairs].any(axis=0)
        inputs, targets = self._inputs(training.views), training.targets
        self.parameters = self._likeliest(inputs, targets)
        held_out = np.zeros_like(targets)
        for fold in range(min(FOLDS, len(training))):
            out = training.folds == fold
            others = self._likeliest([part[~out] for part in inputs], targets[~out])
            held_out[out] = softmax(self._logits(others, [part[out] for part in inputs]), axis=1)
        return held_out

    def scores(self, views: Views) -> Array:
        logits = self._logits(self.parameters, self._inputs(views))
        return np.asarray(softmax(logits, axis=1), np.float32)

    def _inputs(self, views: Views) -> list[Array]:
        """Columns that have a weight for each class, the votes first; and evidence of shape
        (rows, classes, sorts), of which each sort has one weight."""
        votes, stated = (views.matrices[name][:, self.pairs] for name in ("votes", "stated"))
        to_class = np.eye(views.matrices["taught"].shape[1], dtype="f")[self.classes]
        evidence = [votes * self.worth @ to_class, stated @ to_class]
        evidence += [_log_odds(views.matrices[name]) for name in self.opinions]
        free = [votes, _STATED_PAIR / _PAIR * stated[:, self.stating]]
        if self.opinions:
            free.append(_TAUGHT_PAIR / _PAIR * views.matrices["taught"])
        return [np.hstack(free, dtype=float), np.stack(evidence, axis=2)]

    def _logits(self, parameters: list[Array], inputs: list[Array]) -> Array:
        (sorts, offsets, by_voter, by_pair), (votes, evidence) = parameters, inputs
        weights = by_pair.copy()
        weights[np.arange(len(self.pairs)), self.classes] += by_voter[self.voters]
        return np.asarray(evidence @ sorts + offsets + votes @ weights)

    def _likeliest(self, inputs: list[Array], targets: Array) -> list[Array]:
        (votes, evidence), classes = inputs, targets.shape[1]
        means, deviations = np.array([_VOTES, _STATED, *self.opinions.values()]).T
        sizes = [len(means), classes, self.voters.max() + 1, votes.shape[1] * classes]
        mean = np.append(means, np.zeros(sum(sizes[1:])))
        # A few unlucky answers must not overturn all the votes for a class. A voter that names
        # one class has its own weight for that, and less at stake.
        caution = (len(targets) / (len(targets) + PATIENCE)) ** 0.5
        by_voter = _VOTER * np.where(self.one_sided, 1, caution**2)
        others = [np.full(classes, _CLASS * caution), by_voter, np.full(sizes[3], _PAIR * caution)]
        scale = np.concatenate([deviations * caution, *others])

        def parameters(standard: Array) -> list[Array]:
            *small, by_pair = np.split(mean + scale * standard, np.cumsum(sizes[:-1]))
            return [*small, by_pair.reshape(-1, classes)]

        def loss(standard: Array) -> tuple[float, Array]:
            logs = log_softmax(self._logits(parameters(standard), inputs), axis=1)
            misses = np.exp(logs) - targets
            by_pair = votes.T @ misses
            by_voter = np.bincount(self.voters, by_pair[np.arange(len(self.pairs)), self.classes])
            slopes = [np.tensordot(misses, evidence, 2), misses.sum(axis=0), by_voter, by_pair]
            gradient = scale * np.concatenate([slope.ravel() for slope in slopes]) + standard
            return standard @ standard / 2 - np.vdot(targets, logs), gradient

        start = np.zeros(len(mean))
        if not len(targets):
            return parameters(start)
        found = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-4)
        return parameters(found.x)


def _log_odds(probabilities: Array) -> Array:
    """Centred. A class that the model has never met gets 0, which is neither for it nor against."""
    known = probabilities > 0
    logs = known * np.log(probabilities + _LEAST_CHANCE / probabilities.shape[1])
    centre = logs.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return np.asarray(known * (logs - centre))
