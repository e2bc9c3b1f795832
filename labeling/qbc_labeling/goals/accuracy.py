"""The best model for few labels: ask what teaches most, and estimate the accuracy on the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from qbc_labeling.estimates.intervals import Advice, Estimate
from qbc_labeling.goals.base import Coverage, Goal, Plan, Progress, Status
from qbc_labeling.ledger.class_changes import regrouped_since
from qbc_labeling.ledger.draws import draw_item, settled_draws
from qbc_labeling.settings import Settings
from qbc_storage.phrases import counted, percent, short_list
from qbc_storage.records import Round
from qbc_storage.store import Transaction

if TYPE_CHECKING:
    from qbc_labeling.learners.base import Fit

COLD_START_LABELS = 10
QUEUED_REASONS = ("cold_start", "disagreement", "explore", "random", "strategy")
GUESSES = {"accuracy": "the commonest class", "F1": "the commonest tags"}
_DRAWS_PER_REQUEST = 20
_ESTIMATED = {
    "accuracy": "An estimated {} of the predictions match the label that the row would be given",
    "F1": "On a scale (F1) where 100% means that no tag is missing or wrong, the predictions score "
    "an estimated {}",
}


class AccuracyGoal(Goal):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def draw(self, tx: Transaction, requested: bool) -> int | None:
        for _ in range(_DRAWS_PER_REQUEST if requested else self._audit_is_due(tx)):
            # With nothing left to show, further draws would only pile up as skipped ones.
            if not tx.queue.free_rows():
                break
            if (item := draw_item(tx, self._settings.seed)) is not None:
                return item
        return None

    def spacing(self, latest: Round) -> int:
        """A round costs more as labels grow, and changes less."""
        return max(2, latest.labels // 25)

    def planner(self, tx: Transaction, labels: int) -> Callable[[Fit], Plan]:
        from qbc_labeling.estimates.advice import halfway_votes
        from qbc_labeling.estimates.figures import round_figures

        past = settled_draws(tx), tx.rounds.all(), halfway_votes(tx, labels)
        return lambda fit: Plan(
            round_figures(fit.given.classes, fit.votes, *past, fit.given.answer_type.measure),
            fit.most_informative,
        )

    def judge(self, tx: Transaction, latest: Round | None, counts: Status) -> Status:
        figures = latest.figures if latest else {}
        accuracy = Estimate.saved(figures)
        stale = bool(accuracy and latest and _is_stale(tx, latest, counts.audited))
        advice = counts.advice
        if not advice.text:
            advice = _advice(figures.get("advice"), counts.classes, stale)
        return replace(
            counts,
            accuracy=accuracy,
            baseline=figures.get("baseline"),
            stale=stale,
            advice=advice,
            goal=Progress("accuracy", advice.state == "stop"),
        )

    def sentences(self, status: Status) -> list[str]:
        if status.complete:
            return []
        text = f"{status.measure.capitalize()} on the unlabelled rows: "
        if status.accuracy is None:
            return [f"{text}not known."]
        estimate, low, high = status.accuracy
        text += f"{percent(estimate)} (95% interval {min(low, 0.99):.0%} to {high:.0%})"
        if status.baseline is not None:
            text += f"; guessing {GUESSES[status.measure]} scores {status.baseline:.0%}"
        if status.labels_since:
            text += f". Since that figure, {counted(status.labels_since, 'label')} came in"
        return [text + (". It is stale: classes or rows have changed." if status.stale else ".")]

    def for_readers(self, tx: Transaction, status: Status, coverage: Coverage) -> list[str]:
        if coverage == "none":
            return ["Nothing is predicted here. Each label stands as it was given."]
        if status.accuracy is None or status.stale:
            return [
                "The accuracy of the predictions is not known, as that needs more answers on rows "
                "drawn at random."
            ]
        estimate, low, high = status.accuracy
        said = [
            f"{_ESTIMATED[status.measure].format(percent(estimate))} (95% interval "
            f"{min(low, 0.99):.0%} to {high:.0%}). The estimate rests on "
            f"{counted(status.audited, 'row')} drawn at random, and on the model itself."
        ]
        if status.baseline is not None:
            said.append(f"Always guessing {GUESSES[status.measure]} scores {status.baseline:.0%}.")
        some = "These figures are for all the unlabelled rows. Only some are predicted here."
        return said + [some] * (coverage == "some")

    def _audit_is_due(self, tx: Transaction) -> bool:
        share = self._settings.audit_share
        if share <= 0:
            return False
        last = tx.draws.last()
        if last is None:
            return tx.counts.labelled() >= COLD_START_LABELS
        between = (1 - share) / share
        gap = round(last.id * between) - round((last.id - 1) * between)
        return tx.events.asked_since_draw(QUEUED_REASONS) >= gap


def _is_stale(tx: Transaction, latest: Round, audited: int) -> bool:
    if latest.item_count != tx.items.count() or regrouped_since(tx, latest.revision):
        return True
    # An audit answer given before a class existed could not choose it.
    return 2 * tx.draws.count_answered(since_new_class=True) < audited


def _advice(saved: dict[str, str] | None, classes: dict[str, int], stale: bool) -> Advice:
    missing = [name for name, count in classes.items() if not count]
    if missing and any(classes.values()):
        return Advice("go_on", f"No example yet of {short_list(missing, 3)}: go on.")
    if stale:
        return Advice("go_on", "The figure is out of date: go on.")
    if saved is None:
        return Advice("unknown", "Too early to tell: go on.")
    return Advice(saved["state"], saved["text"])
