from qbc_labeling import Session


async def test_search_hits_are_labelled_but_never_audit_items(open_app, session, labels, events_of):
    async with open_app(session) as person:
        waiting = person.row
        await person.type("/HAMMER drill", "<enter>")
        hits = [item.row for item in person.state.review.items]
        assert "1 of" in person.lines[1]
        await person.type("2", "<right>", "2u")
        assert person.row == hits[2]
        await person.type("1", "<escape>")
        assert person.row == waiting
        await person.type("/zebra", "<enter>")
        assert "No unlabelled item holds “zebra”" in person.text
    assert labels(session) == {hits[0]: "tool", hits[2]: "fruit"}
    assert {event.reason for event in events_of(session)} == {"search"}
    assert session.status().audited == 0


async def test_any_label_can_be_changed_in_the_filtered_history(open_app, trained, labels):
    async with open_app(trained) as person:
        await person.type("h/no7x", "<enter>")
        assert "History · 1" in person.text
        await person.type("1")
        assert labels(trained)[7] == "fruit"
        await person.type("u")
        assert labels(trained)[7] == "tool"
        await person.type("f/", "<escape>", "F")
        assert "History · flagged · 1" in person.text
        await person.type("Fcfruit", "<enter>")
        assert "History · fruit · 19" in person.text
        await person.type("<down>", "<enter>")
        assert (person.row, "labelled fruit" in person.text) == (36, True)
        await person.type("2")
    assert labels(trained)[36] == "tool"


async def test_a_predicted_class_is_confirmed_or_corrected(open_app, trained, labels, events_of):
    async with open_app(trained) as person:
        await person.type("ptool", "<enter>")
        first, second = person.state.review.items[:2]
        assert first.score <= second.score
        assert "predicted tool" in person.text
        await person.type("<enter>", "1")
    assert list(labels(trained).items())[-2:] == [(first.row, "tool"), (second.row, "fruit")]
    assert all(event.suggested for event in events_of(trained)[-2:])


async def test_a_second_look_starts_with_the_wrong_label(open_app, trained, labels):
    async with open_app(trained) as person:
        await person.type("l")
        assert person.row == 0
        assert "labelled tool" in person.text
        assert "the committee says fruit" in person.text
        await person.type("<enter>", "<escape>", "l")
        assert not person.state.review or 0 not in [item.row for item in person.state.review.items]
    assert labels(trained)[0] == "tool"


async def test_classes_are_changed_and_the_changes_undone(open_app, trained):
    before = trained.status().classes
    async with open_app(trained) as person:
        await person.type("cnTOOL", "<enter>")
        assert "already a class 'tool'" in person.text
        await person.type("<ctrl+u>", "nut", "<enter>", "dhas a [shell]", "<enter>")
        assert "has a [shell]" in person.text
        await person.type("rs", "<enter>", "<up>", "mnuts", "<enter>")
        assert trained.status().classes == {"fruit": 19, "nuts": 21}
        await person.type("<up>", "<up>", "x")
        assert "Removed fruit and its 19 labels" in person.text
        await person.type("<escape>", "1")
        assert "No class has the key 1" in person.text
        assert "3  nuts" in person.text
        await person.type("uuuuu")
    assert trained.status().classes == before


async def test_a_new_class_offers_the_nearest_labels_and_stales_the_figure(
    open_app, session, truth
):
    session.audit(30)
    for _ in range(30):
        item = session.next()
        session.label(item, truth[item.row])
    session.retrain()
    async with open_app(session) as person:
        assert "not known yet" not in person.text
        await person.type("nlemon", "<enter>")
        assert "stale" in person.text
        assert "o reviews the earlier labels nearest to lemon" in person.text
        await person.type("o")
        assert "lemon" in person.state.item.values["text"]
        await person.type("3")
    assert session.status().classes["lemon"] == 1


async def test_the_dashboard_draws_four_charts_and_enlarges_one(open_app, session, truth):
    async with open_app(session) as person:
        await person.type("d")
        assert "Shown once" in person.text
    session.audit(40)
    for count in range(1, 41):
        item = session.next()
        session.label(item, truth[item.row])
        if count % 20 == 0:
            session.retrain()
    async with open_app(session) as person:
        await person.type("d")
        assert "Shown once" not in person.text
        assert all(word in person.text for word in ("95% interval", "kept", "● bias"))
        await person.type("4")
        assert "kept" not in person.text


async def test_a_second_person_answers_blind_and_the_conflict_is_settled(open_app, session):
    session.configure(overlap=1)
    path = session.view.location
    with Session.open(path, "ann") as ann, Session.open(path, "bob") as bob:
        row = ann.next().row
        ann.label(ann.next(), "fruit")
        async with open_app(bob) as person:
            assert (person.row, person.state.item.label) == (row, None)
            assert "bob · things.csv" in person.text
            ann.label(ann.next(), "tool")
            await person.poll()
            assert (person.row, "2 of 120" in person.text) == (row, True)
            await person.type("2")
            assert "1 conflict" in person.text
            await person.type("x")
            assert "ann: fruit   bob: tool" in person.text
            await person.type("1u2")
        assert bob.status().labelled == 2
        assert (bob.status().conflicts, bob.browse.item(row).label) == (0, "tool")


async def test_a_target_is_set_on_the_screen_and_shown(open_app, trained):
    async with open_app(trained) as person:
        await person.type("%x", "<enter>")
        assert "0.97 or 97%" in person.text
        await person.type("<backspace>", "97", "<enter>")
        assert "33.3% (target 97%)" in person.text
        await person.type("%0", "<enter>")
        assert "accuracy on the rest" in person.text
