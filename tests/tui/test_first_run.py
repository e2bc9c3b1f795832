import pytest

from qbc_labeling import Session
from qbc_labeling.encoders import names
from qbc_labeling.intake.planning import plan_import
from qbc_tui.app import FirstRun
from qbc_tui.session_warnings import about_session


@pytest.fixture
def first_run(tmp_path):
    rows = (f"a few words on item {n},{n * 7 % 5},{'yes' if n % 2 else 'no'}" for n in range(30))
    (tmp_path / "data.csv").write_text("\n".join(["text,stars,label", *rows]))
    where, opened = tmp_path / "data.qbc", []

    def open_session():
        opened.append(Session.open(where))
        return opened[0]

    yield FirstRun(plan_import(tmp_path / "data.csv"), where, open_session)
    for session in opened:
        session.close()


async def test_the_preview_asks_for_classes_and_takes_corrections(open_app, first_run):
    async with open_app(first_run) as person:
        assert "a few words on item 0" in person.text
        assert "'label' looks like the answer" in person.text
        await person.type("<enter>")
        assert "Type the classes" in person.text
        await person.type("quiet, Quiet", "<enter>")
        assert "are one class" in person.text
        await person.type("<ctrl+u>", "quiet, loud", "<tab>", "<down>", "k", "<down>", "<right>")
        assert "looks like the answer" not in person.text
        await person.type("<enter>")
        assert "1  quiet   2  loud" in person.text
        columns = person.state.session.settings.columns
    assert [column.role for column in columns] == ["feature", "feature", "ignore"]
    assert columns[1].kind == "category"


async def test_a_column_of_labels_gives_the_classes(open_app, first_run):
    async with open_app(first_run) as person:
        await person.type("<tab>", "<pagedown>", "<left>", "<left>")
        assert "Found in the file: no, yes" in person.text
        await person.type("<enter>")
        assert "30 of 30 labelled" in person.text


@pytest.mark.parametrize("installed", [True, False])
async def test_embeddings_are_offered_for_text(open_app, first_run, monkeypatch, installed):
    monkeypatch.setattr(names, "find_spec", lambda _: installed)
    async with open_app(first_run) as person:
        await person.type("<ctrl+e>")
        assert ("[x] Use sentence embeddings" if installed else "`embed` extra") in person.text
        await person.type("a,b", "<enter>")
        assert bool(person.state.session.settings.embed_model) == installed


async def test_leaving_the_preview_saves_nothing(open_app, first_run):
    async with open_app(first_run) as person:
        await person.type("<escape>")
        assert person.app.return_code == 0
    assert not first_run.where.exists()


async def test_tags_are_asked_for_with_an_example_of_tags(open_app, make_session, things):
    async with open_app(make_session(things, multi_label=True)) as person:
        assert all(part in person.text for part in ("What are the tags?", "billing, urgent"))


async def test_a_session_without_classes_asks_for_them(open_app, make_session, things, labels):
    session = make_session(things)
    async with open_app(session) as person:
        assert "What are the classes?" in person.text
        await person.type("fruit,tool", "<enter>", "2")
    assert list(labels(session).values()) == ["tool"]


@pytest.mark.parametrize(
    ("classes", "warning"), [("ham,spam", "'v1' looks like the answer"), ("a;b", "the only class")]
)
async def test_a_warning_raised_by_the_classes_holds_the_start(
    open_app, tmp_path, classes, warning
):
    rows = (f"{'ham' if n % 3 else 'spam'},a few words on item {n}" for n in range(30))
    (tmp_path / "sms.csv").write_text("\n".join(["v1,v2", *rows]))
    where = tmp_path / "sms.qbc"
    async with open_app(
        FirstRun(plan_import(tmp_path / "sms.csv"), where, lambda: Session.open(where))
    ) as person:
        await person.type(classes, "<enter>")
        assert (warning in person.text, where.exists()) == (True, False)
        await person.type("<enter>")
    with person.state.session as session:
        (reminder,) = about_session(session)
        assert warning in reminder
        session.label(0, session.classes[0])
        assert "--force" not in about_session(session)[0]
