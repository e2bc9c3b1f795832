import asyncio
import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from textual import events

from qbc_labeling import Session
from qbc_tui.cli import main
from qbc_tui.screens import keys
from qbc_tui.widgets.footer import key_name


async def test_export_and_report_agree_with_the_keys_across_a_restart(
    open_app, session, truth, tmp_path, capsys
):
    path, pressed = str(session.view.location), {}
    for _ in range(2):
        with Session.open(path) as opened:
            async with open_app(opened) as person:
                assert f"{len(pressed)} of 120 labelled" in person.text
                for _ in range(12):
                    row = int(re.search(r"no(\d+)x", person.text)[1])
                    assert f"row {row + 1} " in person.text
                    pressed[row] = truth[row]
                    await person.type("1" if truth[row] == "fruit" else "2")
                await person.type("q")
                assert person.app.return_code == 0
            opened.retrain()
    assert len(pressed) == 24
    assert main(["export", path, "-o", str(tmp_path / "out.csv")]) == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert {n: r["qbc_label"] for n, r in enumerate(rows) if r["qbc_label"]} == pressed
    capsys.readouterr()
    assert main(["report", path, "--json"]) == 0
    (report,) = json.loads(capsys.readouterr().out)["sessions"]
    assert {c["name"]: c["labelled"] for c in report["classes"]} == Counter(pressed.values())


async def test_keys_with_no_pause_land_on_their_items(open_app, session, labels, events_of):
    async with open_app(session) as person:
        first = person.row
        await person.type("121u2")
    asked = [event.item_id for event in events_of(session)]
    assert asked[0] == first
    assert asked[2] == asked[3]
    assert labels(session) == dict(zip(asked[:3], ["fruit", "tool", "tool"], strict=True))


async def test_keys_keep_their_order_through_dialogs(open_app, session, labels, events_of):
    async with open_app(session) as person:
        noted = person.row
        await person.type("mq1usx", "<backspace>", "!", "<enter>", "2 fr", "<enter>", "2")
        assert person.app.return_code is None
    assert session.browse.item(noted).note == "q1us!"
    assert list(labels(session).values()) == ["tool", "fruit", "tool"]
    assert next(iter(labels(session))) == noted
    assert not events_of(session, "skip") + events_of(session, "undo")


@pytest.mark.parametrize("key", "?dce:/")
async def test_a_digit_over_another_screen_labels_nothing(open_app, session, labels, key):
    async with open_app(session) as person:
        row = person.row
        await person.type(key, "1s", "<escape>")
        assert (person.app.screen, person.row) == (person.app.labeling, row)
    assert not labels(session)


async def test_pasted_text_is_never_taken_for_keys(open_app, session, labels):
    async with open_app(session) as person:
        person.app.post_message(events.Paste("121q"))
        await person.type("m")
        person.app.post_message(events.Paste("two\nlines\x1b"))
        await person.type("<enter>")
        assert person.state.item.note == "two lines␛"
    assert not labels(session)


async def test_undo_and_redo_reach_across_a_restart(open_app, session, labels):
    async with open_app(session) as person:
        await person.type("122")
    given = labels(session)
    async with open_app(session) as person:
        await person.type("uuu")
        assert (person.row, labels(session)) == (next(iter(given)), {})
        await person.type("u")
        assert "nothing to undo" in person.text
        await person.type("rrr")
        assert labels(session) == given
        assert person.row not in given


async def test_a_skipped_item_stays_away_until_it_is_asked_for(open_app, session, labels):
    async with open_app(session) as person:
        skipped = person.row
        await person.type("s")
    session.retrain()
    async with open_app(session) as person:
        assert person.row != skipped
        assert "1 skipped" in person.text
        await person.type("k")
        assert person.row == skipped
        await person.type("2")
        assert "back in the queue" in person.text
    assert labels(session) == {skipped: "tool"}


async def test_flags_and_notes_leave_the_item_in_place(open_app, session):
    async with open_app(session) as person:
        row = person.row
        await person.type("fm[b]odd", "<enter>")
        assert "flagged" in person.lines[1]
        assert "note: [b]odd" in person.text
        await person.type("uu")
        assert (person.row, person.state.item.flagged, person.state.item.note) == (row, False, "")


async def test_suggestions_are_off_until_asked_for_and_then_recorded(open_app, trained, events_of):
    async with open_app(trained) as person:
        while not person.state.item.ranking:
            await person.type("s")
        assert "suggests" not in person.text
        await person.type("g")
        likeliest = person.state.item.ranking[0]
        assert f"the committee suggests {likeliest}" in person.text
        row = person.row
        await person.type("g", "1")
        assert events_of(trained)[-1].suggested
        await person.type("ug", "<enter>")
    assert trained.browse.item(row).label == likeliest


async def test_an_audit_item_gets_no_hint_and_is_explained_afterwards(open_app, trained, events_of):
    trained.audit(2)
    async with open_app(trained) as person:
        await person.type("gw")
        assert "suggests" not in person.text
        assert "random" not in person.text
        await person.type("<enter>", "<enter>")
        assert "likeliest" not in person.text
        assert trained.status().labelled == 40
        await person.type("to", "<enter>", "w")
        assert "drawn at random" in person.text
    assert (events_of(trained)[-1].reason, events_of(trained)[-1].suggested) == ("audit", False)


async def test_with_many_classes_the_picker_puts_the_likeliest_first(
    open_app, make_session, things, truth, labels
):
    others = [f"other_kind_{letter}" for letter in "abcdefghijk"]
    session = make_session(things, classes=[*others, "fruit", "tool"])
    for row in range(20):
        session.label(row, truth[row])
    session.retrain()
    async with open_app(session) as person:
        assert "choose among 13 classes" in person.text
        while not person.state.item.ranking:
            await person.type("s")
        likeliest = person.state.item.ranking[0]
        await person.type("<enter>")
        assert re.search(f"▸ +{likeliest}", person.text)
        await person.type("<enter>", "<enter>", "kind j", "<enter>", "0")
        await person.type("/plum", "<enter>")
        await person.type("<enter>", "okb", "<enter>", "<enter>", "<enter>")
    assert list(labels(session).values())[20:] == [
        likeliest,
        *["other_kind_j"] * 2,
        *["other_kind_b"] * 2,
    ]


async def test_the_mouse_presses_what_it_clicks(open_app, session, labels):
    async with open_app(session) as person:
        await person.click("2  tool")
        assert list(labels(session).values()) == ["tool"]
        await person.click("u undo")
        assert not labels(session)
        await person.type(" ")
        await person.click("fruit".ljust(60))
        assert list(labels(session).values()) == ["fruit"]


async def test_the_palette_runs_a_command_and_the_help_lists_every_key(open_app, session):
    async with open_app(session, size=(160, 48)) as person:
        await person.type("<ctrl+p>", "skip", "<enter>")
        assert session.status().skipped == 1
        await person.type("?")
        assert [b.tooltip for b in keys.LISTED if b.tooltip not in person.text] == []
        assert person.lines[2].split() == list(keys.GROUPS)


async def test_the_end_of_the_pool_says_what_is_left_to_do(open_app, make_session, tmp_path):
    (tmp_path / "two.csv").write_text("width,height\n1,2\n3,5\n")
    async with open_app(make_session(tmp_path / "two.csv", classes="a,b")) as person:
        await person.type("1s1sfm", "<enter>", "<space>")
        assert "No item is left" in person.text
        assert "k goes back to 1 skipped item" in person.text
        await person.type("k2")
        assert "Every item has a label" in person.text
        assert "accuracy" not in person.text
        await person.type("u")
        assert person.state.item is not None


async def test_the_end_names_who_holds_the_last_items(open_app, make_session, tmp_path):
    (tmp_path / "two.csv").write_text("width,height\n1,2\n3,5\n")
    bob = make_session(tmp_path / "two.csv", classes="a,b", annotator="bob")
    held = bob.next().row
    with Session.open(bob.view.location, "ann") as ann:
        async with open_app(ann) as person:
            await person.type("1")
            assert "1 item is with bob" in person.text
            bob.close()
            await person.poll()
            assert person.row == held


async def test_a_round_in_the_background_never_swaps_the_item(open_app, session, truth):
    for row in range(20):
        session.label(row, truth[row])
    before = session.status().rounds
    async with open_app(session, rounds=True) as person, asyncio.timeout(120):
        row = person.row
        shown = asyncio.Event()
        person.app.labeling.shown.subscribe(person.app, lambda _: shown.set())
        while person.state.status.rounds == before:
            await shown.wait()
            shown.clear()
        await person.settle()
        assert f"round {before + 1}" in person.text
        assert person.row == row
        assert f"no{row}x" in person.text


async def test_export_without_leaving_asks_before_it_replaces(open_app, trained, tmp_path):
    target = tmp_path / "s0-labelled.csv"
    async with open_app(trained) as person:
        await person.type("e", "<enter>", "<enter>")
        assert "Wrote 120 rows" in person.text
        assert target.read_text().count(",model,") == 80
        again = "eonly", "<enter>", "<ctrl+u>", str(target), "<enter>"
        await person.type(*again, "<enter>", "<escape>")
        assert target.read_text().count(",model,") == 80
        await person.type(*again, "<down>", "<enter>")
        assert len(target.read_text().splitlines()) == 41
        await person.type("e", "<enter>", "<ctrl+u>", str(tmp_path / "out.doc"), "<enter>")
        assert "✗" in person.text
        assert person.app.focused.value.endswith("out.doc")


def test_the_guide_lists_every_key():
    guide = (Path(__file__).parents[2] / "docs" / "labeling.md").read_text(encoding="utf-8")
    assert [key for key in map(key_name, keys.LISTED) if f"| `{key}` |" not in guide] == []
    others = [key for binding in keys.LISTED for key in binding.key.split(",")[1:]]
    assert [key for key in others if f"`{key}`" not in guide] == []
