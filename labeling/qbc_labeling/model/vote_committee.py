"""The committee of a session that has voters."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, logsumexp
from scipy.stats import binom

from qbc_labeling.model import weighting
from qbc_labeling.model.calibration import Calibration
from qbc_labeling.model.committee import SIZES, CommitteeClassifier, Evidence
from qbc_labeling.model.kernel_models import LinearRidge
from qbc_labeling.model.member import FittedMember
from qbc_labeling.model.reliability import Prior
from qbc_labeling.model.training_set import ClassNames, TrainingSet
from qbc_labeling.model.views import Array, Views, sample_of
from qbc_labeling.model.vote_members import PATIENCE, Opinion, WeighedVotes
from qbc_labeling.model.vote_views import VoteViews
from qbc_labeling.model.voter import Voter
from qbc_plugin.selection import generator

_PRUNING_ROWS = 400
_PULL = 4.0  # in Brier score summed over labels
_TAUGHT, _LEARNED = (0.6, 0.4), (0.6, 0.3)  # the mean and deviation of their prior weights
_ODDS = {True: 10.0, False: 0.2}  # of the voters being any good, if the features confirm one or not
_LABELS_ALONE = "labels alone"
_VOTES_SHARE = 0.25  # of a kernel
# A logit claims what it means, but its prior knows nothing of how good the voters are.
_CLAIMS = Prior(shift=0, slope=1, shift_scale=0.4, slope_scale=0.3, degrees=3)


class VoteCommittee(CommitteeClassifier):
    """Its members are the voters, the usual committee, and models that weigh them together."""

    def fit_with_votes(
        self,
        views: Views,
        labels: Array,
        pool: Views,
        *,
        audited: Array,
        names: ClassNames | None,
        voters: Sequence[Voter],
        votes: VoteViews,
    ) -> Self:
        """``views`` and ``pool`` include those that ``votes`` gives. There need be no label."""
        self.space_, self.classes_, rng = None, votes.classes, generator(self.random_state)
        self.usual_: CommitteeClassifier | None = None
        learned = np.zeros((len(labels), len(self.classes_)), np.float32)
        if len(set(labels.tolist())) > 1:
            usual = CommitteeClassifier(**self.get_params())
            self.usual_ = usual.fit(views, labels, pool, audited=audited, names=names)
            learned = self._widened(usual.evidence_.held_out)
        views = Views(views.matrices | {"learned": learned})
        truth = np.searchsorted(self.classes_, labels)
        training = TrainingSet(views, truth, len(self.classes_), rng)
        members = self._members(views, voters, votes)
        held_out = np.stack([member.fit(training) for member in members])
        sample = sample_of(len(pool), _PRUNING_ROWS, rng)
        seen = self._views(pool[sample]) if len(sample) else views[:_PRUNING_ROWS]
        outputs = np.stack([member.probabilities(seen) for member in members])
        cast = weighting.votes_of(held_out).T
        errors = weighting.error_rates(cast, truth)
        # Until answers say otherwise, the weight is on the first member, or else on the labels.
        trust = 1 if self.usual_ is None else _trust(views, truth, votes)
        leaning = np.array([(1 - trust) * (member.name == _LABELS_ALONE) for member in members])
        leaning[0] = trust
        stack = weighting.Stack(held_out, training.targets, (leaning, _PULL))
        kept = stack.candidates()
        if self.prune and len(kept) > 1:
            size = self.size or SIZES["mixed"]
            kept = weighting.kept_by_pruning(outputs, errors, kept[: size + 1], size)
        weights = np.zeros(len(members))
        weights[kept] = stack.weights(kept)
        self._set_members([members[i] for i in kept], errors[kept], weights[kept])
        on_sample, combined = outputs[:, : len(sample)].argmax(axis=2).T, stack.held_out()
        names_of = [member.name for member in members]
        self.evidence_ = Evidence(names_of, errors, weights, cast, combined, sample, on_sample)
        self.calibration_ = Calibration(combined, truth, audited, _CLAIMS, may_be_luck=False)
        return self

    def views_read(self) -> set[str]:
        return super().views_read() | (self.usual_.views_read() if self.usual_ else set())

    def _members(
        self, views: Views, voters: Sequence[Voter], votes: VoteViews
    ) -> list[FittedMember]:
        def weighing(name: str, pairs: Array, **opinions: tuple[float, float]) -> FittedMember:
            owners = votes.pair_voters[pairs]
            classes, worth = votes.pair_classes[pairs], votes.worth[owners]
            model = WeighedVotes(pairs, owners, classes, worth, votes.one_sided, opinions)
            return FittedMember(name, model, tuned=False)

        # Each of these covers too few rows to be a member by itself.
        joined = votes.one_sided & (votes.one_sided.sum() > 1)
        groups = np.where(joined, "one-class voters", [v.name for v in voters])[votes.pair_voters]
        everything = np.arange(len(groups))
        # On a few labels the usual committee can be very sure, and wrong.
        learned = _LEARNED[0] * len(views) / (len(views) + PATIENCE), _LEARNED[1]
        members = [
            weighing("votes and features", everything, taught=_TAUGHT, learned=learned),
            *(
                weighing(name, everything[groups == name])
                for name in dict.fromkeys(groups.tolist())
            ),
        ]
        if self.usual_ is None:
            return members
        others = [name for name in ("ngrams", "topics", "meaning", "steps") if views.has([name])]
        shares = {"votes": _VOTES_SHARE} | dict.fromkeys(others, (1 - _VOTES_SHARE) / len(others))
        return [
            *members,
            FittedMember(_LABELS_ALONE, Opinion("learned"), tuned=False),
            FittedMember("votes as columns", LinearRidge(shares, 0.2, even=True), tuned=True),
        ]

    def _views(self, X: Any) -> Views:
        views = super()._views(X)
        learned = np.zeros((len(views), len(self.classes_)), np.float32)
        if self.usual_ is not None:
            learned = self._widened(self.usual_.qbc_members().mean(views, "proba"))
        return Views(views.matrices | {"learned": learned})

    def _widened(self, outputs: Array) -> Array:
        assert self.usual_ is not None
        wide = np.zeros((len(outputs), len(self.classes_)), np.float32)
        wide[:, np.searchsorted(self.classes_, self.usual_.classes_)] = outputs
        return wide


def _trust(views: Views, truth: Array, votes: VoteViews) -> float:
    """The probability that the votes are better than chance, given the answers."""
    cast = views.matrices["votes"] > 0
    right = np.sum(cast & (votes.pair_classes == truth[:, None]))
    chance, odds = 1 / len(votes.classes), _ODDS[votes.confirmed]
    worse = binom.logpmf(right, cast.sum(), [0.01, chance])
    better = binom.logpmf(right, cast.sum(), np.linspace(chance, 1, 20)[1:-1])
    return float(expit(logsumexp(better, b=odds / len(better)) - logsumexp(worse, b=1 / 2)))
