"""What a report says of a session's goal. Each goal is one module, listed here by its kind."""

from collections.abc import Iterator
from typing import Any, Protocol

from qbc_reporting.content.blocks import Block
from qbc_reporting.content.goals import accuracy, find_all, guarantee
from qbc_reporting.findings import Findings, Overview


class GoalReport(Protocol):
    """A goal's own figures are in ``findings.status.goal``."""

    ABOUT_THE_COMMITTEE: bool  # whether its accuracy, bias and variance belong in the report

    def headline(self, findings: Findings) -> Iterator[str]:
        """The sentences on how good the result is."""

    def advice(self, findings: Findings) -> Iterator[str]:
        """The sentences that end the opening, on what to do next."""

    def sections(self, findings: Findings) -> dict[str, list[Block]]:
        """Its own, by title. They come first."""

    def more_labels_help(self, overview: Overview) -> bool | None:
        """What the goal's advice implies for the model, while rows are left. None if nothing."""

    def to_json(self, findings: Findings) -> dict[str, Any]:
        """Keys to add to the session's JSON."""


GOALS: dict[str, GoalReport] = {"accuracy": accuracy, "guarantee": guarantee, "find": find_all}
