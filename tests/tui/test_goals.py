from dataclasses import replace

import pandas as pd

from qbc_labeling import Session, sitting
from qbc_labeling.goals import GOALS
from qbc_labeling.goals.base import Progress
from qbc_tui.goals import GOAL_DISPLAYS
from qbc_tui.goals.base import GoalDisplay
from qbc_tui.lines import plain
from qbc_tui.widgets.fields import draw_fields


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


async def test_a_search_is_started_and_followed_on_the_screen(open_app, trained):
    async with open_app(trained) as person:
        await person.type("d")
        assert all(part in person.text for part in ("mean error", "mostly hard ones"))
        await person.type("<escape>", "*tool", "<enter>", "<enter>")
        assert (trained.status().goal.name, trained.status().goal.recall) == ("tool", 0.95)
        assert all(part in person.text for part in ("21 found · tool", "0 since the last find"))
        await person.type("1")
        assert "1 since the last find" in person.text
        await person.type("d")
        assert ("estimated recall" in person.text, "bias" in person.text) == (True, False)
        await person.type("<escape>", "Hotter, sea otter", "<enter>", "e")
        assert trained.settings.highlight == ("otter", "sea otter")
        assert "Labels, ranked" in person.text


async def test_a_long_record_takes_the_room_of_the_earlier_answers(open_app, make_session):
    frame = pd.DataFrame(
        {"title": ["On otters", "On eels"], "abstract": ["Eels. " * 400, "Otters. " * 400]}
    )
    session = make_session(frame, find="relevant", text_column=["title", "abstract"])
    async with open_app(session, size=(120, 40)) as person:
        await person.type("2")
        assert ("last: On " in person.text, "earlier answers" in person.text) == (True, False)


async def test_a_ris_file_is_offered_back_as_ris(open_app, tmp_path):
    records = (f"TY  - JOUR\nTI  - On the {name}\nER  - \n" for name in ("otter", "eel", "vole"))
    (source := tmp_path / "papers.ris").write_text("".join(records))
    with Session.create(tmp_path / "papers.qbc", source, find="relevant") as session:
        async with open_app(session) as person:
            await person.type("1e", "<enter>", "<enter>")
    assert "N1  - qbc_label: relevant" in (tmp_path / "papers-labelled.ris").read_text()


def test_a_title_stands_apart_and_long_text_takes_the_width():
    abstract = "Otters eat eels. " * 40
    for cells in ({"abstract": abstract, "Title": "On otters"}, {"t": f"On otters\n{abstract}"}):
        lines = draw_fields(cells, [*cells], 160, 30, ["eels"])
        assert [line.plain for line in lines[:2]] == ["On otters", ""]
        assert [span.style for span in lines[0].spans] == ["bold"]
        assert 150 < lines[-2].cell_length <= 160
        assert {lines[-2].plain[span.start : span.end] for span in lines[-2].spans} == {"eels"}


async def test_a_target_needs_no_percent_sign_after_that_key(open_app, session):
    async with open_app(session) as person:
        await person.type("%98", "<enter>")
        assert session.status().goal.target == 0.98


def test_the_sidebar_says_what_the_number_left_covers(trained):
    trained.configure(find="tool")
    status = trained.status()

    def said(**figures):
        goal = replace(status.goal, remaining={"estimate": 1, "low": 0, "high": 18}, **figures)
        lines = GOAL_DISPLAYS["find"]().lines(replace(status, goal=goal), 28)
        return " ".join(line.plain.strip() for line in lines)

    assert said(backed=False).endswith("about 1 left like those found; many more may be left")
    assert said(backed=True).endswith("about 1 left (0–18)")
