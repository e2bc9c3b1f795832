"""Real sessions under a target, on a learner whose errors and confidence the test chooses."""

import io
import json
import math
import shutil
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pandas as pd
import pytest

from benchmarks.fixed_learner import FixedLearner
from qbc_labeling import Session, simulate
from qbc_labeling.estimates.guarantee import prove
from qbc_plugin import QbcError
from qbc_reporting import build_report
from qbc_storage import copy_session
from qbc_storage.store import Store
from qbc_tui.cli import main
from tests.session.helpers import blobs, new_session

ROWS = 600
VALUES = np.arange(ROWS) % 560  # the first 40 rows have a copy each
TRUTH = VALUES % 2
WRONG = VALUES % 40 == 7
PREDICTED = np.where(WRONG, 1 - TRUTH, TRUTH)


@contextmanager
def sitting(path, predicted=PREDICTED, annotator=None, confidence=0.98):
    with Session(Store(path, durable=False), annotator) as session:
        session.make_learner = lambda pool: FixedLearner(
            predicted, np.full(len(predicted), confidence)
        )
        yield session


def start(path, **options):
    frame = pd.DataFrame({"size": VALUES / 7})
    Session.create(path, frame, classes=["a", "b"], **{"target": "90%", **options}).close()
    return path


def work(session, most=ROWS, batch=10):
    """As a script would, until the goal is reached or so many answers are given."""
    items = []
    while len(items) < most and not session.status().goal.reached:
        for _ in range(batch):
            items.append(session.next())
            session.label(items[-1], "ab"[TRUTH[items[-1].row]])
        session.retrain()
    return items


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = start(tmp_path_factory.mktemp("guarantee") / "s.qbc")
    with sitting(path) as session:
        work(session)
    return path


@pytest.fixture
def done(finished, tmp_path):
    with sitting(shutil.copy(finished, tmp_path)) as session:
        yield session


def exported(session, folder):
    session.export(folder / "out.csv", predictions=True, force=True)
    return pd.read_csv(folder / "out.csv").qbc_label.map({"a": 0, "b": 1}).to_numpy()


def checks(session):
    return session.view.draws("check")


def test_the_claim_is_stated_everywhere_and_is_true(done, tmp_path, capsys):
    goal, path = done.status().goal, str(done.view.location)
    assert 0.9 <= goal.guaranteed <= np.mean(exported(done, tmp_path) == TRUTH) < 1
    assert goal.answered < 200
    assert "of the 600 rows are right, with 95% confidence" in goal.claim
    main(["status", path])
    main(["export", path, "-o", str(tmp_path / "all.csv"), "--predictions"])
    assert all(goal.claim in said for said in capsys.readouterr())
    report = build_report(path)
    assert goal.claim in report.to_html()
    assert report.to_dict()["sessions"][0]["goal"]["most_wrong"] == goal.most_wrong


def test_the_bound_can_be_worked_out_from_the_file_alone(finished):
    """As docs/methods.md describes, for a session with no undo, skip or import."""
    with closing(sqlite3.connect(finished)) as file:
        detail, blob = file.execute(
            "SELECT detail, arrays FROM freezes ORDER BY id DESC"
        ).fetchone()
        detail, frozen = json.loads(detail), dict(np.load(io.BytesIO(blob)))
        labels = file.execute("SELECT id, item_id, class_id FROM events").fetchall()
        draws = file.execute(
            "SELECT d.item_id, probability, coalesce(reach, population), revision, class_id "
            "FROM draws d JOIN events e ON e.id = answer_id WHERE d.id > ? ORDER BY d.id",
            [detail["after_draw"]],
        ).fetchall()
        risks = [json.loads(text)["risk"] for (text,) in file.execute("SELECT detail FROM freezes")]
    codes, copies = frozen["codes"], frozen["copies"]

    def ruled_out(left):
        wealth = list(detail["funds"])
        for row, probability, reach, revision, given in draws:
            then = left + sum(copies[i] for e, i, c in labels if e > revision and c != codes[i])
            seen = copies[row] / probability * (given != codes[row])
            for k, stake in enumerate(detail["stakes"]):
                wealth[k] *= 1 - stake + stake * (reach - seen) / (reach - then)
            if math.fsum(wealth) >= 1 / detail["risk"]:
                return True
        return False

    with Session.open(finished, read_only=True) as session:
        most = session.status().goal.most_wrong
    assert (ruled_out(most), ruled_out(most + 1)) == (False, True)
    assert sum(risks) <= 0.05


def test_a_model_that_is_sure_and_wrong_costs_answers_but_gets_no_false_claim(tmp_path):
    predicted = np.where(VALUES % 5 == 0, 1 - TRUTH, TRUTH)
    with sitting(start(tmp_path / "s.qbc"), predicted) as session:
        while not (goal := session.status().goal).reached:
            work(session, 80, batch=40)
            right = np.mean(exported(session, tmp_path) == TRUTH)
            assert session.status().goal.guaranteed <= right
    assert goal.answered > 280


def large_file(path, **options):
    frame = pd.DataFrame({"size": np.arange(20_000) / 7})
    Session.create(path, frame, classes=["a", "b"], seed=0, **options).close()
    return path, np.arange(20_000) % 2


def answer(session, truth, rounds, batch=20):
    for _ in range(rounds):
        for _ in range(batch):
            item = session.next()
            session.label(item, "ab"[truth[item.row]])
        session.retrain()


def test_a_model_that_is_sure_after_a_few_labels_is_not_checked_yet(tmp_path):
    path, truth = large_file(tmp_path / "s.qbc", target=0.95)
    with sitting(path, truth, confidence=0.999) as session:
        answer(session, truth, rounds=4)
        assert not checks(session)
        answer(session, truth, rounds=5)
        assert session.status().goal.reached


def test_errors_that_the_model_has_outgrown_do_not_hold_up_the_next_check(tmp_path):
    path, truth = large_file(tmp_path / "s.qbc")
    with sitting(path, truth) as session:
        answer(session, truth, rounds=1, batch=100)
        session.configure(target=0.95)
        asked = session.view.snapshot().given.items
    right_only_so_far = 1 - truth
    right_only_so_far[asked] = truth[asked]
    with sitting(path, right_only_so_far, confidence=0.999) as session:
        session.retrain()
        answer(session, truth, rounds=1, batch=100)
        assert len(checks(session)) == 100
    with sitting(path, truth) as session:
        answer(session, truth, rounds=10)
        assert session.status().goal.reached


def test_the_bound_only_tightens_and_is_always_that_of_the_exported_freeze(tmp_path):
    bounds = []
    predicted = np.where(VALUES % 5 == 0, 1 - TRUTH, TRUTH)
    with sitting(start(tmp_path / "s.qbc", target=0.95), predicted, confidence=0.8) as session:
        for _ in range(5):
            work(session, 35, batch=35)
            bounds.append(session.status().goal.most_wrong)
            with session.view.read() as tx:
                proof = prove(tx)
            assert proof.most_wrong == bounds[-1]
    assert (bounds, len(proof.checks) >= 3) == (sorted(bounds, reverse=True), True)


def test_stopping_early_earns_a_weaker_guarantee(tmp_path):
    with sitting(start(tmp_path / "s.qbc", target=0.995)) as session:
        assert "most of the file; 99% needs" in session.status().advice.text
        session.audit(60)
        work(session, 60)
        goal = session.status().goal
        assert "set the target to 0" in session.view.export_notices(all_predictions=True)[-1]
    assert (goal.reached, 0.6 < goal.guaranteed < 0.95) == (False, True)


def test_the_lower_targets_on_offer_are_clearly_cheaper(tmp_path):
    with sitting(start(tmp_path / "s.qbc", target=0.99), VALUES % 3 % 2, confidence=0.6) as session:
        work(session, 60)
        goal = session.status().goal
    first, second = (lower["answers_left"] for lower in goal.lower_targets)
    assert second < 0.8 * first < 0.64 * goal.answers_left


def test_an_export_without_every_checked_prediction_makes_no_claim(done, tmp_path, capsys):
    path, out = str(done.view.location), str(tmp_path / "out.csv")
    main(["export", path, "-o", out, "--min-confidence", "0.999"])
    assert "has only some" in (said := capsys.readouterr().err)
    assert "At least" not in said
    assert "lapsed" in done.add(pd.DataFrame({"size": [0.123]})).warnings[-1]
    main(["export", path, "-o", out, "--predictions", "--force"])
    assert "no guarantee. An earlier guarantee lapsed" in capsys.readouterr().err


def test_undoing_an_addition_that_brought_a_class_brings_the_guarantee_back(done):
    bound = done.status().goal.most_wrong
    done.add(pd.DataFrame({"size": [VALUES[559] / 7], "y": ["typo"]}), label_column="y")
    assert done.status().goal.lapsed == "classes"
    done.undo_add()
    assert done.status().goal.most_wrong == bound + 1  # for the row that lost its label


def test_the_export_keeps_the_checked_predictions_whatever_is_learned_later(done, tmp_path):
    before = exported(done, tmp_path)
    with sitting(done.view.location, 1 - PREDICTED) as session:
        session.retrain()
        assert session.status().goal.reached
        assert (exported(session, tmp_path) == before).all()
        session.configure(target=0)
        assert (exported(session, tmp_path) != before).mean() > 0.5


def test_an_export_that_comes_back_is_compared_with_the_checked_predictions(done, tmp_path):
    exported(done, tmp_path)
    table = pd.read_csv(tmp_path / "out.csv")
    row = table.index[table.qbc_source == "model"][100]
    table.loc[row, "qbc_label"] = corrected = {"a": "b", "b": "a"}[table.qbc_label[row]]
    with sitting(done.view.location, 1 - PREDICTED) as session:
        assert session.add(table).labels == 1
        assert session.browse.item(row).label == corrected


def test_changing_a_checked_answer_counts_against_the_predictions_either_way(done):
    bound, rows = done.status().goal.most_wrong, [d.item_id for d in checks(done)]
    right = [row for row in rows if not WRONG[row]][:3]
    for row in right:
        done.label(row, "ba"[TRUTH[row]])
    assert done.status().goal.most_wrong > bound
    assert done.status().advice.state == "go_on"
    for _ in right:
        done.undo()
    assert done.status().goal.most_wrong == bound
    for row in (row for row in rows if WRONG[row]):
        done.label(row, "ab"[PREDICTED[row]])
    assert done.status().goal.most_wrong >= bound


def test_a_row_that_loses_its_label_counts_as_wrong(done):
    bound, row = done.status().goal.most_wrong, 559
    assert done.browse.item(row).label is None
    done.label(row, "b")
    done.undo()
    assert done.status().goal.most_wrong == bound + 1


def test_a_skipped_draw_counts_as_wrong_until_it_is_answered(done):
    done.configure(target=0.93)
    done.retrain()
    done.audit(5)
    skipped = done.next()
    done.skip(skipped)
    work(done, 20)
    weaker = done.status().goal.most_wrong
    done.label(done.browse.skipped()[0], "ab"[PREDICTED[skipped.row]])
    done.retrain()
    assert done.status().goal.most_wrong < weaker


@pytest.mark.parametrize(
    ("change", "lapsed"),
    [
        (lambda session: session.rename_class("a", "first"), None),
        (lambda session: (session.add_class("typo"), session.undo()), None),
        (lambda session: session.add_class("c"), "classes"),
        (lambda session: session.merge_class("a", "b"), "classes"),
        (lambda s: (s.add_class("c"), s.label(559, "b"), s.remove_class("c")), "classes"),
        (lambda session: session.add(pd.DataFrame({"size": [0.123]})), "rows"),
        (lambda session: session.configure(kinds={"size": "category"}), "rows"),
    ],
)
def test_a_change_of_classes_or_rows_ends_the_guarantee_at_once(done, change, lapsed):
    change(done)
    status = done.status()
    assert (status.goal.lapsed, status.goal.reached) == (lapsed, not lapsed)
    assert ("lapsed" in status.advice.text, status.goal.guaranteed < 0.4) == (bool(lapsed),) * 2


def test_a_team_on_either_engine_can_finish_a_target_on_the_predicted_rows(where, tmp_path):
    copy_session(start(tmp_path / "new.qbc", target=0.75, target_predicted=True), where)
    with sitting(where, annotator="a1") as first, sitting(where, annotator="a2") as second:
        while not first.status().goal.reached:
            for _ in range(8):
                for session, item in [(first, first.next()), (second, second.next())]:
                    session.label(item, "ab"[TRUTH[item.row]])
            first.retrain()
        goal = second.status().goal
    assert ROWS - 2 * goal.answered < goal.rows <= ROWS - goal.answered
    assert goal.most_wrong <= 0.25 * goal.rows
    assert "predicted rows" in goal.claim


@pytest.mark.parametrize("target", ["97", 1.5, "high", "-3%", float("nan")])
def test_a_target_that_is_no_share_is_refused(tmp_path, target):
    with pytest.raises(QbcError, match=r"0\.97 or 97%"):
        new_session(tmp_path / "s.qbc", target=target)
    assert not list(tmp_path.iterdir())


def test_a_simulation_tells_the_cost():
    frame, truth = blobs(300)
    (finish,) = simulate(frame.assign(kind=truth), "kind", target=0.85, seeds=1).finishes
    assert (finish.rows, 30 < finish.answers < 120) == (300, True)
    assert 0.85 <= finish.guaranteed <= finish.right
