import re
import shutil

import pandas as pd
import pytest
from sklearn.datasets import load_digits

from qbc_labeling import Session
from qbc_tui import running
from qbc_tui.cli import main
from qbc_tui.cli.demo import create_demo
from qbc_tui.demo_result import describe_result
from qbc_tui.screens.demo import DemoScreen

TRUTH = load_digits().target.astype(str)


@pytest.fixture(scope="module")
def new_demo(tmp_path_factory):
    create_demo(str(path := tmp_path_factory.mktemp("demo") / "demo.qbc"))
    return path


@pytest.fixture
def demo(new_demo, tmp_path):
    with Session.open(shutil.copy(new_demo, tmp_path)) as session:
        yield session


@pytest.fixture
def run_demo(monkeypatch, capsys):
    """What the command says, if the person quits at once."""
    monkeypatch.setattr(running, "require_terminal", lambda _: None)
    monkeypatch.setattr(running, "run", lambda _: None)

    def run(session):
        assert main(["demo", "--session", str(session.view.location)]) == 0
        return capsys.readouterr().err

    return run


def answer(session, count, digit=lambda row: TRUTH[row]):
    for _ in range(count):
        item = session.next()
        session.label(item, digit(item.row))


def right_on_the_rest(said):
    return int(re.search(r"on the rest +([\d,]+) of", said)[1].replace(",", ""))


async def test_the_guide_follows_the_answers_and_leaves_all_in_view(open_app, demo):
    async with open_app(demo, screen_type=DemoScreen) as person:
        assert "Classify 1,797 handwritten digits" in person.lines[1]
        assert "accuracy on the rest" in person.text
        assert "Every answer is saved" in person.lines[-2]
        answer(demo, 11)
        await person.poll()
        await person.type("1")
        assert "Watch the accuracy" in person.text
        answer(demo, 28)
        await person.poll()
        assert person.state.status.advice.state != "stop"
        assert ("For a first result" in person.text, "enough" in person.text) == (True, False)


def test_the_result_is_that_of_the_export(demo, run_demo, tmp_path):
    answer(demo, 30)
    demo.export(tmp_path / "out.csv", predictions=True)
    rows = pd.read_csv(tmp_path / "out.csv", dtype=str)
    right = (rows.qbc_label == TRUTH)[rows.qbc_source == "model"].sum()
    said = run_demo(demo)
    assert right_on_the_rest(said) == right > 1200
    assert "30 of 30 right" in said
    assert re.search(r"estimates \S+ on the rest \(95% interval", said)
    assert f"qbc demo --session {demo.view.location}" in said


def test_wrong_answers_give_a_bad_result(demo):
    answer(demo, 20, lambda row: str((int(TRUTH[row]) + 1) % 10))
    said = "\n".join(describe_result(demo))
    assert right_on_the_rest(said) < 200
    assert "0 of 20 right (0%)" in said
    assert "you made 20 slips" in said


def test_few_answers_or_a_changed_session_get_no_figure_that_is_not_known(demo):
    assert "no result" in describe_result(demo)[0]
    demo.label(0, "0")
    assert "needs two different ones" in describe_result(demo)[0]
    demo.label(1, "1")
    demo.label(2, "2")
    said = "\n".join(describe_result(demo))
    assert "cannot estimate" in said
    assert "no example yet of 3, 4, 5, 6, 7, 8, 9" in said
    demo.add(load_digits(as_frame=True).data[:1].astype(int) + 1)
    assert "rows have changed" in describe_result(demo)[0]
    demo.rename_class("3", "three")
    assert "classes have changed" in describe_result(demo)[0]


def test_another_session_is_not_judged_by_the_digits(trained, run_demo):
    said = run_demo(trained)
    assert "is not the demo's session" in said
    assert "true digits" not in said
