"""What a session is for. Each goal is one module, listed here."""

from collections.abc import Callable
from typing import Any

from qbc_labeling.goals.accuracy import AccuracyGoal
from qbc_labeling.goals.base import Goal
from qbc_labeling.goals.guarantee import GuaranteeGoal
from qbc_labeling.goals.target import parse_share
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError

GOALS: dict[str, Callable[[Settings], Goal]] = {
    "accuracy": AccuracyGoal,
    "guarantee": GuaranteeGoal,
}


def goal_of(settings: Settings) -> Goal:
    return GOALS[settings.goal["kind"]](settings)


def chosen_goal(target: float | str | None, target_predicted: bool) -> dict[str, Any] | None:
    """The goal that these options ask for, as it is saved. None if they ask for none."""
    if target is None:
        if target_predicted:
            raise QbcError(
                "--target-predicted says what a target is for; add one, as --target 97%."
            )
        return None
    if not (share := parse_share(target)):
        return {"kind": "accuracy"}
    return {"kind": "guarantee", "target": share, "predicted_only": bool(target_predicted)}
