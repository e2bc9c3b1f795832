"""The goal "accuracy": the estimate with its interval, and its curve over the rounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from qbc_labeling.goals.base import Status
from qbc_labeling.view import SessionView
from qbc_storage.phrases import counted, percent
from qbc_storage.records import Round
from qbc_tui.goals.base import GoalDisplay, figure_by_labels
from qbc_tui.lines import KEY, QUIET, clickable, plain

if TYPE_CHECKING:
    from qbc_reporting.text_chart import Series

_SPARKS = "▁▂▃▄▅▆▇█"
_LEAST_SPAN = 0.1


class AccuracyDisplay(GoalDisplay):
    chart_title = "accuracy on the rest"
    chart_if_empty = "Shown once a round has enough audit items."

    def __init__(self) -> None:
        self._curve: list[float] = []
        self._rounds = 0

    def read(self, view: SessionView, status: Status) -> None:
        self.chart_title = f"{status.measure} on the rest"
        if status.accuracy is None or status.rounds == self._rounds:
            return
        if self._curve:  # reading all the rounds again would get slow
            self._curve.append(status.accuracy.estimate)
        else:
            past = (record.figures.get("accuracy") for record in view.rounds())
            self._curve = [accuracy["estimate"] for accuracy in past if accuracy]
        self._rounds = status.rounds

    def lines(self, status: Status, width: int) -> list[Content]:
        figure = _figure(status)
        if status.accuracy:
            figure += plain("  " + _sparkline(self._curve, width - figure.cell_length - 2), KEY)
        lines = [plain(self.chart_title, QUIET), clickable(figure, "dashboard")]
        if status.accuracy and status.baseline is not None:
            lines.append(plain(f"guessing scores {status.baseline:.0%}", QUIET))
        if status.audited:
            lines.append(plain(f"{counted(status.audited, 'audit item')} so far", QUIET))
        return lines

    def brief(self, status: Status) -> Content:
        return plain(f"{status.measure} ", QUIET) + _figure(status)

    def chart(self, rounds: Sequence[Round]) -> "list[Series]":
        from qbc_reporting.text_chart import Series

        known = figure_by_labels(rounds, "accuracy")
        y, low, high = ([a[part] for a in known.values()] for part in ("estimate", "low", "high"))
        return [Series("estimate", list(known), y, low, high)]


def _figure(status: Status) -> Content:
    if status.accuracy is None:
        return plain("not known yet", "bold")
    estimate, low, high = status.accuracy
    figure = plain(percent(estimate), "bold") + f" ({100 * min(low, 0.99):.0f}–{100 * high:.0f})"
    return figure + plain(" stale", "bold $warning") if status.stale else figure


def _sparkline(values: Sequence[float], width: int) -> str:
    """Textual's Sparkline cannot keep a least span: it stretches any wobble to full height."""
    count = min(len(values), width, 24)
    if count < 2:
        return ""
    shown = [values[round(place * (len(values) - 1) / (count - 1))] for place in range(count)]
    span = max(max(shown) - min(shown), _LEAST_SPAN)
    return "".join(_SPARKS[round(7 * (1 - (max(shown) - value) / span))] for value in shown)
