"""A user's own modAL learner and query strategy."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from qbc_labeling.learners.base import (
    Ballots,
    ColdStart,
    Fit,
    MemberRecord,
    MemberVotes,
    ModelFit,
    RoundInput,
)
from qbc_labeling.model.calibration import Calibration
from qbc_plugin import ActiveLearner, members_of
from qbc_plugin.arrays import NO_CLASS, Floats, Ints, shuffled_by_class
from qbc_plugin.errors import QbcError
from qbc_plugin.fitting import EncodedClassifier, fit_if_possible, lacks_only_labels
from qbc_plugin.regression import are_regressors
from qbc_plugin.rows import take_rows
from qbc_storage.records import Ask

_FOLDS = 5
_SAMPLE = 500
# modAL's strategies return a batch in no order, so the best few are asked for first.
_FIRST_BATCHES = (2, 10)


class ModalLearner:
    """Each fit teaches a fresh copy of the learner, so an undone label leaves no trace.

    ``values`` gives what the learner calls each class id, and ``teach`` the options of its teach.
    """

    def __init__(
        self, learner: Any, X: Any, values: Callable[[], dict[int, Any]], teach: dict[str, Any]
    ) -> None:
        if are_regressors(learner):
            raise QbcError("A session labels classes, not numbers; use a learner of classifiers.")
        self._learner, self.X, self._values, self._teach = learner, X, values, teach
        self.recipe = {"learner": type(getattr(learner, "estimator", learner)).__name__}

    def fit(self, given: RoundInput) -> Fit:
        if given.answer_type.several:
            raise QbcError("A session with tags uses qbc's own committee, not a modAL learner.")
        values = self._values()
        if (taught := self.taught(given.items, given.labels, values)) is not None:
            return ModalFit(self, given, taught, values)
        first = _candidates(given)[: given.queue_size]
        return ColdStart(given, lambda: [Ask(int(i), "cold_start") for i in first], self.recipe)

    def taught(self, items: Ints, labels: Ints, values: dict[int, Any]) -> Any:
        """A copy that knows these labels too. None while it knows fewer than two classes."""
        learner = deepcopy(self._learner)
        y = np.array([values[label] for label in labels.tolist()])
        varied = len(y) and len(set(y.tolist()) | set(known_labels(learner))) > 1
        if varied and not teach_if_possible(learner, take_rows(self.X, items), y, self._teach):
            return None
        try:
            return learner if len(members_of(learner).classes) > 1 else None
        except NotFittedError:
            return None


class ModalFit(ModelFit):
    def __init__(
        self, learner: ModalLearner, given: RoundInput, taught: Any, values: dict[int, Any]
    ) -> None:
        self.given, self.classes, self.recipe = given, given.classes, learner.recipe
        self._learner, self._taught, self._values = learner, taught, values

    def outputs(self, rows: Ints) -> Floats:
        return self._outputs(self._taught, rows)

    def confidence(self, outputs: Floats) -> Floats:
        return self._calibration.confidence(outputs)

    @property
    def held_out(self) -> Floats:
        return self._cross_validated[0]

    @cached_property
    def member_votes(self) -> MemberVotes:
        given, held_out = self.given, self._cross_validated[1]
        voted = (held_out != NO_CLASS).sum(axis=0)
        wrong = voted - (held_out == given.labels[:, None]).sum(axis=0)
        records = [
            MemberRecord(
                f"member {n + 1}", float(wrong[n] / voted[n]) if voted[n] else None, weight
            )
            for n, weight in enumerate(members_of(self._taught).weights.tolist())
        ]
        sample = np.sort(np.random.default_rng(given.seed).permutation(len(given.pool))[:_SAMPLE])
        return MemberVotes(records, held_out, sample, self._votes(self._taught, given.pool[sample]))

    def ballots(self, rows: Ints) -> Ballots:
        names = [member.name for member in self.members]
        return Ballots(names, members_of(self._taught).weights, self._votes(self._taught, rows))

    def most_informative(self) -> list[Ask]:
        candidates = _candidates(self.given)
        chosen = candidates[self._query(candidates, self.given.queue_size)]
        ranking = self.given.answer_type.decide(self.outputs(chosen), self.classes).ranking
        pairs = zip(chosen.tolist(), ranking.tolist(), strict=True)
        return [Ask(item, "strategy", None, tuple(classes)) for item, classes in pairs]

    def model(self) -> NoReturn:
        raise QbcError(
            f"This session's model is your own {self.recipe['learner']}, which qbc cannot save or "
            "run on raw rows; use the learner that `label` returns."
        )

    def _query(self, candidates: Ints, count: int) -> list[int]:
        """Positions in ``candidates``, best first."""
        learner, X = self._taught, self._learner.X
        strategy = learner.query_strategy
        parameters = inspect.signature(strategy).parameters.values()
        batches = any(p.name == "n_instances" or p.kind is p.VAR_KEYWORD for p in parameters)
        left = np.arange(len(candidates))
        picked: list[int] = []
        for total in (*_FIRST_BATCHES, count) if batches else range(1, _FIRST_BATCHES[-1] + 1):
            size = min(total - len(picked), len(left))
            if size > 0:
                options = {"n_instances": size} if batches else {}
                answer = strategy(learner, take_rows(X, candidates[left]), **options)
                places = np.ravel(answer[0] if isinstance(answer, tuple) else answer).astype(int)
                picked += dict.fromkeys(left[places].tolist())
                left = np.delete(left, places)
        return picked

    def _ids(self, learner: Any) -> Ints:
        """The class id for each of a learner's classes."""
        by_value = {self._values[class_id]: class_id for class_id in self.classes.tolist()}
        return np.array([by_value.get(v, NO_CLASS) for v in members_of(learner).classes.tolist()])

    def _outputs(self, learner: Any, rows: Ints) -> Floats:
        members = members_of(learner)
        mean = members.mean(take_rows(self._learner.X, rows))
        if members.resolve("auto") == "score":
            mean = softmax(mean, axis=1)
        return np.asarray(mean @ (self._ids(learner)[:, None] == self.classes))

    def _votes(self, learner: Any, rows: Ints) -> Ints:
        return self._ids(learner)[members_of(learner).votes(take_rows(self._learner.X, rows))]

    @cached_property
    def _cross_validated(self) -> tuple[Floats, Ints]:
        """Held-out outputs, and each member's held-out votes."""
        items, labels, width = self.given.items, self.given.labels, len(members_of(self._taught))
        outputs = np.zeros((len(items), len(self.classes)))
        votes = np.full((len(items), width), NO_CLASS)
        by_class = shuffled_by_class(labels, np.random.default_rng(self.given.seed))
        for fold in range(min(_FOLDS, len(items))):
            out = by_class[fold::_FOLDS]
            other = self._learner.taught(
                np.delete(items, out), np.delete(labels, out), self._values
            )
            if other is not None:
                outputs[out] = self._outputs(other, items[out])
                said = self._votes(other, items[out])[:, :width]
                votes[out, : said.shape[1]] = said  # boosting may stop early, with fewer members
        return outputs, votes

    @cached_property
    def _calibration(self) -> Calibration:
        truth = np.searchsorted(self.classes, self.given.labels)
        return Calibration(self.held_out, truth, self.given.audited)


def teach_if_possible(learner: Any, X: Any, y: Any, options: dict[str, Any]) -> bool:
    """Teach it, and say whether its model had enough labels. modAL's own learner raises if not."""
    try:
        learner.teach(X, y, **options)
    except ValueError as error:
        first = getattr(learner, "learner_list", [learner])[0]
        # modAL's learner has kept the rows by now. Ours waits by itself, and raises for bad rows.
        if isinstance(first, ActiveLearner) or first.y_training is None:
            raise
        for each in getattr(learner, "learner_list", [learner]):
            known = each.X_training, np.asarray(each.y_training)
            if not lacks_only_labels(each.estimator, *known, {}, error):
                raise
            if isinstance(known[1].flat[0], str) and _needs_codes(each.estimator, *known):
                raise QbcError(
                    "This model takes no text labels; use qbc_plugin's ActiveLearner, which "
                    "encodes them."
                ) from error
        return False
    return True


def _needs_codes(estimator: Any, X: Any, y: Any) -> bool:
    return isinstance(fit_if_possible(clone(estimator, safe=False), X, y, {}), EncodedClassifier)


def known_labels(learner: Any) -> list[Any]:
    """The labels that a learner, or a committee's members, came with."""
    learners = getattr(learner, "learner_list", [learner])
    known = (getattr(member, "y_training", None) for member in learners)
    return [label for y in known if y is not None for label in np.ravel(y).tolist()]


def _candidates(given: RoundInput) -> Ints:
    """Shuffled, since many strategies break ties by position and files are often sorted."""
    free = np.setdiff1d(np.union1d(given.pool, given.carried), given.excluded)
    return np.random.default_rng([given.seed, len(given.items)]).permutation(free)
