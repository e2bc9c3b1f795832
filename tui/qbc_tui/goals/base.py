"""A goal's part of the sidebar, and its chart on the dashboard."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from textual.content import Content

from qbc_labeling.goals.base import Status
from qbc_labeling.view import SessionView
from qbc_storage.records import Round

if TYPE_CHECKING:
    from qbc_reporting.text_chart import Series

_MOST_POINTS = 200


class GoalDisplay(Protocol):
    chart_title: str
    chart_if_empty: str
    about_the_committee: bool = True  # whether the dashboard has its three charts too

    def read(self, view: SessionView, status: Status) -> None:
        """Read what the status lacks. Called in a thread at every key, so it must be quick."""

    def lines(self, status: Status, width: int) -> list[Content]:
        """The top of the sidebar. The advice follows it."""

    def brief(self, status: Status) -> Content:
        """The figure in a few words, for a narrow window."""

    def chart(self, rounds: Sequence[Round]) -> "list[Series]":
        """The dashboard's first chart, against the number of labels."""


def figure_by_labels(rounds: Sequence[Round], name: str) -> dict[int, Any]:
    """The last figure for each number of labels, in order."""
    known = sorted({r.labels: r.figures[name] for r in rounds if r.figures.get(name)}.items())
    return dict(known[::-1][:: len(known) // _MOST_POINTS + 1][::-1])
