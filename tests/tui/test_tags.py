import pytest

from qbc_labeling.intake.planning import plan_import
from qbc_labeling.session import Session
from qbc_tui.app import FirstRun
from qbc_tui.running import file_warnings
from tests.tags.helpers import FRAME, TRUTH, WORDS, labels


@pytest.fixture
def tagged(make_session):
    return make_session(FRAME[:90], classes=[*WORDS], multi_label=True)


def in_order(session):
    return [*labels(session).values()][::-1]


async def test_keys_toggle_and_enter_confirms_even_typed_ahead(open_app, tagged):
    async with open_app(tagged) as person:
        await person.type("131")
        assert ("✓3" in person.text, "✓1" in person.text, in_order(tagged)) == (True, False, [])
        await person.type("<enter>", "<enter>")
        assert "→ no tags" in person.text
        await person.type(
            "21", "<enter>", "u", "3", "<enter>", "1", "s", "<enter>", "2u", "<enter>"
        )
    assert in_order(tagged) == [["urgent"], [], ["urgent"], None, [], []]


@pytest.mark.parametrize(("keys", "warned"), [(["1"], True), (["1", "<enter>"], False)])
async def test_quitting_says_when_toggles_were_not_confirmed(open_app, tagged, keys, warned):
    async with open_app(tagged) as person:
        await person.type(*keys)
    assert any("not confirmed" in warning for warning in file_warnings(person.app)) == warned


async def test_the_picker_stays_open_for_fifty_tags(open_app, make_session):
    names = [f"{a} {b}" for a in ["red", "green", "blue", "pink", "grey"] for b in "abcdefghij"]
    session = make_session(FRAME[:20], classes=names, multi_label=True)
    async with open_app(session) as person:
        await person.type("1", "<space>", "grey j", "<enter>", "zzz", "<enter>")
        assert "no match" in person.text
        await person.type(*["<backspace>"] * 3, "pi b", "<enter>")
        assert "tags: red a; pink b; grey j" in person.text
        await person.type(
            "grey j", "<enter>", "<enter>", "<space>", "blue c", "<enter>", "<escape>"
        )
        assert in_order(session) == [["red a", "pink b"]]
        await person.type("<enter>")
    assert in_order(session)[1:] == [["blue c"]]


async def test_a_suggestion_is_a_start_and_an_audit_item_has_none(open_app, tagged, events_of):
    for row in range(50):
        tagged.label(row, TRUTH[row])
    tagged.retrain()
    async with open_app(tagged) as person:
        await person.type("g")
        assert person.state.item.blind
        assert "suggests" not in person.text
        await person.type("<enter>")
        row, suggested = person.row, person.state.item.suggestion
        assert f"the committee suggests {suggested}" in person.text
        await person.type("1", "<enter>")
        assert "F1 on the rest" in person.text
    assert {*labels(tagged)[row]} == {*suggested} ^ {"food"}
    assert [event.suggested for event in events_of(tagged)[-2:]] == [False, True]


async def test_the_history_toggles_and_a_list_saves_only_news(open_app, tagged, events_of):
    tagged.label(0, [])
    tagged.label(1, ["food"])
    async with open_app(tagged) as person:
        await person.type("h")
        assert "no tags" in person.text
        await person.type("2", "<enter>", "<enter>")
        assert (labels(tagged)[1], len(events_of(tagged))) == (["food", "sport"], 3)
        await person.type("n", "late", "<enter>")
        assert "new since this answer: late" in person.text
        await person.type("<enter>")
    assert [tagged.browse.item(row).unknown for row in (0, 1)] == [(), ("late",)]


async def test_the_first_run_offers_tags(open_app, things, tmp_path):
    where = tmp_path / "s.qbc"
    start = FirstRun(plan_import(things), where, lambda: Session.open(where))
    async with open_app(start) as person:
        await person.type("a, b", "<ctrl+t>")
        assert "[x] An item can have several tags" in person.text
        await person.type("<enter>")
        await person.type("12", "<enter>")
        with person.app.labeling.session as session:
            assert in_order(session) == [["a", "b"]]
