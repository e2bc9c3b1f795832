import sqlite3
from contextlib import closing

import pytest
from textual import events

from qbc_labeling import Session
from qbc_labeling.loop.updates import Update
from qbc_storage import database
from qbc_storage.errors import ConnectionLostError
from qbc_storage.link import Link
from qbc_tui.app import LabelApp
from qbc_tui.running import summarise


def refuse(*_, **__):
    raise ConnectionLostError("Cannot reach the server.")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)


@pytest.mark.usefixtures("impatient")
async def test_a_failed_save_stays_on_the_item(open_app, session, labels):
    async with open_app(session) as person:
        row = person.row
        with closing(sqlite3.connect(str(session.view.location))) as other:
            other.execute("BEGIN IMMEDIATE")
            await person.type("1")
        assert "Not saved. Another program is writing" in person.text
        assert "0 of 120 labelled" in person.text
        assert (person.row, "last:" in person.text) == (row, False)
        await person.type("2")
        assert "Not saved" not in person.text
    assert labels(session) == {row: "tool"}


async def test_keys_typed_ahead_of_a_failure_land_nowhere(open_app, session, labels, monkeypatch):
    def fail_once(*_, **__):
        monkeypatch.undo()
        refuse()

    async with open_app(session) as person:
        await person.type("1")
        row = person.row
        monkeypatch.setattr(session.sitting, "answer", fail_once)
        await person.type("12us2")
        assert person.row == row
        await person.poll()
        assert "Connected again. Your last key was not saved" in person.text
    assert list(labels(session).values()) == ["fruit"]


async def test_an_answered_item_is_not_left_on_show_if_the_next_cannot_be_read(
    open_app, session, labels, monkeypatch
):
    async with open_app(session) as person:
        await person.type("/hammer", "<enter>")  # in the queue, the save brings the next item
        row = person.row
        with monkeypatch.context() as outage:
            outage.setattr(session.sitting, "look", refuse)
            await person.type("122")
            assert "Trying again" in person.text
            assert "Not saved" not in person.text
        await person.poll()
        assert person.row != row
    assert labels(session) == {row: "fruit"}


async def test_a_connection_lost_before_the_commit_saves_nothing_and_says_so(
    open_app, session, labels, monkeypatch
):
    async with open_app(session) as person:
        row = person.row
        with monkeypatch.context() as outage:
            outage.setattr(Link, "commit", refuse)
            await person.type("122")
        assert ("Not saved" in person.text, person.row, labels(session)) == (True, row, {})
        assert "0 of 120 labelled" in person.text
        await person.type("2")
        assert "1 of 120 labelled" in person.text
    assert labels(session) == {row: "tool"}


async def test_a_failed_round_is_shown_and_labeling_goes_on(open_app, session, labels):
    async with open_app(session) as person:
        person.app.labeling.follow_rounds(Update("failed", "The round failed. [boom]"))
        await person.type("1")
        assert "The round failed. [boom]" in person.text
        person.app.labeling.follow_rounds(Update("embedding", done=1, total=4))
        await person.settle()
        assert "embedding 25%" in person.lines[0]
        person.app.labeling.follow_rounds(Update("finished"))
        await person.settle()
        assert "boom" not in person.text
    assert len(labels(session)) == 1


def test_a_crash_prints_no_local_variables(session, monkeypatch, capsys):
    def crash():
        address = "hunter" + "2"
        raise RuntimeError(len(address))

    async def press(pilot):
        monkeypatch.setattr(session, "undo", crash)
        await pilot.press("u")

    app = LabelApp(session, rounds=False)
    app.run(headless=True, auto_pilot=press)
    printed = capsys.readouterr().err
    assert (app.return_code, "RuntimeError" in printed, "hunter2" in printed) == (1, True, False)


async def test_a_job_that_fails_is_reported_and_labeling_goes_on(
    open_app, session, labels, monkeypatch
):
    monkeypatch.setattr(session.browse, "doubtful", lambda: 1 / 0)
    async with open_app(session) as person:
        await person.type("l")
        assert "ZeroDivisionError" in person.text
        await person.type("1")
    assert len(labels(session)) == 1


async def test_escape_and_a_letter_that_arrive_together_are_both_heard(open_app, session):
    async with open_app(session) as person:
        await person.type("?")
        person.app.post_message(events.Key("alt+s", "s"))
        await person.settle()
    assert session.status().skipped == 1


@pytest.mark.parametrize("opening", [(), ("/hammer", "<enter>")])
async def test_an_idle_window_never_overwrites_anothers_answer(open_app, session, labels, opening):
    async with open_app(session) as person:
        await person.type(*opening)
        row = person.row
        with Session.open(session.view.location) as other:
            other.label(row, "fruit")
        await person.type("222")
        assert "in another window" in person.text
        assert "Not saved" not in person.text
        following = person.row
        await person.type("2")
    assert labels(session) == {row: "fruit", following: "tool"}


@pytest.mark.parametrize("key", ["", "f"])
async def test_an_idle_window_moves_on_by_itself(open_app, session, labels, key):
    async with open_app(session) as person:
        row = person.row
        with Session.open(session.view.location) as other:
            other.label(other.next(), "fruit")
        await (person.type(key) if key else person.poll())
        assert f"Row {row + 1} has been labelled fruit meanwhile" in person.text
        assert person.row != row
        await person.type("2", after=0.1)
    assert labels(session) == {row: "fruit"}


async def test_a_refused_undo_is_no_failed_save_and_is_passed_over(open_app, session, labels):
    async with open_app(session) as person:
        await person.type("1nnut", "<enter>")
        with Session.open(session.view.location, "ann") as ann:
            ann.label(theirs := ann.next(), "nut")
        await person.type("uu")
        assert "Others have used" in person.text
        assert ("Not saved" in person.text, person.state.unsaved) == (False, False)
        assert len(labels(session)) == 2
        await person.type("u")
    assert labels(session) == {theirs.row: "nut"}


async def test_a_moved_file_is_told_on_the_screen_and_in_the_summary(
    open_app, session, tmp_path, capsys
):
    async with open_app(session, size=(200, 24)) as person:
        await person.type("12")
        (tmp_path / "s0.qbc").rename(tmp_path / "first.qbc")
        await person.type("12")
        assert "first.qbc" in person.text
        assert "Not saved" not in person.text
    (tmp_path / "first.qbc").rename(tmp_path / "second.qbc")
    summarise(person.app)
    said = capsys.readouterr().err
    assert said.count("was moved to") == 2
    assert f"You gave 4 labels. The session is in {tmp_path / 'second.qbc'}." in said
