import json

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session, load_model, simulate
from qbc_plugin import QbcError
from qbc_reporting import build_report
from qbc_tui.cli import main
from tests.tags.helpers import FRAME, TRUTH, WORDS, answer, f1, labels, new_session, notes


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """Sixty true answers."""
    with new_session(tmp_path_factory.mktemp("tags") / "s.qbc") as session:
        answer(session, 60)
        yield session


def predicted(session):
    frame = session.to_frame(predictions=True)
    return frame[frame.qbc_source == "model"]


def test_no_tags_is_an_answer_and_unlabelled_is_not(where):
    with new_session(where) as session:
        session.label(0, [])
        session.label(1, ["urgent", "FOOD", "urgent"])
        session.label(2, "sport")
        session.skip(3)
        assert labels(session) == {0: [], 1: ["food", "urgent"], 2: ["sport"], 3: None}
        status = session.status()
        assert (status.labelled, status.classes) == (3, dict.fromkeys(WORDS, 1))
        assert [e.item.row for e in session.browse.history(label="urgent")] == [1]
        assert 0 not in {item.row for item in session.browse.search("n0")}
        for bad, message in ((None, "list of tags"), (["food", "fod"], "no class 'fod'")):
            with pytest.raises(QbcError, match=message):
                session.label(4, bad)
        assert [session.undo().class_name for _ in range(4)][2:] == [["food", "urgent"], []]
        assert session.status().labelled == 0


def test_class_changes_reach_every_answer_and_can_be_undone(where):
    with new_session(where) as session:
        for row, tags in enumerate([["food", "sport"], ["sport"], ["urgent"]]):
            session.label(row, tags)
        before = labels(session)
        session.merge_class("sport", "food")
        session.remove_class("urgent")
        session.rename_class("food", "fun")
        assert labels(session) == {0: ["fun"], 1: ["fun"], 2: []}
        assert session.status().classes == {"fun": 2}
        assert [session.undo().class_name for _ in range(3)] == ["food", "urgent", "sport"]
        assert labels(session) == before


def test_the_figure_is_the_f1_of_what_an_export_predicts(worked):
    rows, status = predicted(worked), worked.status()
    truth = f1(rows.qbc_label, [TRUTH[row] for row in rows.index])
    assert status.measure == "F1"
    assert status.baseline < status.accuracy.low <= truth <= status.accuracy.high
    assert truth > 0.9
    assert worked.view.sentences(status)[0].startswith("F1 on the unlabelled rows")
    members = worked.rounds.last.fit.members
    assert 0 < sum(member.weight > 0 for member in members) < len(members)


def test_tags_tossed_by_coin_score_as_guessing_does(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, 100, tossed := notes(seed=1)[1], every=50)
        rows, status = predicted(session), session.status()
    assert status.accuracy.low <= f1(rows.qbc_label, [tossed[r] for r in rows.index]) < 0.62
    assert status.accuracy.estimate < status.baseline + 0.08


def test_predict_and_the_model_give_the_exports_lists(worked, tmp_path):
    rows = predicted(worked)
    worked.export_model(tmp_path / "m.skops")
    model = load_model(tmp_path / "m.skops")
    assert model.predict(rows[["text"]]) == worked.predict(rows[["text"]]) == [*rows.qbc_label]
    assert [] in [*rows.qbc_label]
    assert model.classes_.tolist() == [*WORDS]
    assert model.predict_proba(["tennis now"]).round().tolist() == [[0, 1, 1]]
    assert worked.predict(FRAME[:2], min_confidence=1) == [None, None]
    pd.DataFrame({"text": ["the bread and tennis now"]}).to_csv(tmp_path / "new.csv", index=False)
    for name in ("out.csv", "out.json"):
        files = [worked.view.location, tmp_path / "new.csv", "-o", tmp_path / name]
        assert main(["predict", *map(str, files)]) == 0
    assert pd.read_csv(tmp_path / "out.csv").qbc_label[0] == "food;sport;urgent"
    assert json.loads((tmp_path / "out.json").read_text())[0]["qbc_label"] == [*WORDS]


def test_predict_gives_a_column_for_each_tag_and_drops_stale_ones(worked, tmp_path):
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    pd.DataFrame({"text": ["tennis now"], "qbc_tag_food": [1]}).to_csv(new, index=False)

    def tag_cells(*options):
        command = ["predict", worked.view.location, new, "-o", out, "--force", *options]
        assert main([*map(str, command)]) == 0
        return pd.read_csv(out, keep_default_na=False).filter(like="qbc_tag_").iloc[0].to_dict()

    assert tag_cells("--tag-columns") == {f"qbc_tag_{tag}": tag != "food" for tag in WORDS}
    assert [*tag_cells("--tag-columns", "--min-confidence", 1).values()] == [""] * 3
    assert tag_cells() == {}


def test_a_tags_name_predicts_it_before_it_has_an_example(tmp_path):
    with new_session(tmp_path / "s.qbc", classes=["food", "tennis"]) as session:
        for row in [row for row, text in enumerate(FRAME.text) if "tennis" not in text][:12]:
            session.label(row, {"food"} & {*TRUTH[row]})
        rows = predicted(session)
    said, there = (
        rows.qbc_label.map(lambda tags: "tennis" in tags),
        rows.text.str.contains("tennis"),
    )
    assert np.mean(said[there]) > 0.4 > 0.05 > np.mean(said[~there])


def test_the_second_look_begins_with_a_missing_tag(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        wrong = TRUTH.index(["food", "sport"])
        for row in {*range(80), wrong}:
            session.label(row, ["food"] if row == wrong else TRUTH[row])
        session.retrain()
        first = session.browse.doubtful()[0]
        assert (first.row, first.label, first.suggestion) == (wrong, ["food"], ["food", "sport"])
        assert all("urgent" in item.suggestion for item in session.browse.predicted("urgent"))
        session.merge_class("food", "sport")
        assert (
            {"sport"} <= {*session.browse.predicted("sport")[0].suggestion} <= {"sport", "urgent"}
        )


def test_a_late_tag_is_unknown_on_earlier_items(tmp_path):
    with new_session(tmp_path / "s.qbc", classes=["food", "sport"]) as session:
        for row in range(180):
            if row == 150:
                session.add_class("urgent")
            session.label(row, [tag for tag in TRUTH[row] if tag in session.classes])
        rows = predicted(session)
        there = np.array(["urgent" in TRUTH[row] for row in rows.index])
        said = rows.qbc_label.map(lambda tags: "urgent" in tags).to_numpy()
        # Were it absent from the earlier items, hardly any row would be given it.
        assert min(said[there].mean(), there[said].mean()) > 0.5
        assert [session.browse.item(row).unknown for row in (0, 170)] == [("urgent",), ()]
        session.audit(10)
        answer(session, 10, every=10)
        assert not any(
            "urgent" in item.suggestion for item in session.browse.doubtful() if item.row < 150
        )
        session.label(0, TRUTH[0])
        column = session.to_frame(tag_columns=True)["qbc_tag_urgent"]
        assert column[:180].isna().tolist() == [0 < row < 150 for row in range(180)]
        session.retrain()
    found = build_report(tmp_path / "s.qbc").to_dict()["sessions"][0]
    total = found["classes"][2]["total"]
    assert total["low"] <= sum("urgent" in tags for tags in TRUTH) <= total["high"]
    assert [tag["unknown"] for tag in found["tags"]] == [0, 0, 149]


def test_a_tag_that_takes_an_old_ones_place_is_not_late(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        session.label(0, [])
        session.add_class("meals")
        assert session.browse.item(0).unknown == ("meals",)
        session.merge_class("food", "meals")
        assert session.browse.item(0).unknown == ()


def test_a_team_merges_tag_by_tag_and_a_late_tag_is_no_conflict(where):
    new_session(where, classes=["food", "sport"]).close()
    with Session.open(where, "a") as first, Session.open(where, "b") as second:
        for row in range(12):
            first.label(row, ["food"] * (row % 2) + ["sport"] * (row < 6))
        first.add_class("urgent")
        for row in range(12):
            second.label(row, ["food"] * (row % 2) + ["sport"] * (row < 3) + ["urgent"])
        conflicts = second.browse.conflicts()
        assert [conflict.item.row for conflict in conflicts] == [3, 4, 5]
        assert conflicts[1].answers["b"] == ["urgent"]
        assert labels(first)[7] == ["food", "urgent"]
        second.settle(4, [])
        assert (labels(first)[4], first.status().conflicts) == ([], 2)
    report = build_report(where)
    food, sport, urgent = report.to_dict()["sessions"][0]["tags"]
    assert (food["agreement"]["estimate"], food["alpha"]["estimate"]) == (1, 1)
    assert (sport["agreement"]["estimate"], urgent["shared"]) == (0.75, 0)
    assert "Agreement by tag" in report.to_text()


def finish(session):
    while not session.status().goal.reached:
        answer(session, 10, every=10)


def test_a_target_counts_a_row_as_right_when_all_its_tags_are(where):
    with new_session(where, target=0.9) as session:
        finish(session)
        frame, status = session.to_frame(predictions=True), session.status()
    right = np.mean([said == there for said, there in zip(frame.qbc_label, TRUTH, strict=True)])
    assert status.labelled < 150
    assert right >= status.goal.guaranteed >= 0.9
    assert "tags are exactly" in status.goal.assumes


def test_a_wrong_tag_on_every_row_is_never_guaranteed(tmp_path):
    tossed = [
        [*{*a} - {"urgent"}, *{*b} & {"urgent"}]
        for a, b in zip(TRUTH, notes(seed=1)[1], strict=True)
    ]
    with new_session(tmp_path / "s.qbc", target=0.9) as session:
        answer(session, 150, tossed, every=30)
        assert session.status().goal.guaranteed < 0.8


@pytest.mark.parametrize("goal", [{"target": 0.9}, {"find": "urgent"}])
def test_a_goal_asks_again_what_a_late_tag_leaves_open(goal, where):
    with new_session(where, FRAME[:20], classes=["food", "sport"]) as session:
        answer(session, 20)
        session.add_class("urgent")
        assert session.next() is None
        session.configure(**goal)
        assert (session.status().incomplete, session.status().goal.reached) == (20, False)
        item = session.next()
        assert (item.reason, item.unknown) == ("incomplete", ("urgent",))
        session.skip(item)
        answer(session, 20)
        assert (session.status().incomplete, session.next()) == (1, None)
        session.label(item.row, TRUTH[item.row])
        assert session.status().goal.reached
        assert labels(session) == dict(enumerate(TRUTH[:20]))


def test_find_takes_one_tag_whatever_others_a_row_has(tmp_path):
    with new_session(tmp_path / "s.qbc", find="urgent", recall=0.9) as session:
        finish(session)
        status = session.status()
    assert status.goal.found == status.classes["urgent"] >= 0.9 * sum("urgent" in t for t in TRUTH)
    assert status.labelled < 0.75 * len(TRUTH)


def test_the_report_gives_each_tags_figures(worked):
    report, rows = build_report(worked), predicted(worked)
    found = report.to_dict()["sessions"][0]
    assert found["overview"]["measure"] == "F1"
    for figures, tag in zip(found["classes"], found["tags"], strict=True):
        name, terms = tag["name"], tag["definitions"]["kohavi_wolpert"]
        said = rows.qbc_label.map(lambda tags, name=name: name in tags).to_numpy()
        there = np.array([name in TRUTH[row] for row in rows.index])
        truths = there[said].mean(), said[there].mean(), sum(name in tags for tags in TRUTH)
        for what, truth in zip(("precision", "recall", "total"), truths, strict=True):
            assert figures[what]["low"] <= truth <= figures[what]["high"]
        parts = terms["bias"]["estimate"] + terms["variance"]["estimate"]
        assert parts == pytest.approx(terms["error"]["estimate"], abs=1e-8)
    assert "Bias and variance by tag" in report.to_html()
    assert "right on about" not in report.to_text()
    with pytest.raises(QbcError, match="one class for each item"):
        build_report(worked, experiments=["members"])


def test_the_report_tells_a_learnable_tag_from_a_tossed_one(tmp_path):
    tossed = notes(seed=1)[1]
    with new_session(tmp_path / "s.qbc", FRAME[:120]) as session:
        for row in range(120):
            session.label(row, {*TRUTH[row]} - {"urgent"} | {*tossed[row]} & {"urgent"})
    found = build_report(tmp_path / "s.qbc").to_dict()["sessions"][0]
    food, _, urgent = (tag["definitions"]["general"]["bias"] for tag in found["tags"])
    assert food["high"] < 0.2 < urgent["low"]
    assert found["classes"][2]["precision"]["high"] < 0.7 < found["classes"][0]["precision"]["low"]


@pytest.mark.parametrize("answers", [0, 1, 3])
def test_a_report_on_a_few_answers_says_that_it_is_too_early(answers, tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, answers)
    assert "too early to tell the F1" in build_report(tmp_path / "s.qbc").to_text(200)


@pytest.mark.parametrize("strategy", ["logistic_disagreement", "vote_entropy"])
def test_a_simulation_of_a_table_with_a_hundred_tags(strategy):
    points = np.random.default_rng(0).normal(size=(150, 3))
    frame = pd.DataFrame(points).add_prefix("x")
    frame["tags"] = [[f"t{97 + k}" for k in np.flatnonzero(row > 0.3)] for row in points]
    options = {"classes": [f"t{n}" for n in range(100)], "multi_label": True, "strategy": strategy}
    found = simulate(frame, "tags", budget=40, batch=20, seeds=1, random_order=False, **options)
    assert found.to_json()["measure"] == "F1"
    assert min(found.curves()[0, -1], found.curves(balanced=True)[0, -1]) > 0.8


def test_bagged_trees_are_refused():
    frame = FRAME.assign(tags=TRUTH)
    with pytest.raises(QbcError, match="use the mixed committee"):
        simulate(frame, "tags", multi_label=True, committee="trees", budget=10, seeds=1)
