"""How each goal is shown. Each is one module, listed here under its ``status.goal.kind``."""

from qbc_tui.goals.accuracy import AccuracyDisplay
from qbc_tui.goals.base import GoalDisplay
from qbc_tui.goals.find_all import FindDisplay
from qbc_tui.goals.guarantee import GuaranteeDisplay

GOAL_DISPLAYS: dict[str, type[GoalDisplay]] = {
    "accuracy": AccuracyDisplay,
    "guarantee": GuaranteeDisplay,
    "find": FindDisplay,
}
