"""The committee of a session with tags."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator

from qbc_labeling.model import default_members, weighting
from qbc_labeling.model.committee import SIZES
from qbc_labeling.model.kernel_models import LinearRidge
from qbc_labeling.model.keywords import Keywords
from qbc_labeling.model.reliability import Posterior, Prior, reliability
from qbc_labeling.model.tag_logit import fit_logit, logit_chances
from qbc_labeling.model.tag_members import Hint, TagGroup, TagMember, TagMembers, as_two_classes
from qbc_labeling.model.tag_votes import TagVoteViews
from qbc_labeling.model.training_set import ClassNames, Model, TrainingSet
from qbc_labeling.model.views import Array, Views, sample_of

_SAMPLE_ROWS, _PRUNING_PAIRS = 600, 4000
_NAME_PRIOR = (4.0, 3.0)  # in log-odds, for a text that is the tag's name
_GROUP_SPAN = 0.8  # a tag is learned from at least this share of the rows on which it is known
# Tags go together, so a row is right more often than the product of its tags' chances says.
_ROW_PRIOR = Prior(shift=0.1, slope=1, shift_scale=0.4, slope_scale=0.2, degrees=3)
_SHARPENING_PRIORS = [(0.0, 0.5), (1.0, 0.2)]  # a mean of members is less sure than it could be
_CHUNK_CELLS = 200_000


class TagEvidence(NamedTuple):
    """What a fit saw of all M members, before pruning."""

    names: list[str]
    errors: Array  # (M,) held-out 0-1 error, over the tags of all rows
    weights: Array  # (M,) 0 for a pruned member
    votes: Array  # (n, M, T) held-out
    held_out: Array  # (n, T) the committee's probabilities


class TagCommittee(BaseEstimator):  # type: ignore[misc]
    """The default members, each of which scores all the tags at once, pruned by EAP_Log."""

    def __init__(self, *, prune: bool = True, random_state: int = 0) -> None:
        self.prune = prune
        self.random_state = random_state

    def grow(
        self,
        views: Views,
        present: Array,
        *,
        tags: Array,
        pool: Views,
        names: Views | None = None,
        votes: TagVoteViews | None = None,
    ) -> TagEvidence:
        """``present`` has a column for each of ``tags``: 1, 0, or negative where unknown."""
        rng = np.random.default_rng(self.random_state)
        self.classes_, self.names_, self.votes_ = tags, names, votes
        groups, hints = [*_groups(views, present, names, rng)], self._hints(views)
        members = [TagMember(*pair) for pair in self._models(views).items()]
        held_out = np.stack([member.fit(views, present, groups, hints) for member in members])
        seen = pool[sample_of(len(pool), _SAMPLE_ROWS, rng)]
        hints = self._hints(seen)
        unseen = np.stack([member.probabilities(seen, hints) for member in members])
        # The labelled rows stand in for a pool that is nearly used up.
        unseen = np.hstack([unseen, held_out[:, : _SAMPLE_ROWS - len(seen)]])

        known, there = present >= 0, present > 0
        stack = weighting.Stack(held_out * known, there.astype(np.float32))
        errors = (known & ((held_out > 0.5) != there)).sum(axis=(1, 2)) / max(known.sum(), 1)
        kept = np.arange(len(members))
        if self.prune:
            pairs = as_two_classes(_likeliest_pairs(unseen))
            among = stack.candidates()
            kept = weighting.kept_by_pruning(pairs, errors, among, SIZES["mixed"])
        weights = np.zeros(len(members), np.float32)
        weights[kept] = stack.weights(kept)
        self.members_, self.member_weights_ = [members[i] for i in kept], weights[kept]

        mean = np.where(known, stack.held_out(), np.tensordot(weights, held_out, 1))
        self.sharpening_ = fit_logit(_line(mean), present, _SHARPENING_PRIORS)
        combined = self._sharpened(mean)
        self.cuts_ = best_cuts(self._sharpened(np.tensordot(weights, unseen, 1)))
        said = known & (combined > self.cuts_)
        claims = np.prod(np.where(said, combined, 1 - known * combined), axis=1)
        right = (said == there).all(axis=1)
        self.curve_ = Posterior(_ROW_PRIOR, claims, right, np.ones(len(claims))).curve()
        called, cast = [m.name for m in members], (held_out > self.cuts_).transpose(1, 0, 2)
        return TagEvidence(called, errors, weights, cast, combined)

    def predict_proba(self, views: Views) -> Array:
        """Each tag's probability, shape (n_samples, n_tags)."""
        step, parts = max(256, _CHUNK_CELLS // len(self.classes_)), []
        for start in range(0, max(len(views), 1), step):
            each = self.member_chances(views[start : start + step])
            parts.append(self._sharpened(sum(map(np.multiply, self.member_weights_, each))))
        return np.vstack(parts)

    def confidence(self, chances: Array, said: Array) -> Array:
        """The probability that a row's tags are exactly those ``said``."""
        return reliability(self.curve_, np.prod(np.where(said, chances, 1 - chances), axis=1))

    def qbc_members(self) -> TagMembers:
        return TagMembers(self.member_chances, self.member_weights_, len(self.classes_))

    def views_read(self) -> set[str]:
        return {view for m in self.members_ for _, model in m.parts for view in model.reads()}

    def member_chances(self, views: Any) -> Iterator[Array]:
        hints = self._hints(views)
        return (member.probabilities(views, hints) for member in self.members_)

    def _sharpened(self, mean: Any) -> Array:
        return logit_chances(self.sharpening_, _line(mean))

    def _models(self, views: Views) -> dict[str, Model | None]:
        models: dict[str, Model | None] = {**default_members.mixed(views)}
        if views.has(["ngrams"]):
            models["keywords"] = Keywords()
        if self.votes_:
            models |= {"votes": None, "votes as columns": LinearRidge({"votes": 1}, 0.5)}
        return models

    def _hints(self, views: Views) -> list[Hint]:
        hints = self.votes_.hints(views) if self.votes_ else []
        if self.names_ is not None and self.names_.has(["ngrams"]):
            likeness = views.matrices["ngrams"] @ self.names_.matrices["ngrams"].T
            hints.append(Hint(likeness.toarray(), _NAME_PRIOR))
        return hints


def best_cuts(chances: Array) -> Array:
    """For each tag, the probability above which it is predicted.

    The cut that gives the best F1 is half of that F1. This is midway between the cut for all tags
    together and the tag's own, which favours rare tags.
    """
    return np.asarray((_best_f1(chances) + _best_f1(chances.reshape(-1, 1))) / 4)


def _line(chances: Array) -> list[Array]:
    return [np.ones(1, "f"), logit(chances.clip(1e-6, 1 - 1e-6))]


def _best_f1(chances: Array) -> Array:
    found = np.cumsum(-np.sort(-chances, axis=0), axis=0)
    predicted = np.arange(1, len(found) + 1, dtype=np.float32)[:, None]
    return np.asarray((2 * found / (predicted + found[-1])).max(axis=0))


def _likeliest_pairs(chances: Array) -> Array:
    """Of shape (members, pairs). On the others all members say no, which adds no ambiguity."""
    pairs = chances.reshape(len(chances), -1)
    return pairs[:, np.argsort(-pairs.max(axis=0), kind="stable")[:_PRUNING_PAIRS]]


def _groups(
    views: Views, present: Array, names: Views | None, rng: np.random.Generator
) -> Iterator[TagGroup]:
    """Tags that were added at about the same time share a group, which keeps the fits few."""
    known = present >= 0
    counts = known.sum(axis=0)
    ages = np.ceil(np.log(np.maximum(counts, 0.5) / max(len(known), 1)) / np.log(_GROUP_SPAN))
    for age in np.unique(ages[counts > 0]):
        tags = np.flatnonzero((ages == age) & (counts > 0))
        rows = np.flatnonzero(known[:, tags].all(axis=1))
        targets = present[np.ix_(rows, tags)].astype(np.float32)
        rarest = (targets / (targets.sum(axis=0) + 1)).argmax(axis=1)
        named = None if names is None else ClassNames(np.arange(len(tags)), names[tags])
        yield TagGroup(tags, rows, TrainingSet(views[rows], rarest, len(tags), rng, named, targets))
