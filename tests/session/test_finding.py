import json
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from qbc_labeling import Session, simulate
from qbc_labeling.ledger.reading import reading_of
from qbc_labeling.loop.schedule import round_is_due
from qbc_labeling.own_learner import learner_session
from qbc_plugin import ActiveLearner, QbcError
from qbc_reporting import build_report
from qbc_tui.cli import main

COMMON = [f"{a}{b}" for a in ("al", "be", "co", "du", "el", "fo") for b in "nrstlmkp"]
TOPIC = ["otter", "river", "holt", "spraint", "eel"]


def papers(rows=150, finds=10, hidden=0):
    """The first rows are about otters. The ``hidden`` ones after them count too, unrecognisably."""
    random = Random(0)
    texts = [
        " ".join(random.sample(COMMON, 6) + random.sample(TOPIC if n < finds else COMMON, 3))
        for n in range(rows)
    ]
    return pd.DataFrame({"text": texts}), np.where(np.arange(rows) < finds + hidden, "yes", "no")


def search(tmp_path, frame=None, **options):
    frame = papers()[0] if frame is None else frame
    options = {"classes": "yes,no", "find": "yes"} | options
    return Session.create(tmp_path / "s.qbc", frame, **options)


def work(session, truth, count=1000, every=15):
    asked = []
    while len(asked) < count and not session.status().goal.reached:
        session.retrain()
        for _ in range(min(every, count - len(asked))):
            if item := session.next():
                session.label(item, truth[item.row])
                asked.append(item)
    return asked


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    with search(tmp_path_factory.mktemp("find"), recall="70%") as session:
        session.label(0, "yes")
        yield session, work(session, papers()[1])


def test_it_asks_the_likeliest_first_and_stops_by_blind_draws(done):
    session, asked = done
    status = session.status()
    assert sorted(item.row for item in asked[:20] if item.row < 10) == [*range(1, 10)]
    assert {item.reason for item in asked[:30]} == {"likely"}
    assert {item.blind for item in asked if item.reason == "audit"} == {True}
    assert (status.goal.found, status.advice.state, status.accuracy) == (10, "stop", None)
    assert 0 < status.goal.p_value <= 0.05
    assert status.goal.run == status.goal.read - status.goal.curve[-1][0] > 50
    assert (status.complete, status.goal.remaining["estimate"]) == (False, 0)


def test_what_is_left_is_no_interval_until_the_draws_back_it(tmp_path):
    def said():
        session.export(tmp_path / "out.xlsx", force=True)
        sheet = pd.read_excel(tmp_path / "out.xlsx", sheet_name=1, engine="calamine")
        return " ".join(session.view.sentences(session.status())), sheet.to_csv()

    with search(tmp_path, papers(70)[0]) as session:
        session.label(0, "yes")
        session.retrain()
        for _ in range(30):
            item = session.next()
            session.label(item, "yes" if item.row < 10 else "no")
        session.retrain()
        goal = session.status().goal
        assert (goal.draws, goal.backed) == (0, False)
        for text in said():
            assert "like those found" in text
            assert "Many more may be left" in text
            assert "95% interval" not in text
        session.audit(36)
        for _ in range(36):
            session.label(session.next(), "no")
        session.retrain()
        assert session.status().goal.backed
        assert all("95% interval" in text and "may be left" not in text for text in said())


def test_the_report_has_the_curve_the_test_and_the_methods(done):
    session, _ = done
    made, goal = build_report(session), session.status().goal
    page = made.to_html()
    assert all(part in page for part in ("Recall curve", "<svg", "Stopping test", "It rejected"))
    assert f"on {goal.draws} records drawn uniformly at random" in page
    assert "Recall is therefore at least 70%, with 95% confidence." in page
    assert "Bias and variance" not in page
    assert ("recall, among rows like those found" in page) == (not goal.backed)


def test_the_committee_still_serves_exports_and_second_looks(done):
    session, _ = done
    frame = session.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == papers()[1].tolist()
    assert session.browse.predicted("no")


def test_a_ranked_export_has_the_finds_then_the_likeliest(tmp_path):
    with search(tmp_path) as session:
        for row, name in ((3, "yes"), (4, "yes"), (20, "no")):
            session.label(row, name)
        session.skip(5)
        texts, frame = papers()[0]["text"], session.to_frame(ranked=True)
        assert [*frame["text"].iloc[[0, 1, -1]]] == [*texts[[3, 4, 20]]]
        assert frame["qbc_rank"][2:-1].tolist() == [*range(1, 148)]
        assert {*texts[:10]} <= {*frame["text"][:20]}
        session.configure(find="")
        with pytest.raises(QbcError, match="--find CLASS"):
            session.to_frame(ranked=True)


def test_a_users_own_learner_ranks_by_its_outputs(tmp_path):
    rows = np.arange(60.0).reshape(-1, 1)
    learner = ActiveLearner(LogisticRegression())
    with learner_session(
        learner, rows, classes=["low", "high"], session=tmp_path / "s.qbc"
    ) as session:
        session.configure(find="high")
        session.label(10, "low")
        session.label(30, "high")
        session.retrain()
        assert (session.next().row, session.next().reason) == (59, "likely")


def test_it_starts_from_a_description_a_name_or_nothing(tmp_path):
    described = {"yes": "an otter in a river", "no": ""}
    for options in ({"classes": described}, {"classes": None, "find": "otter"}):
        with search(tmp_path, force=True, **options) as session:
            assert session.next().row < 10
    assert session.view.settings.goal["class"] == 0
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["x", "y"])
    frame[:10] += 5
    with search(tmp_path, frame, force=True) as session:
        work(session, papers()[1], 30, every=5)
        assert session.status().goal.found == 10


def test_reading_by_search_or_import_is_no_evidence(tmp_path):
    frame, truth = papers(hidden=4)
    frame["known"] = np.where((np.arange(150) < 10) | (np.arange(150) > 80), truth, "")
    with search(tmp_path, frame, label_column="known", recall=0.8) as session:
        for row in range(20, 80):
            session.label(row, "no")
        session.retrain()
        goal = session.status().goal
        assert (goal.reached, goal.p_value, goal.imported, goal.run) == (False, 1, 79, 60)
        work(session, truth, every=1)
        assert session.status().goal.found >= 12


def test_a_skipped_draw_blocks_the_stop_and_new_rows_restart_the_test(tmp_path):
    truth = papers()[1]
    with search(tmp_path, recall=0.5) as session:
        for row in range(10):
            session.label(row, "yes")
        session.audit(100)
        session.skip(skipped := session.next())
        for _ in range(45):
            session.label(item := session.next(), truth[item.row])
        assert "waits for the answer to 1 skipped" in session.status().advice.text
        session.retrain()
        session.label(skipped, "no")
        assert session.status().goal.reached
        session.add(pd.DataFrame({"text": ["a new paper"]}))
        assert session.status().goal.p_value == 1


def test_a_find_that_was_undone_and_then_drawn_is_counted_as_drawn(tmp_path):
    with search(
        tmp_path, pd.DataFrame({"text": ["one", "One!", "two"]}), text_column="text"
    ) as session:
        session.label(2, "no")
        session.label(1, "yes")
        session.undo()
        session.audit(1)
        session.label(session.next(), "yes")
        with session.view.read() as tx:
            reading = reading_of(tx, 0)
    assert (reading.found, reading.draws) == (2, [(0, 2, 0, True)])


@pytest.mark.filterwarnings("ignore:The labelled rows can be told")
def test_where_one_missed_row_would_spoil_the_recall_it_does_not_draw(tmp_path):
    frame, truth = papers()
    frame["known"] = np.where(np.arange(150) < 10, truth, "")
    with search(tmp_path, frame, label_column="known") as session:
        for row in range(10, 110):
            session.label(row, "no")
        reasons = []
        for recall in (0.95, 0.9):
            session.configure(recall=recall)
            work(session, truth, 16, every=16)
            session.retrain()
            reasons.append((session.next().reason, session.status().advice.text[:10]))
    assert reasons == [("likely", "With 10 fo"), ("audit", "Finds have")]


def test_duplicates_among_the_finds_are_named_and_draws_count_at_once(tmp_path):
    frame, _ = papers()
    frame.loc[1, "text"] = frame.loc[0, "text"].upper()
    with search(tmp_path, frame) as session:
        session.label(0, "yes")
        session.label(2, "yes")
        session.retrain()
        assert "has not begun" in session.status().goal.outlook[-1]
        session.audit(1)
        session.label(session.next(), "no")
        goal = session.status().goal
        assert (goal.found, goal.found_copies, goal.draws) == (3, 1, 1)
        assert "(1 duplicate included)" in goal.tally
        page = build_report(session).to_html()
        assert "3 of them (1 drawn at random, 2 chosen otherwise" in page
        assert "2 were of the class. With their duplicates they are 3" in page
        assert "therefore" not in page


def test_imported_labels_keep_the_first_key_and_make_no_run(tmp_path):
    frame, truth = papers()
    frame["y"] = np.where(frame.index < 60, truth, "")
    with search(tmp_path, frame, classes=None, label_column="y") as session:
        assert [*session.status().classes] == ["yes", "no"]
        session.label(70, "no")
        goal = session.status().goal
        assert (goal.run, goal.curve) == (1, [(60, 10)])


def test_the_stop_names_skipped_items(tmp_path):
    with search(tmp_path, papers(rows=12)[0], recall="50%") as session:
        for row in range(10):
            session.label(row, "yes")
        assert session.status().advice.text.endswith("you can stop.")
        session.skip(10)
        assert session.status().advice.text.endswith("leaves 1 skipped item undecided.")


def test_a_find_calls_a_round_at_once(tmp_path):
    def due():
        with session.view.read() as tx:
            return round_is_due(tx, session.rounds.snapshots.goal)

    with search(tmp_path) as session:
        for row in (0, *range(20, 60)):
            session.label(row, papers()[1][row])
        session.retrain()
        session.label(70, "no")
        assert not due()
        session.label(1, "yes")
        assert (due(), session.status().goal.found, session.status().goal.run) == (True, 2, 0)


def test_the_goal_follows_its_class_and_keeps_its_recall(tmp_path):
    with search(tmp_path, classes="yes,no,maybe", recall=0.8) as session:
        session.label(0, "yes")
        session.label(1, "maybe")
        session.rename_class("yes", "wanted")
        session.merge_class("wanted", "maybe")
        assert (session.status().goal.name, session.status().goal.found) == ("maybe", 2)
        session.remove_class("maybe")
        session.retrain()
        assert "is gone" in session.status().advice.text
        session.undo()
        session.configure(find="no")
        assert (session.status().goal.name, session.status().goal.recall) == ("no", 0.8)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"find": "yse"}, "no class 'yse'"),
        ({"find": None, "recall": 0.9}, "name one with --find"),
        ({"recall": 95}, "above 0 and at most 1"),
        ({"recall": 0}, "above 0 and at most 1"),
        ({"target": 0.9}, "one goal at a time"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, options, words):
    with pytest.raises(QbcError, match=words):
        search(tmp_path, **options)
    assert not [*tmp_path.glob("*.qbc")]


def test_the_commands_take_the_goal(tmp_path, capsys):
    frame, truth = papers(60)
    frame.to_csv(file := tmp_path / "p.csv", index=False)
    assert main(["init", str(file), "--find", "relevant", "--recall", "90%"]) == 0
    capsys.readouterr()
    assert main(["status", str(next(tmp_path.glob("*.qbc"))), "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert [*status["classes"]] == ["relevant", "not relevant"]
    assert (status["goal"]["kind"], status["goal"]["recall"]) == ("find", 0.9)
    (finish,) = simulate(frame.assign(y=truth), "y", find="yes", recall=0.6, seeds=1).finishes
    assert (finish.answers < 55, finish.guaranteed, finish.right) == (True, 0.6, 1)


def test_a_lopsided_session_is_not_told_to_stop_but_offered_this_goal(tmp_path):
    frame, truth = papers(300, finds=5, hidden=20)
    with search(tmp_path, frame, find=None) as session:
        for row in (*range(5), *range(100, 200)):
            session.label(row, truth[row])
        session.audit(12)
        work(session, truth, 12)
        session.retrain()
        advice = session.status().advice
    assert (advice.state, "--find" in advice.text) == ("go_on", True)
