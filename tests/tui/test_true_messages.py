"""Keys that have nothing to offer say why."""

import pandas as pd


async def test_a_second_look_waits_for_the_first_round(open_app, make_session, things, truth):
    session = make_session(pd.read_csv(things).assign(old=truth), label_column="old")
    async with open_app(session) as person:
        await person.type("l")
        assert "still training" in person.text
        session.retrain()
        await person.type("l")
        assert "doubts no label" in person.text


async def test_a_second_look_waits_for_a_round_that_has_seen_the_labels(open_app, session, truth):
    async with open_app(session) as person:
        await person.type("l")
        assert "no label to look at" in person.text
        for row in range(4):
            session.label(row, truth[row])
        await person.type("l")
        assert "still training" in person.text


async def test_an_audit_of_a_labelled_file_promises_nothing(open_app, make_session, things, truth):
    session = make_session(pd.read_csv(things).assign(old=truth), label_column="old")
    async with open_app(session) as person:
        await person.type("a")
        assert "none is left to draw" in person.text


async def test_a_new_class_offers_earlier_labels_only_if_there_are_any(open_app, session):
    async with open_app(session) as person:
        await person.type("nnut", "<enter>", "1")
        assert "earlier labels" not in person.text
        await person.type("nbolt", "<enter>")
        assert "earlier labels nearest to bolt" in person.text
