"""What every goal must do, through the calls that scripts use."""

import json
import subprocess
import sys

import pytest

from qbc_labeling.goals import GOALS
from qbc_tui.cli import main
from tests.session.helpers import answer, blobs, new_session

OPTIONS = {"accuracy": {}, "guarantee": {"target": 0.9}, "find": {"find": "b", "recall": 0.3}}
ROWS = 400


@pytest.fixture(scope="module", params=GOALS)
def worked(request, tmp_path_factory):
    """A session in which someone has answered until the goal was reached, and each status."""
    path, statuses = tmp_path_factory.mktemp("goal") / "s.qbc", []
    with new_session(path, rows=ROWS, **OPTIONS[request.param]) as session:
        statuses.append(session.status())
        session.audit(2)
        while not statuses[-1].goal.reached:
            assert answer(session, 10)
            session.retrain()
            statuses.append(session.status())
        assert statuses[-1].goal.kind == request.param
        yield session, statuses


def test_an_easy_file_is_done_early_and_the_advice_says_so(worked):
    _, statuses = worked
    assert 20 <= statuses[-1].labelled < ROWS / 2
    assert [s.advice.state == "stop" for s in statuses] == [s.goal.reached for s in statuses]


def test_the_command_prints_the_same_progress(worked, capsys):
    session, statuses = worked
    assert main(["status", str(session.view.location), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["goal"]
    assert (printed["kind"], printed["reached"]) == (statuses[-1].goal.kind, True)
    assert session.view.sentences(statuses[0]) != session.view.sentences(statuses[-1])


def test_random_draws_keep_their_chance_and_their_first_answer(worked):
    session, _ = worked
    truth, classes = blobs(ROWS)[1], session.view.classes()
    with session.view.read() as tx:
        purposes = {draw.purpose for draw in tx.draws.all()}
    draws = [draw for purpose in purposes for draw in session.view.draws(purpose)]
    assert draws
    for draw in draws:
        assert 0 < draw.probability <= 1 <= draw.population <= draw.item_count
        assert draw.answer == classes.code(classes.parse(truth[draw.item_id]))


def test_a_key_press_does_not_wait_for_scikit_learn(worked):
    script = (
        "import sys; from qbc_labeling import Session; s = Session.open(sys.argv[1]); "
        "s.audit(1); s.label(s.next(), 'a'); s.undo(); s.status(); print('sklearn' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, str(worked[0].view.location)])
    assert said.strip() == b"False"
