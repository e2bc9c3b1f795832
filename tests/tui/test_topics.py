from threading import Event

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.browsing.topics import TopicFinder
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.ledger.voters import read_voters, saved_votes
from qbc_plugin.errors import QbcError
from qbc_tui.app import FirstRun, LabelApp
from tests.tui.conftest import Person

FRUIT, TOOLS = set(range(0, 120, 2)), set(range(1, 120, 2))


def votes(session):
    """Class → the rows that vote for it."""
    found, classes = {}, session.view.classes()
    with session.view.read() as tx:
        for voter in read_voters(tx, session.settings.columns).each:
            for row, class_id in saved_votes(tx, voter.name).items():
                found.setdefault(classes.by_id[class_id].name, set()).add(row)
    return found


@pytest.fixture
def slow_search(monkeypatch):
    """The groups are not found until this is set."""
    go, find = Event(), TopicFinder.find

    def waiting(self, progress):
        while not go.wait(0.01):
            progress(0)
        return find(self, progress=progress)

    monkeypatch.setattr(TopicFinder, "find", waiting)
    return go


async def test_without_classes_the_groups_are_named_as_votes(open_app, make_session, things):
    session = make_session(things)
    async with open_app(session) as person:
        assert all(part in person.text for part in ("2 groups", "60", "mango", "hammer", "· "))
        await person.type("<enter>", "<enter>", "fruit", "<enter>", "n", "tool", "<enter>")
        assert "Group 2 votes for tool on 60 rows" in person.text
        await person.type("<escape>")
        assert "1  fruit   2  tool" in person.text
    assert (votes(session), session.status().labelled) == ({"fruit": FRUIT, "tool": TOOLS}, 0)


async def test_classes_can_be_typed_before_the_groups_are_found(
    make_session, things, labels, slow_search
):
    session = make_session(things)
    async with LabelApp(session, rounds=False).run_test() as pilot:
        person = Person(pilot)
        person.press("fruit,tool", "<enter>", "2")
        await person.drain()
    assert (list(labels(session).values()), votes(session)) == (["tool"], {})


async def test_keys_for_the_groups_wait_for_them(make_session, things, slow_search):
    session = make_session(things)
    async with LabelApp(session, rounds=False).run_test() as pilot:
        person = Person(pilot)
        person.press("<tab>", "<down>", "nx", "<enter>")
        await person.drain()
        assert session.classes == []
        slow_search.set()
        await person.settle()
    assert votes(session) == {"x": TOOLS}


async def test_a_failed_search_leaves_the_question(open_app, make_session, things, monkeypatch):
    def fail(*_, **__):
        raise QbcError("No groups today.")

    monkeypatch.setattr(TopicFinder, "find", fail)
    session = make_session(things)
    async with open_app(session) as person:
        await person.type("<enter>")
        assert "✗ No groups today." in person.text
        await person.type("a,b", "<enter>")
    assert session.classes == ["a", "b"]


async def test_enter_without_classes_leads_from_the_preview_to_the_topics(open_app, things):
    where = things.with_suffix(".qbc")
    async with open_app(
        FirstRun(plan_import(things), where, lambda: Session.open(where))
    ) as person:
        assert "enter shows the file's topics" in person.text
        await person.type("<enter>", "n", "fruit", "<enter>")
    with person.state.session as session:
        assert votes(session) == {"fruit": FRUIT}


async def test_groups_are_merged_split_renamed_and_undone(open_app, session, labels):
    async with open_app(session) as person:
        await person.type("1", "T", "m", "<enter>")
        assert "1 group of" in person.text
        await person.type("2")
        assert votes(session) == {"tool": FRUIT | TOOLS}
        await person.type("s", "n", "<ctrl+u>", "FRUIT", "<enter>")
        assert votes(session) == {"fruit": FRUIT, "tool": TOOLS}
        await person.type("uu")
        assert ("1 group of" in person.text, votes(session)) == (True, {"tool": FRUIT | TOOLS})
        await person.type("uuu")
        assert ("nothing to undo" in person.text, votes(session)) == (True, {})
        await person.type("s")
        await person.type("<escape>", "T", "u")
        assert "3 groups" in person.text
    assert len(labels(session)) == 1


async def test_markup_and_controls_stay_text(open_app, make_session):
    rows = [f"[bold]\x1b[2J [a=[b] some words {n}" for n in range(9)]
    async with open_app(make_session(pd.DataFrame({"text": rows}))) as person:
        await person.type("<tab>", "n", "[red]x", "<enter>")
        assert "[bold]␛[2J [a=[b]" in person.text
        assert "votes for [red]x" in person.text
