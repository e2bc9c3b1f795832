from dataclasses import replace

from qbc_labeling import sitting
from qbc_labeling.goals import GOALS
from qbc_labeling.goals.base import Progress
from qbc_tui.goals import GOAL_DISPLAYS
from qbc_tui.goals.base import GoalDisplay
from qbc_tui.lines import plain


class Countdown(GoalDisplay):
    chart_title, chart_if_empty = "the countdown", "No chart."

    def lines(self, status, _width):
        return [plain(f"{status.items - status.labelled} to go")]

    def brief(self, _status):
        return plain("counting")

    def chart(self, _rounds):
        return []


def test_every_goal_has_a_display():
    assert GOAL_DISPLAYS.keys() == GOALS.keys()


async def test_the_screen_follows_a_change_of_goal(open_app, session, monkeypatch):
    monkeypatch.setitem(GOAL_DISPLAYS, "countdown", Countdown)
    read, goal = sitting.read_status, Progress("countdown", False)
    async with open_app(session) as person:
        assert "accuracy on the rest" in person.text
        monkeypatch.setattr(sitting, "read_status", lambda *given: replace(read(*given), goal=goal))
        await person.type("1")
        assert ("119 to go" in person.text, "accuracy on the rest" in person.text) == (True, False)
        await person.type("d")
        assert all(part in person.text for part in ("1 the countdown", "No chart."))
        await person.type("<escape>")
        await person.pilot.resize_terminal(60, 24)
        await person.settle()
        assert "counting · " in person.text
