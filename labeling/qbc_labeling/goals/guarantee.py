"""A guaranteed accuracy: answer until a stated share of the rows is proved right."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from qbc_labeling.estimates.intervals import Advice
from qbc_labeling.goals.accuracy import AccuracyGoal
from qbc_labeling.goals.base import (
    Coverage,
    Goal,
    Plan,
    Progress,
    Status,
    incomplete_advice,
    only_new_labels,
)
from qbc_labeling.goals.target import RISK, Target
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.settings import Settings
from qbc_storage.phrases import counted, percent_down
from qbc_storage.records import Round
from qbc_storage.store import Transaction

if TYPE_CHECKING:
    from qbc_labeling.estimates.guarantee import Check
    from qbc_labeling.learners.base import Fit
    from qbc_labeling.ledger.freezes import Frozen

ASSUMPTION = "A row counts as right if its class is the answer that was or would be given for it."
ASSUMPTIONS = {
    "accuracy": ASSUMPTION,
    "F1": "A row counts as right if its tags are exactly those that were or would be given for it.",
}
_DRAWS_PER_ITEM = 20  # a draw may land on a skipped item, or one on another screen
# An audit item teaches less than a chosen one, so a long session draws a third as many.
_AUDITED_LABELS = 200
_OUTDATED = 0.8  # predictions made from a smaller share of the labels
_LAPSES = {"rows": "the rows or columns changed", "classes": "the classes changed"}


@dataclass(frozen=True)
class Guarantee(Progress):
    target: float
    predicted_only: bool
    guaranteed: float  # the share of ``rows`` that is right at least
    rows: int  # all of them, or the unlabelled ones
    most_wrong: int
    confidence: float
    answered: int  # by people
    answers_left: int | None  # an estimate
    lower_targets: list[dict[str, float]]  # ``target`` and ``answers_left``, if this one is dear
    lapsed: str | None  # "rows" or "classes"
    assumes: str = ASSUMPTION

    @property
    def claim(self) -> str:
        return f"{self.share_claim} You answered {self.answered:,}."

    @property
    def share_claim(self) -> str:
        rows = counted(self.rows, "predicted row" if self.predicted_only else "row")
        return (
            f"At least {percent_down(self.guaranteed)} of the {rows} are right, with "
            f"{self.confidence:.0%} confidence."
        )


class GuaranteeGoal(Goal):
    """Until it is time to check, it learns and draws as the goal of accuracy does."""

    def __init__(self, settings: Settings) -> None:
        self._target = Target(settings.goal["target"], settings.goal["predicted_only"])
        self._seed, self._learning = settings.seed, AccuracyGoal(settings)
        self._learning_late = AccuracyGoal(replace(settings, audit_share=settings.audit_share / 3))

    def draw(self, tx: Transaction, requested: bool) -> int | None:
        latest = tx.rounds.latest()
        step = self._state(latest).get("step")
        if step == "mend" and not requested:
            return None
        if step not in ("draw", "mend"):
            late = latest is not None and latest.labels >= _AUDITED_LABELS
            return (self._learning_late if late else self._learning).draw(tx, requested)
        from qbc_labeling.ledger.freezes import draw_to_check

        for _ in range(_DRAWS_PER_ITEM if tx.queue.free_rows() else 0):
            if (item := draw_to_check(tx, tx.freezes.all()[-1], self._seed)) is not None:
                return item
        return None

    def needs(self, classes: ClassSet) -> Collection[int]:
        return () if self._target.predicted_only else classes.late

    def spacing(self, latest: Round) -> int:
        """Near the end, rounds come sooner, so that no answer is given in vain."""
        if not (state := self._state(latest)):
            return 0
        usual = self._learning.spacing(latest)
        return min(usual, max(2, state["answers_left"] // 3)) if state["answers_left"] else usual

    def planner(self, tx: Transaction, labels: int) -> Callable[[Fit], Plan]:
        from qbc_labeling.goals.guarantee_rounds import GuaranteePlanner

        return GuaranteePlanner(tx, self._target, self._learning.planner(tx, labels))

    def judge(self, tx: Transaction, latest: Round | None, counts: Status) -> Status:
        state, unlabelled = self._state(latest), counts.items - tx.counts.covered_rows()
        most_wrong, lapsed = state.get("most_wrong", unlabelled), state.get("lapsed")
        if not (state and latest and only_new_labels(tx, latest, counts)) and tx.freezes.all():
            from qbc_labeling.estimates.guarantee import prove

            proof = prove(tx)
            most_wrong, lapsed = proof.most_wrong, proof.lapsed
        most_wrong = min(most_wrong, unlabelled) + counts.incomplete
        reached = most_wrong <= self._target.allowed(counts.items, unlabelled)
        left = state.get("answers_left") and max(1, state["answers_left"] - counts.labels_since)
        goal = Guarantee(
            kind="guarantee",
            reached=reached,
            target=self._target.share,
            predicted_only=self._target.predicted_only,
            guaranteed=self._target.share_right(counts.items, unlabelled, most_wrong),
            rows=self._target.rows(counts.items, unlabelled),
            most_wrong=most_wrong,
            confidence=1 - RISK,
            answered=counts.answered,
            answers_left=0 if reached else left or None,
            lower_targets=[{"target": t, "answers_left": n} for t, n in state.get("lower", ())],
            lapsed=None if reached else lapsed,
            assumes=ASSUMPTIONS[counts.measure] + _on_trust(counts.labelled - counts.answered),
        )
        advice = _advice(goal, at_least=state.get("step") == "start")
        if counts.complete and not counts.answered:
            advice = Advice("stop", "Every row came with a label, and none has been checked.")
        if not reached and counts.advice.text:
            advice = Advice("go_on", "Only skipped items are left, and the target needs some.")
        if not reached and counts.incomplete:
            advice = incomplete_advice(counts)
        return replace(self._learning.judge(tx, latest, counts), goal=goal, advice=advice)

    def sentences(self, status: Status) -> list[str]:
        goal = guarantee_of(status)
        if status.complete and not status.incomplete:
            return [goal.assumes] if status.labelled > goal.answered else []
        return [
            goal.claim if goal.reached else f"Guaranteed so far: a{goal.claim[1:]}",
            goal.assumes,
        ]

    def for_readers(self, tx: Transaction, status: Status, coverage: Coverage) -> list[str]:
        goal, estimate = guarantee_of(status), self._learning.for_readers(tx, status, coverage)
        if coverage == "none":
            return estimate
        if not _best_check(tx):
            return ["These predictions have no guarantee.", *estimate]
        # The estimate is left out, since it is of a newer model than the one that was checked.
        if coverage == "some":
            return ["The guarantee is of a file with every prediction, and this one has only some."]
        reached = "is reached" if goal.reached else "is not reached yet"
        return [
            f"Guaranteed: a{goal.share_claim[1:]} Rows drawn at random prove this, however good "
            f"or bad the model is. The target of {percent_down(goal.target)} {reached}.",
            goal.assumes,
        ]

    def predictions(self, tx: Transaction) -> Frozen | None:
        check = _best_check(tx)
        return check.frozen if check else None

    def export_notices(self, tx: Transaction, status: Status, all_predictions: bool) -> list[str]:
        goal = guarantee_of(status)
        if not (check := _best_check(tx)):
            return [f"These predictions have no guarantee. {status.advice.text}"]
        claim = self.sentences(status)[0]
        said = [f"These are the predictions that were checked. {claim}"]
        if not all_predictions:
            said = ["The guarantee is of a file with every prediction, and this one has only some."]
        if not goal.reached and check.freeze.detail["labels"] < _OUTDATED * status.labelled:
            said.append(
                f"They were made from {counted(check.freeze.detail['labels'], 'label')}. For the "
                "newest and probably better ones, which have no guarantee, set the target to 0."
            )
        return said

    def losses(self, before: Status, after: Status) -> list[str]:
        old, new = guarantee_of(before), guarantee_of(after)
        if old.lapsed or not new.lapsed:
            return []
        return [f"The guarantee has lapsed, as {_LAPSES[new.lapsed]}. Undoing this restores it."]

    def _state(self, latest: Round | None) -> dict[str, Any]:
        """What the last round made of this target. Empty if it had another."""
        state = latest.figures.get("guarantee", {}) if latest else {}
        return state if tuple(state.get("target", ())) == self._target else {}


def _on_trust(imported: int) -> str:
    labels = counted(imported, "imported label")
    return f" That takes {labels} on trust; as a --vote-column, labels are checked." * bool(
        imported
    )


def _best_check(tx: Transaction) -> Check | None:
    """None if no check has proved anything."""
    from qbc_labeling.estimates.guarantee import prove

    proof = prove(tx)
    return proof.best if proof.most_wrong < proof.unlabelled else None


def guarantee_of(status: Status) -> Guarantee:
    assert isinstance(status.goal, Guarantee)
    return status.goal


def _advice(goal: Guarantee, at_least: bool) -> Advice:
    target = percent_down(goal.target)
    if goal.reached:
        return Advice("stop", f"The target of {target} is reached: you can stop.")
    text = f"An earlier guarantee lapsed when {_LAPSES[goal.lapsed]}. " if goal.lapsed else ""
    if goal.answers_left is None:
        return Advice("go_on", f"{text}The target is {target}: go on.")
    about = "at least" if at_least else "about"
    text += f"{target} needs {about} {counted(_rounded(goal.answers_left), 'more answer')}"
    if not goal.lower_targets:
        return Advice("go_on", f"{text}: go on.")
    lower = [
        f"{percent_down(t['target'])} needs {_rounded(t['answers_left']):,}"
        for t in goal.lower_targets
    ]
    return Advice("go_on", f"{text}, which is most of the file; {' and '.join(lower)}.")


def _rounded(answers: float) -> int:
    return int(float(f"{answers:.2g}"))
