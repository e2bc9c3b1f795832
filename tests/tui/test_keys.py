"""Keys typed ahead, held down, or pressed in another layout."""

import string
import threading

import pytest

from qbc_tui import review_lists
from qbc_tui.screens import keys


@pytest.fixture
def slow_search(monkeypatch):
    """A search waits until this event is set."""
    go, search = threading.Event(), review_lists.search
    monkeypatch.setattr(
        review_lists, "search", lambda *arguments: go.wait(60) and search(*arguments)
    )
    yield go
    go.set()


async def test_keys_wait_for_a_search(open_app, session, labels, slow_search):
    hits = [item.row for item in session.browse.search("hammer", 3)]
    async with open_app(session) as person:
        waiting = person.row
        person.press("/hammer", "<enter>", "2", "<right>", "1", "<escape>", "2q")
        await person.drain()
        assert not labels(session)
        slow_search.set()
        await person.settle()
        assert person.app.return_code == 0
    assert labels(session) == {hits[0]: "tool", hits[2]: "fruit", waiting: "tool"}


async def test_escape_cancels_a_search_and_the_keys_that_wait(
    open_app, session, labels, slow_search
):
    async with open_app(session) as person:
        waiting = person.row
        person.press("/hammer", "<enter>", "22")
        person.press("<escape>", "1")
        await person.drain()
        slow_search.set()
        await person.settle()
    assert labels(session) == {waiting: "fruit"}


@pytest.mark.parametrize("opening", [("/zebra", "<enter>"), "k", "x"])
async def test_keys_meant_for_an_empty_list_label_nothing(open_app, session, labels, opening):
    async with open_app(session) as person:
        await person.type(*opening, "22")
        for _ in range(5):
            await person.type("2", after=0.2)
        assert not labels(session)
        await person.type("1", after=0.3)
    assert list(labels(session).values()) == ["fruit"]


async def test_keys_see_the_historys_filter_come_and_go(open_app, trained, labels):
    async with open_app(trained) as person:
        await person.type("h/no7x", "<enter>", "1/", "<escape>", "1")
        await person.type("/no8x", "<enter>", "/", "<escape>", "2")
    # Without the filter the cursor is on the latest label, which is row 7's.
    assert [labels(trained)[row] for row in (7, 8)] == ["tool", "fruit"]


async def test_quitting_waits_for_an_export_typed_before_it(open_app, trained, tmp_path):
    async with open_app(trained) as person:
        await person.type("e", "<enter>", "<enter>", "q")
    assert (tmp_path / "s0-labelled.csv").read_text().count(",model,") == 80


async def test_ctrl_c_does_not_wait_behind_a_held_key(open_app, session, labels):
    async with open_app(session) as person:
        await person.type("2")
        await person.type("1" * 300, "<ctrl+c>")
        assert person.app.return_code == 0
    assert list(labels(session).values()) == ["tool"]


@pytest.mark.parametrize("typed", ["12U2S", "12г2ы", "12Г2Ы", "１２ｕ２Ｓ", "١٢u٢s"])
async def test_keys_work_with_caps_lock_and_in_other_layouts(open_app, session, labels, typed):
    async with open_app(session) as person:
        await person.type(typed, "m", typed, "<enter>")
        assert person.state.item.note == typed
    assert list(labels(session).values()) == ["fruit", "tool"]
    assert session.status().skipped == 1


async def test_a_key_that_could_mean_two_things_gets_a_hint(open_app, session, labels):
    async with open_app(session) as person:
        for key, hint in ("é", "hold Shift for 2"), ("²", "does nothing"), ("ש", "Latin layout"):
            await person.type(key)
            assert hint in person.text
    assert not labels(session)


async def test_no_printable_key_is_silent(open_app, make_session, tmp_path):
    (tmp_path / "one.csv").write_text("width,height\n1,2\n3,5\n")
    async with open_app(make_session(tmp_path / "one.csv", classes="a,b")) as person:
        await person.type("12")
        for key in sorted(set(string.printable.strip() + " ") - set("qQuU")):
            person.state.notice = None
            await person.type(key)
            assert person.state.notice or person.app.screen is not person.app.labeling, key
            while person.app.screen is not person.app.labeling:
                await person.type("<escape>")


async def test_the_help_names_the_other_keys(open_app, session, labels):
    async with open_app(session, size=(160, 48)) as person:
        await person.type("1", "<ctrl+z>", "?")
        others = [key for binding in keys.LISTED for key in binding.key.split(",")[1:]]
        assert [key for key in [*others, "ctrl+c"] if key not in person.text] == []
    assert not labels(session)
