"""Rounds on a user's own modAL learner and query strategy."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

from qbc_labeling.loop.training import NO_CLASS, Floats, Ints, Member, Outcome, Pick, Task, Votes
from qbc_labeling.model.calibration import Calibration
from qbc_plugin import members_of
from qbc_plugin.measures import top_two_margin
from qbc_plugin.rows import take_rows

_FOLDS = 5
_SAMPLE = 500
# modAL's strategies return a batch in no order, so the best few are asked for first.
_FIRST_BATCHES = (2, 10)


@dataclass(frozen=True)
class _Said:
    """A learner's outputs on some rows, in class ids."""

    shares: Floats  # (n, K), by the task's classes
    votes: Ints  # (n, M)


class LearnerTrainer:
    """Each round teaches a fresh copy of the learner, so an undone label leaves no trace."""

    def __init__(
        self, learner: Any, X: Any, values: Callable[[], dict[int, Any]], teach: dict[str, Any]
    ) -> None:
        self._learner, self._X, self._values, self._teach = learner, X, values, teach

    def train(self, task: Task) -> Outcome:
        values = self._values()
        candidates = np.setdiff1d(np.union1d(task.pool, task.carried), task.barred)
        # Many strategies break ties by position, and files are often sorted by class.
        candidates = np.random.default_rng([task.seed, len(task.items)]).permutation(candidates)
        taught = self._taught(task.items, task.labels, values)
        if taught is None:
            return Outcome([Pick(int(i), "cold_start") for i in candidates[: task.queue_size]])
        chosen = candidates[self._query(taught, candidates, task.queue_size)]
        ranking = _ranking(self._say(taught, chosen, task, values), task).tolist()
        queue = [
            Pick(int(i), "strategy", None, tuple(r)) for i, r in zip(chosen, ranking, strict=True)
        ]
        recipe = {"learner": type(getattr(taught, "estimator", taught)).__name__}
        if len(np.unique(task.labels)) < 2:
            return Outcome(queue, recipe=recipe)
        votes = self._votes(taught, task, values)
        return Outcome(queue, votes, _members(members_of(taught).weights, votes), recipe)

    def _taught(self, items: Ints, labels: Ints, values: dict[int, Any]) -> Any:
        """A copy that knows these labels too. None while it knows fewer than two classes."""
        learner = deepcopy(self._learner)
        y = np.array([values[label] for label in labels.tolist()])
        if len(y) and len(set(y.tolist()) | set(known_labels(learner))) > 1:
            learner.teach(take_rows(self._X, items), y, **self._teach)
        try:
            return learner if len(members_of(learner).classes) > 1 else None
        except NotFittedError:
            return None

    def _query(self, learner: Any, candidates: Ints, count: int) -> list[int]:
        """Positions in ``candidates``, best first."""
        strategy = learner.query_strategy
        parameters = inspect.signature(strategy).parameters.values()
        batches = any(p.name == "n_instances" or p.kind is p.VAR_KEYWORD for p in parameters)
        left = np.arange(len(candidates))
        picked: list[int] = []
        for total in (*_FIRST_BATCHES, count) if batches else range(1, _FIRST_BATCHES[-1] + 1):
            size = min(total - len(picked), len(left))
            if size > 0:
                options = {"n_instances": size} if batches else {}
                answer = strategy(learner, take_rows(self._X, candidates[left]), **options)
                places = np.ravel(answer[0] if isinstance(answer, tuple) else answer).astype(int)
                picked += dict.fromkeys(left[places].tolist())
                left = np.delete(left, places)
        return picked

    def _say(self, learner: Any, rows: Ints, task: Task, values: dict[int, Any]) -> _Said:
        members, X = members_of(learner), take_rows(self._X, rows)
        by_value = {values[class_id]: class_id for class_id in task.classes.tolist()}
        ids = np.array([by_value.get(value, NO_CLASS) for value in members.classes.tolist()])
        mean = members.mean(X)
        if members.resolve("auto") == "score":
            mean = softmax(mean, axis=1)
        return _Said(mean @ (ids[:, None] == task.classes), ids[members.votes(X)])

    def _held_out(self, task: Task, values: dict[int, Any], width: int) -> _Said:
        count = len(task.items)
        said = _Said(np.zeros((count, len(task.classes))), np.full((count, width), NO_CLASS))
        shuffled = np.random.default_rng(task.seed).permutation(count)
        by_class = shuffled[np.argsort(task.labels[shuffled], kind="stable")]
        for fold in range(min(_FOLDS, count)):
            out = by_class[fold::_FOLDS]
            learner = self._taught(np.delete(task.items, out), np.delete(task.labels, out), values)
            if learner is not None:
                part = self._say(learner, task.items[out], task, values)
                said.shares[out] = part.shares
                # Boosting may stop early, with fewer members.
                said.votes[out, : part.votes.shape[1]] = part.votes[:, :width]
        return said

    def _votes(self, learner: Any, task: Task, values: dict[int, Any]) -> Votes:
        pool = self._say(learner, task.pool, task, values)
        held = self._held_out(task, values, pool.votes.shape[1])
        given = task.labels[:, None] == task.classes
        calibration = Calibration(held.shares, given.argmax(axis=1), task.audited)
        sample = np.sort(np.random.default_rng(task.seed).permutation(len(task.pool))[:_SAMPLE])
        return Votes(
            items=task.items,
            labels=task.labels,
            votes=held.votes,
            predicted=np.where(held.shares.any(axis=1), _ranking(held, task)[:, 0], NO_CLASS),
            margin=top_two_margin(held.shares),
            confidence=calibration.confidence(held.shares),
            support=held.shares[given] - np.where(given, 0, held.shares).max(axis=1),
            pool=task.pool,
            pool_copies=task.pool_copies,
            pool_ranking=_ranking(pool, task),
            pool_margin=top_two_margin(pool.shares),
            pool_confidence=calibration.confidence(pool.shares),
            sample=sample,
            sample_votes=pool.votes[sample],
        )


def known_labels(learner: Any) -> list[Any]:
    """The labels that a learner, or a committee's members, came with."""
    learners = getattr(learner, "learner_list", [learner])
    known = (getattr(member, "y_training", None) for member in learners)
    return [label for y in known if y is not None for label in np.ravel(y).tolist()]


def _ranking(said: _Said, task: Task) -> Ints:
    return task.classes[np.argsort(-said.shares, axis=1, kind="stable")[:, :5]]


def _members(weights: Floats, votes: Votes) -> list[Member]:
    voted = (votes.votes != NO_CLASS).sum(axis=0)
    wrong = voted - (votes.votes == votes.labels[:, None]).sum(axis=0)
    return [
        Member(f"member {n + 1}", float(wrong[n] / voted[n]) if voted[n] else None, float(weight))
        for n, weight in enumerate(weights)
    ]
