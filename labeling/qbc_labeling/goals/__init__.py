"""What a session is for. Each goal is one module, listed here."""

from collections.abc import Callable

from qbc_labeling.goals.accuracy import AccuracyGoal
from qbc_labeling.goals.base import Goal
from qbc_labeling.settings import Settings

GOALS: dict[str, Callable[[Settings], Goal]] = {"accuracy": AccuracyGoal}


def goal_of(settings: Settings) -> Goal:
    return GOALS[settings.goal["kind"]](settings)
