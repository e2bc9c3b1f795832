import threading

import pandas as pd


async def test_only_an_answered_item_is_explained(open_app, session, truth):
    async with open_app(session) as person:
        await person.type("W")
        assert "explained once it has a label" in person.text
        await person.type("1", "W")
        assert "at least two classes" in person.text
        await person.type("<escape>", "s", "W")
        assert "explained once it has a label" in person.text


async def test_the_last_answer_is_explained_and_not_the_item_on_show(open_app, trained, truth):
    async with open_app(trained) as person:
        row = person.row
        await person.type("12"[truth[row] == "fruit"], "W")
        assert f"Row {row + 1}, explained" in person.lines[0]
        assert f"would predict {truth[row]}." in person.text
        for heading in ("What counts most for", "nearest labelled rows", "How the members voted"):
            assert heading in person.text
        assert person.state.item.values["text"] not in person.text
        await person.type("W", "h", "<down>", "W")
        assert "Row 40, explained" in person.lines[0]
        assert "would predict tool too." in person.text


async def test_labeling_goes_on_while_it_is_worked_out(open_app, trained, monkeypatch):
    released, explain = threading.Event(), trained.explain
    monkeypatch.setattr(trained, "explain", lambda row: released.wait(30) and explain(row))
    async with open_app(trained) as person:
        person.press("1", "W", "<escape>", "2")
        await person.drain()
        assert trained.status().labelled == 42
        released.set()
        await person.settle()
        assert person.app.screen is person.app.labeling


async def test_users_text_stays_text_in_an_explanation(open_app, make_session):
    names = ["[bold]a", "[/]b"]
    frame = pd.DataFrame({"[i]x": ["[red]\x1b", "[/red]"] * 6, "n": range(12)})
    session = make_session(frame, classes=names)
    for row in range(9):
        session.label(row, names[row % 2])
    async with open_app(session) as person:
        await person.type("W")
        assert "What counts most for [bold]a" in person.text
        assert "[i]x = [red]␛" in person.text
