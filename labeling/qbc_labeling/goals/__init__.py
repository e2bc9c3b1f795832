"""What a session is for. Each goal is one module, listed here."""

from dataclasses import replace
from typing import Any

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.goals.accuracy import AccuracyGoal
from qbc_labeling.goals.base import Goal
from qbc_labeling.goals.find_all import FindGoal, chosen_search
from qbc_labeling.goals.guarantee import GuaranteeGoal
from qbc_labeling.goals.target import parse_share
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.store import Transaction

GOALS: dict[str, type[Goal]] = {
    "accuracy": AccuracyGoal,
    "guarantee": GuaranteeGoal,
    "find": FindGoal,
}


def goal_of(settings: Settings) -> Goal:
    return GOALS[settings.goal["kind"]](settings)


def with_goal(tx: Transaction, settings: Settings, chosen: dict[str, Any] | None) -> Settings:
    """The settings under a `chosen_goal`, in a session that has its classes."""
    if chosen is None:
        return settings
    return replace(settings, goal=GOALS[chosen["kind"]].adopt(tx, chosen, settings.goal))


def classes_for(chosen: dict[str, Any] | None, answers: AnswerType) -> dict[str, str]:
    return dict.fromkeys(GOALS[chosen["kind"]].classes(chosen, answers) if chosen else (), "")


def screens_records(chosen: dict[str, Any] | None) -> bool:
    return chosen is not None and GOALS[chosen["kind"]].screens_records


def chosen_goal(
    target: float | str | None,
    target_predicted: bool,
    find: object = None,
    recall: float | str | None = None,
) -> dict[str, Any] | None:
    """The goal that these options ask for. None if they ask for none."""
    if find is not None or recall is not None:
        if target is not None or target_predicted:
            raise QbcError("A session has one goal at a time; give either --find or --target.")
        return {"kind": "accuracy"} if find == "" else chosen_search(find, recall)
    if target is None:
        if target_predicted:
            raise QbcError(
                "--target-predicted says what a target is for; add one, as --target 97%."
            )
        return None
    if not (share := parse_share(target)):
        return {"kind": "accuracy"}
    return {"kind": "guarantee", "target": share, "predicted_only": bool(target_predicted)}


def is_ranked(settings: Settings) -> bool:
    """Whether the goal orders the items by a ranking of its own."""
    return type(goal_of(settings)).ranking is not Goal.ranking
