import sqlite3
from contextlib import closing

import pytest
from textual import events

from qbc_labeling.loop.background import Update
from qbc_storage import database
from qbc_storage.errors import ConnectionLostError
from qbc_tui.app import LabelApp


def refuse(*_, **__):
    raise ConnectionLostError("Cannot reach the server.")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)


@pytest.mark.usefixtures("impatient")
async def test_a_failed_save_stays_on_the_item(sit, session, labels):
    async with sit(session) as person:
        row = person.row
        with closing(sqlite3.connect(str(session.store.location))) as other:
            other.execute("BEGIN IMMEDIATE")
            await person.type("1")
        assert "Not saved. Another program is writing" in person.text
        assert "0 of 120 labelled" in person.text
        assert (person.row, "last:" in person.text) == (row, False)
        await person.type("2")
        assert "Not saved" not in person.text
    assert labels(session) == {row: "tool"}


async def test_keys_typed_ahead_of_a_failure_land_nowhere(sit, session, labels, monkeypatch):
    def fail_once(*_, **__):
        monkeypatch.undo()
        refuse()

    async with sit(session) as person:
        await person.type("1")
        row = person.row
        monkeypatch.setattr(session, "label", fail_once)
        await person.type("12us2")
        assert person.row == row
        await person.poll()
        assert "Connected again. Your last key was not saved" in person.text
    assert list(labels(session).values()) == ["fruit"]


async def test_an_answered_item_is_not_left_on_show_if_the_next_cannot_be_read(
    sit, session, labels, monkeypatch
):
    async with sit(session) as person:
        row = person.row
        with monkeypatch.context() as outage:
            outage.setattr(session, "next", refuse)
            await person.type("122")
            assert "Trying again" in person.text
            assert "Not saved" not in person.text
        await person.poll()
        assert person.row != row
    assert labels(session) == {row: "fruit"}


async def test_a_failed_round_is_shown_and_labeling_goes_on(sit, session, labels):
    async with sit(session) as person:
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


async def test_a_job_that_fails_is_reported_and_labeling_goes_on(sit, session, labels, monkeypatch):
    monkeypatch.setattr(session.browse, "doubtful", lambda: 1 / 0)
    async with sit(session) as person:
        await person.type("l")
        assert "ZeroDivisionError" in person.text
        await person.type("1")
    assert len(labels(session)) == 1


async def test_escape_and_a_letter_that_arrive_together_are_both_heard(sit, session):
    async with sit(session) as person:
        await person.type("?")
        person.app.post_message(events.Key("alt+s", "s"))
        await person.settle()
    assert session.status().skipped == 1
