"""The goal "find": how many are found, their curve, and how many may remain."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from qbc_labeling.goals.base import Status
from qbc_labeling.goals.find_progress import Finding, finding_of
from qbc_labeling.view import SessionView
from qbc_storage.phrases import counted
from qbc_storage.records import Round
from qbc_tui.goals.base import GoalDisplay
from qbc_tui.lines import KEY, QUIET, clickable, clip, plain, wrapped

if TYPE_CHECKING:
    from qbc_reporting.text_chart import Series

_BLOCKS = " ▁▂▃▄▅▆▇█"
_CURVE_LINES = 3


class FindDisplay(GoalDisplay):
    chart_title = "estimated recall"
    chart_if_empty = "Shown once something is found, and enough is read to estimate the rest."
    about_the_committee = False

    def read(self, view: SessionView, status: Status) -> None:
        self._goal = finding_of(status)
        self.chart_title = "estimated recall" + " of rows like those found" * bool(
            self._goal.caveat
        )

    def lines(self, status: Status, width: int) -> list[Content]:
        goal = finding_of(status)
        found = plain(f"{goal.found:,} found", "bold") + plain(f" · {goal.name}", QUIET)
        lines = [clip(found, width), *_curve(goal, width)]
        if goal.found_copies:
            lines.insert(1, plain(f"with {counted(goal.found_copies, 'duplicate')}", QUIET))
        if goal.found:
            lines.append(plain(f"{goal.run:,} since the last find", QUIET))
        lines += wrapped(_remaining(goal), width) if goal.remaining else []
        return [clickable(line, "dashboard") for line in lines]

    def brief(self, status: Status) -> Content:
        goal = finding_of(status)
        return plain(f"{goal.found:,} found", "bold") + plain(f", {goal.run:,} since", QUIET)

    def chart(self, rounds: Sequence[Round]) -> "list[Series]":
        from qbc_reporting.content.goals.find_all import recall_curve

        return recall_curve(self._goal)


def _remaining(goal: Finding) -> str:
    assert goal.remaining
    left = "about {estimate:,}" if goal.remaining["estimate"] else "probably none"
    if goal.backed:
        left += " left ({low:,}–{high:,})"
    else:
        left += f" left like those found; {'' if goal.reached else 'many '}more may be left"
    return left.format(**goal.remaining)


def _curve(goal: Finding, width: int) -> list[Content]:
    """The finds against the items read."""
    if not goal.found:
        return []
    ends = [goal.read * (column + 1) / width for column in range(width)]
    found = [max((n for read, n in goal.curve if read <= end), default=0) for end in ends]
    heights = [-(-8 * _CURVE_LINES * n // goal.found) for n in found]
    return [
        plain("".join(_BLOCKS[min(max(height - 8 * line, 0), 8)] for height in heights), KEY)
        for line in reversed(range(_CURVE_LINES))
    ]
