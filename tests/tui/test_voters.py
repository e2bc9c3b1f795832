import pandas as pd

from qbc_tui.running import summarise
from tests.votes.helpers import answer, voted


async def test_a_search_becomes_a_rule_that_is_listed_removed_and_brought_back(
    open_app, session, things
):
    hits = pd.read_csv(things)["text"].str.contains("apple").sum()
    async with open_app(session) as person:
        await person.type("/apple", "<enter>", "R", "<enter>", "fruit", "<enter>")
        assert f"votes fruit on {hits} rows" in person.text
        await person.type("v")
        assert f"{hits} ({hits / 120:.0%})" in person.text
        await person.type("x")
        assert session.voting.tallies() == []
        await person.type("u")
        assert "fruit: apple" in person.text
    assert session.status().labelled == 0


async def test_a_bad_pattern_is_handed_back_and_markup_stays_text(open_app, session):
    async with open_app(session) as person:
        await person.type("v", "n", "[b]pear(", "<enter>", "fruit", "<enter>")
        assert "cannot be read" in person.text
        await person.type("s)?", "<enter>", "fruit", "<enter>")
        assert "fruit: [b]pear(s)?" in person.text


async def test_a_search_says_how_many_hits_there_are(open_app, make_session):
    frame = pd.DataFrame({"text": [f"the same few words {n}" for n in range(230)]})
    async with open_app(make_session(frame, classes="a,b")) as person:
        await person.type("/words", "<enter>")
        assert "1 of 200 · 230 hits for “words”" in person.text


async def test_a_fully_labelled_import_offers_to_check_the_labels(open_app, make_session):
    frame, _ = voted(60)
    async with open_app(make_session(frame, label_column="old")) as person:
        assert "check these labels?" in person.text
        await person.type("v")
        row, vote = person.row, frame["old"][person.row]
        assert person.state.status.labelled == 0
        assert "old" not in person.state.item.values
        await person.type("1w")
        assert f"Row {row + 1} was asked" in person.text
        assert f"old → {vote}" in " ".join(person.text.split())


async def test_the_sidebar_gives_a_voters_accuracy_and_its_doubted_votes_can_be_reviewed(
    open_app, make_session, capsys
):
    frame, truth = voted(200)
    session = make_session(frame, vote_column="old")
    answer(session, truth, 20)
    (voter,) = session.status().voters
    async with open_app(session) as person:
        assert f"{voter.accuracy.estimate:.0%} right" in person.text
        assert f"about {voter.wrong} of its" in person.text
        await person.type("v", "<enter>")
        assert "against old" in person.text
        assert frame["old"][person.row] != truth[person.row]
    summarise(person.app)
    said = " ".join(capsys.readouterr().err.split())
    changed = (session.to_frame(predictions=True)["qbc_label"] != frame["old"]).sum()
    assert f"The result changes about {changed} of them." in said
    assert all(part in said for part in ("“old” is right", "--predictions --votes", "qbc_doubt"))
