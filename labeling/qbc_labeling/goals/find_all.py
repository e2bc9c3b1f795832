"""Find all of a class: ask the likeliest items, then check by random draws that few are left."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.estimates.intervals import Advice
from qbc_labeling.estimates.recall import too_many_missed
from qbc_labeling.goals.base import (
    Coverage,
    Goal,
    Plan,
    Ranking,
    Status,
    incomplete_advice,
    only_new_labels,
)
from qbc_labeling.goals.find_progress import Finding, finding_of, remaining_figures, search_figures
from qbc_labeling.goals.target import parse_share
from qbc_labeling.ledger.classes import ClassSet, create_classes
from qbc_labeling.ledger.draws import draw_item
from qbc_labeling.ledger.reading import LIKELY, reading_of
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted, percent_down
from qbc_storage.records import Ask, Round
from qbc_storage.store import Transaction

if TYPE_CHECKING:
    from qbc_labeling.learners.base import Fit
    from qbc_labeling.learners.pool import StoredPool
    from qbc_labeling.learners.ranking import Ranker

DEFAULT_RECALL = 0.95
_DRAWS_PER_ITEM = 20  # a draw may land on a skipped item, or one on another screen
_LONGEST_SPACING, _LONG_RUN = 30, 100


class FindGoal(Goal):
    screens_records = True

    def __init__(self, settings: Settings) -> None:
        self._class, self._recall = settings.goal["class"], settings.goal["recall"]
        self._seed = settings.seed
        self._ranker: Ranker | None = None

    @staticmethod
    def adopt(tx: Transaction, chosen: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
        """The class is saved by its id, so that it can be renamed."""
        name, sought = chosen["class"], earlier.get("class")
        if name is not None:
            # With fewer than two classes there is no choice yet, so no name is a slip.
            for new in FindGoal.classes(chosen, ClassSet(tx).answer_type):
                if len((classes := ClassSet(tx)).active) < 2 and not classes.find(new):
                    create_classes(tx, [(new, "")])
            sought = ClassSet(tx).get(name).id
        if sought is None:
            raise QbcError("--recall says how much of a class to find; name one with --find CLASS.")
        recall = chosen["recall"] or earlier.get("recall", DEFAULT_RECALL)
        return chosen | {"class": sought, "recall": recall}

    @staticmethod
    def classes(chosen: dict[str, Any], answers: AnswerType) -> list[str]:
        if not (name := chosen["class"]):
            return []
        return [name] if answers.several else [name, f"not {name}"]

    def draw(self, tx: Transaction, requested: bool) -> int | None:
        latest = tx.rounds.latest()
        saved = self._saved(latest)
        # Such as one whose label went with its class: the test cannot pass it over.
        if saved.get("unanswered") and (again := tx.queue.free_among(saved["unanswered"])):
            return min(again)
        wanted = requested or saved.get("checking")
        for _ in range(_DRAWS_PER_ITEM if wanted and tx.queue.free_rows() else 0):
            if (item := draw_item(tx, self._seed)) is not None:
                return item
        return None

    def needs(self, classes: ClassSet) -> Collection[int]:
        return [tag for tag in classes.late if tag == classes.current(self._class)]

    def spacing(self, latest: Round) -> int:
        """The longer since a find, the less another answer changes the order."""
        if not (saved := self._saved(latest)):
            return 0
        usual = min(1 + saved["run"] // 4 + latest.labels // 100, _LONGEST_SPACING)
        left = None if saved["reached"] else saved["answers_left"]
        return int(usual if left is None else min(usual, max(left, 1)))

    def is_urgent(self, tx: Transaction, latest: Round) -> bool:
        """After a find, which should shape the very next items."""
        classes = ClassSet(tx)
        sought, new = classes.current(self._class), tx.events.find(["label"], after=latest.revision)
        return any(sought in (classes.today(event.answer) or ()) for event in new)

    def ranking(self, tx: Transaction, pool: StoredPool) -> Ranking:
        from qbc_labeling.learners.ranking import Ranker

        if self._ranker is None or self._ranker.pool is not pool:
            self._ranker = Ranker(pool)
        classes = ClassSet(tx)
        sought = classes.current(self._class)
        description = "" if sought is None else classes.by_id[sought].description
        return partial(self._ranker.rank, sought=sought, description=description)

    def planner(self, tx: Transaction, labels: int) -> Callable[[Fit], Plan]:
        from qbc_labeling.estimates.remaining import estimate_remaining

        sought = ClassSet(tx).current(self._class)
        reading = reading_of(tx, sought)
        saved = search_figures(reading, self._recall) | {
            "for": [self._class, self._recall],
            **remaining_figures(reading, estimate_remaining(reading)),
            "labels": tx.counts.of_class(sought),
        }
        return lambda fit: Plan({"find": saved}, lambda: _queue(fit, sought))

    def judge(self, tx: Transaction, latest: Round | None, counts: Status) -> Status:
        classes, saved = ClassSet(tx), self._saved(latest)
        sought = classes.current(self._class)
        name = classes.by_id[self._class if sought is None else sought].name
        goal = None
        if latest and saved and saved["labels"] == counts.classes.get(name):
            waiting = saved["answers_left"] == 0 and not saved["reached"]
            if only_new_labels(tx, latest, counts) and not (waiting or counts.advice.text):
                since = tx.events.find(["label"], after=latest.revision)
                goal = Finding.later(name, self._recall, saved, since)
        if goal is None:
            reading = reading_of(tx, sought)
            now = search_figures(reading, self._recall)
            now |= remaining_figures(reading, _still_remaining(saved, now, latest, counts))
            goal = Finding.later(name, self._recall, now)
        if sought is None:
            advice = Advice("go_on", f"The class {name} is gone: undo that, or find another.")
            return replace(counts, goal=replace(goal, reached=False), advice=advice)
        if counts.incomplete:
            return replace(
                counts, goal=replace(goal, reached=False), advice=incomplete_advice(counts)
            )
        advice = counts.advice if counts.complete else _advice(goal, counts.skipped)
        if counts.advice.text and not goal.reached:
            advice = Advice("go_on", "Only skipped items are left, and the test needs some.")
        return replace(counts, goal=goal, advice=advice)

    def for_readers(self, tx: Transaction, status: Status, coverage: Coverage) -> list[str]:
        goal = finding_of(status)
        if status.complete and goal.reached:
            return [goal.tally, "Every row has a label."]
        share = f"at least {percent_down(goal.recall)} of all such rows are found"
        shown = f"A statistical test shows that {share}, with {goal.confidence:.0%} confidence."
        said = [goal.tally, shown if goal.reached else f"It is not yet shown that {share}."]
        unchecked = "The predictions are not counted as finds, and their accuracy is not known."
        return [*said, *goal.still_to_find, *[unchecked] * (coverage != "none")]

    def sentences(self, status: Status) -> list[str]:
        goal = finding_of(status)
        return [goal.tally] if status.complete else [goal.tally, *goal.outlook]

    def _saved(self, latest: Round | None) -> dict[str, Any]:
        """What the last round made of this search. Empty if it had another goal."""
        saved = latest.figures.get("find", {}) if latest else {}
        return saved if saved.get("for") == [self._class, self._recall] else {}


def chosen_search(name: object, recall: float | str | None) -> dict[str, Any]:
    try:
        share = None if recall is None else parse_share(recall)
    except QbcError:
        share = 0
    if share == 0:
        raise QbcError(f"A recall is above 0 and at most 1, such as 0.95 or 95%, not {recall}.")
    return {"kind": "find", "class": None if name is None else str(name).strip(), "recall": share}


def _queue(fit: Fit, sought: int | None) -> list[Ask]:
    """A user's own learner ranks by its own outputs. Else the fit is the goal's ranking."""
    import numpy as np

    from qbc_labeling.learners.base import ModelFit

    if not isinstance(fit, ModelFit) or sought not in fit.classes:
        return fit.most_informative()
    given = fit.given
    scores = fit.pool_outputs[:, fit.classes.tolist().index(sought)]
    free = np.random.default_rng(given.seed).permutation(
        np.flatnonzero(~np.isin(given.pool, given.excluded))
    )
    best = free[np.argsort(-scores[free], kind="stable")[: given.queue_size]]
    return [Ask(int(given.pool[i]), LIKELY, float(scores[i])) for i in best]


def _still_remaining(
    saved: dict[str, Any], now: dict[str, Any], latest: Round | None, counts: Status
) -> list[int] | None:
    """The last round's estimate, less what has been found since."""
    if not now["unread"]:
        return [0, 0, 0]
    if not (latest and saved.get("remaining") and latest.item_count == counts.items):
        return None
    since = max(now["found"] - saved["found"], 0)
    middle, low, high = saved["remaining"]
    return [min(n, now["unread"]) for n in (max(middle - since, 0), max(low - since, 0), high)]


def _advice(goal: Finding, skipped: int) -> Advice:
    recall = percent_down(goal.recall)
    if goal.reached:
        what = f"At least {recall} are found" if goal.found else "There are none"
        undecided = f" That leaves {counted(skipped, 'skipped item')} undecided." * bool(skipped)
        sure = f"with {goal.confidence:.0%} confidence"
        return Advice("stop", f"{what}, {sure}: you can stop.{undecided}")
    if goal.answers_left == 0:
        items = counted(goal.unanswered, "skipped or open item")
        return Advice("go_on", f"The test now waits for the answer to {items}.")
    if goal.answers_left:
        answers = counted(int(float(f"{goal.answers_left:.2g}")), "more random item")
        return Advice("go_on", f"Finds have dried up. To prove {recall} takes about {answers}.")
    if not goal.found:
        return Advice("go_on", "None found yet: go on, or try a search.")
    if goal.run >= _LONG_RUN and too_many_missed(goal.found, goal.recall) == 1:
        return Advice("go_on", f"With {goal.found:,} found, only reading it all proves {recall}.")
    return Advice("go_on", f"There may be more, and {recall} is not proved: go on.")
