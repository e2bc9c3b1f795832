import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from qbc_labeling import Session
from qbc_storage.phrases import percent
from qbc_tui.cli.demo import create_demo
from qbc_tui.screens.picker import Choice, matching
from qbc_tui.widgets.fields import draw_fields
from qbc_tui.widgets.picture import draw_picture

NASTY = "[URL] [a=[b] [/] \x1b[2J \x9b \u202e 中文 🙂"
SAFE = "[URL] [a=[b] [/] ␛[2J <U+009B> <U+202E> 中文 🙂"


async def test_users_text_stays_text_on_every_screen(open_app, make_session):
    rows = pd.DataFrame({NASTY: [f"{NASTY} \0 {n}" for n in range(4)], "n": [5, 2, 9, 2]})
    session = make_session(rows, classes={NASTY: NASTY, "b": ""}, text_column=NASTY)
    async with open_app(session, size=(160, 48)) as person:
        for keys in "", "1", "u", "1h", "c", "cr", "?", " ", "/[URL]":
            await person.type(keys, *["<enter>"] * keys.startswith("/"))
            assert SAFE in person.text, keys
            assert not set(person.text) & set("\x1b\x9b\u202e\0")
            assert {cell_len(line) for line in person.lines} == {160}
            await person.type("<escape>", "<escape>")


async def test_long_text_scrolls_to_its_end_and_survives_resizes(open_app, make_session):
    texts = [f"start{n} " + "some more words " * 1500 + "the end" for n in range(3)]
    async with open_app(make_session(pd.DataFrame({"text": texts}), classes="a,b")) as person:
        assert "↓ more" in person.text
        await person.type("<end>")
        assert "end" in person.text
        assert "↑ more" in person.text
        await person.type("1")
        for size in (160, 48), (50, 16), (12, 5), (1, 1), (80, 24):
            await person.pilot.resize_terminal(*size)
            await person.settle()
            if size[0] >= 50:
                assert f"start{person.row}" in person.text
                assert all(part in person.text for part in ("accuracy", "1  a", "q quit"))


async def test_every_screen_survives_a_tiny_window(open_app, trained):
    async with open_app(trained, size=(14, 6)) as person:
        for key in "hcd?:m":
            await person.type(key)
            assert person.app.screen is not person.app.labeling
            await person.type("<escape>")


async def test_a_wide_row_is_a_table_that_fits(open_app, make_session):
    rows = pd.DataFrame(np.random.default_rng(0).integers(100, size=(9, 60))).add_prefix("c")
    async with open_app(make_session(rows, classes="a,b")) as person:
        shown = " ".join(person.text.split())
        assert all(f"{name} {value} " in shown for name, value in rows.loc[person.row].items())


@settings(max_examples=25)
@given(
    st.dictionaries(st.text(max_size=60), st.text(max_size=80), max_size=30), st.integers(12, 120)
)
@example({"text": "\u0301" + "long" * 20, "\ufe0fmark": "\u200d" + "long" * 20}, 20)
def test_no_line_is_wider_than_its_room(cells, width):
    lines = draw_fields(cells, (), width, 10)
    assert all(cell_len(line.plain.rstrip()) <= width for line in lines)


@pytest.mark.parametrize(
    ("variables", "theme"),
    [({}, "dark"), ({"COLORFGBG": "0;15"}, "light"), ({"NO_COLOR": "1"}, "terminal")],
)
async def test_the_colours_follow_the_terminal(open_app, session, monkeypatch, variables, theme):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    async with open_app(session) as person:
        assert person.app.theme == theme
        await person.type("t")
        assert (person.app.theme == theme) == ("NO_COLOR" in variables)
        assert f"no{person.row}x" in person.text


async def test_the_demo_draws_a_large_digit_and_each_takes_its_own_key(open_app, tmp_path, labels):
    create_demo(str(tmp_path / "demo.qbc"))
    with Session.open(tmp_path / "demo.qbc") as session:
        async with open_app(session) as person:
            assert sum(bool(set(line) & set("▒▓█")) for line in person.lines) >= 16
            await person.type("07")
        assert list(labels(session).values()) == ["0", "7"]


def test_a_picture_keeps_its_orientation():
    assert draw_picture([[9, 0], [0, 0]], 4, 2) == ["█▓  ", "    "]


async def test_a_display_function_gives_text_a_table_or_a_picture(open_app, session):
    results = iter(["[plain] words", pd.Series({"price": 3}), np.eye(4)])
    async with open_app(session, display=lambda _row: next(results)) as person:
        for expected in "[plain] words", "3", "█", "raised StopIteration":
            assert expected in "".join(line[:52] for line in person.lines[2:20])
            await person.type("1")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("card", ["card", "lost_or_stolen_card", "Card_arrival", "discard"]),
        ("arr ca", ["Card_arrival"]),
        ("losc", ["lost_or_stolen_card"]),
        ("bin", ["discard"]),
    ],
)
def test_the_picker_puts_closer_matches_first(typed, found):
    choices = [
        Choice("discard", "bin it"),
        *map(Choice, ["lost_or_stolen_card", "Card_arrival", "card"]),
    ]
    assert [choice.name for choice in matching(choices, typed)] == found


def test_an_estimate_is_never_called_certain():
    assert [percent(share) for share in (0.994, 0.996, 1)] == ["99%", ">99%", ">99%"]
