"""The goal "guarantee": the share proved right so far, on its way to the target."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from qbc_labeling.goals.base import Status
from qbc_labeling.goals.guarantee import guarantee_of
from qbc_labeling.view import SessionView
from qbc_storage.phrases import percent, percent_down
from qbc_storage.records import Round
from qbc_tui.goals.base import GoalDisplay, figure_by_labels
from qbc_tui.lines import KEY, QUIET, clickable, plain

if TYPE_CHECKING:
    from qbc_reporting.text_chart import Series

_ESTIMATES = {"accuracy": "estimate: {} of the rest", "F1": "estimated F1: {}"}


class GuaranteeDisplay(GoalDisplay):
    chart_title = "guaranteed right"
    chart_if_empty = "Shown once a round has run under the target."

    def read(self, view: SessionView, status: Status) -> None:
        """The status holds all that is shown."""

    def lines(self, status: Status, width: int) -> list[Content]:
        goal = guarantee_of(status)
        done = int(width * min(goal.guaranteed / goal.target, 1))
        lines = [
            plain("guaranteed predictions" if goal.predicted_only else self.chart_title, QUIET),
            clickable(_figure(status), "dashboard"),
            plain("━" * done, KEY) + plain("─" * (width - done), QUIET),
            plain(f"with {goal.confidence:.0%} confidence", QUIET),
        ]
        # Or an early, weak guarantee looks like a poor model.
        if status.accuracy and not goal.reached:
            estimate = _ESTIMATES[status.measure].format(percent(status.accuracy.estimate))
            lines.append(plain(estimate, QUIET))
        return lines

    def brief(self, status: Status) -> Content:
        return plain("guaranteed ", QUIET) + _figure(status)

    def chart(self, rounds: Sequence[Round]) -> "list[Series]":
        from qbc_reporting.text_chart import Series

        known = figure_by_labels(rounds, "guarantee")
        return [Series("guaranteed", list(known), [state["share"] for state in known.values()])]


def _figure(status: Status) -> Content:
    goal = guarantee_of(status)
    return plain(percent_down(goal.guaranteed), "bold") + f" (target {percent_down(goal.target)})"
