import re
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from qbc_labeling import Session, simulate
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_labeling.ledger.round_votes import load_votes
from qbc_labeling.own_learner import learner_session
from qbc_labeling.results.class_counts import class_counts
from qbc_plugin import ActiveLearner, QbcError, ambiguity_decomposition
from qbc_reporting import bias_variance, build_report
from qbc_reporting.analysis.refits import training_sets
from qbc_reporting.by_round import bias_variance_by_round
from tests.reporting.helpers import CLASSES, clouds, estimates, findings, work


def imported(path, rows, labelled, **options):
    frame, truth = clouds(rows)
    frame["label"] = np.where(np.arange(rows) < labelled, truth, "")
    return Session.create(path, frame, label_column="label", **options)


def test_accuracy_and_advice_are_those_of_status(worked, found):
    with Session.open(worked, read_only=True) as session:
        status, rounds = session.status(), bias_variance_by_round(session.view)
    assert found["overview"]["accuracy"] == pytest.approx(status.accuracy._asdict())
    assert found["diagnosis"]["more_labels_help"] is (status.advice.state == "go_on")
    assert f"about {status.accuracy.estimate:.0%} of its predictions" in found["summary"][0]
    assert found["learning_curve"][-1] == {"labels": 150, "accuracy": found["latest"]["accuracy"]}
    general = found["latest"]["decompositions"]["definitions"]["general"]
    assert rounds[-1].definitions["general"].bias._asdict() == pytest.approx(general["bias"])
    assert [r.labels for r in rounds] == [r["labels"] for r in found["by_round"]]


def test_figures_are_about_the_unlabelled_rows_and_not_the_hard_ones(worked, found):
    with Session.open(worked, read_only=True) as session:
        fit = session.view.current_round().fit
        truth = np.searchsorted(CLASSES, clouds(900)[1])
        X = fit.features.of(fit.given.pool)
        true = bias_variance(fit.committee, truth[fit.given.pool], X=X).loc["general"]
    said = found["latest"]["decompositions"]
    assert said["measured_on"] == "unlabelled"
    for term in ("bias", "variance"):
        miss = abs(said["definitions"]["general"][term]["estimate"] - true[term])
        assert miss < min(0.04, abs(said["uncorrected"][term] - true[term]))
    for figures, total in zip(found["classes"], np.bincount(truth), strict=True):
        assert figures["total"]["low"] <= total <= figures["total"]["high"]


def test_the_totals_are_those_that_an_export_is_given(worked, found):
    with Session.open(worked, read_only=True) as session:
        counts = class_counts(session.view)
    for figures, count in zip(found["classes"], counts, strict=True):
        assert figures["total"] == pytest.approx(count.total._asdict())


def test_the_parts_add_up_and_lie_within_their_intervals(found):
    for each in found["by_round"]:
        for name, terms in each["definitions"].items():
            parts = terms["bias"]["estimate"] + terms["variance"]["estimate"]
            assert name == "general" or parts == pytest.approx(terms["error"]["estimate"])
    latest = found["latest"]
    parts = {name: figure["estimate"] for name, figure in latest["ambiguity"].items()}
    assert parts["error"] == pytest.approx(parts["mean_error"] - parts["ambiguity"])
    assert parts["ambiguity"] == pytest.approx(parts["good_diversity"] - parts["bad_diversity"])
    assert sum(c["total"]["estimate"] for c in found["classes"]) == pytest.approx(900)
    hits = sum(c["rows"] for c in latest["confusion"] if c["label"] == c["predicted"])
    assert hits / 750 == pytest.approx(latest["accuracy"]["estimate"])
    assert all(e["low"] <= e["estimate"] <= e["high"] for e in estimates(found))
    accuracies = [level["accuracy"]["estimate"] for level in latest["thresholds"]]
    assert len(accuracies) > 2
    assert accuracies == sorted(accuracies)
    assert sum(m["weight"] > 0 for m in latest["pruning"]["members"]) == latest["pruning"]["kept"]


def test_a_large_pool_is_refitted_on_the_rows_needed_to_the_same_effect(worked, found, monkeypatch):
    monkeypatch.setattr("qbc_reporting.analysis.refits._SMALL_POOL", 0)
    monkeypatch.setattr("qbc_reporting.analysis.refits._ROWS", 400)
    narrowed, whole = (f["latest"]["resampling"] for f in (findings(worked)[0], found))
    assert (narrowed["rows"], whole["rows"]) == (400, 500)
    assert whole["variance"]["low"] < narrowed["variance"]["estimate"] < whole["variance"]["high"]


@pytest.mark.parametrize("parts", [2, 4])
def test_refits_differ_as_two_whole_sets_of_labels_would(parts):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=600), np.arange(600) % 3
    pairs = [training_sets(labels, 2, parts, rng) for _ in range(300)]
    assert {len(each) for pair in pairs for each in pair} == {600 // parts}
    gaps = [values[one].mean() - values[other].mean() for one, other in pairs]
    assert np.var(gaps) == pytest.approx(2 / 600, rel=0.25)


def test_pace_counts_answers_skips_and_undos(tmp_path):
    frame, truth = clouds(40)
    with Session.create(tmp_path / "s.qbc", frame, classes=CLASSES) as session:
        work(session, truth, 6)
        session.undo()
        session.skip(session.next(), seconds=9000)
        (found, text), page = findings(session), build_report(session).to_html()
    assert "5 of 40 rows have a label, given in 5 minutes." in text
    assert found["pace"]["all"] == {"labels": 5, "skips": 1, "median_seconds": 2}
    assert "5 answers, 1 skip and 1 undone in 5 minutes: 1.0 labels a minute." in page


@pytest.mark.parametrize(("labels", "one_class"), [(0, False), (1, False), (5, False), (15, True)])
def test_too_few_labels_say_what_cannot_be_told(tmp_path, labels, one_class):
    frame, truth = clouds(60)
    with Session.create(tmp_path / "s.qbc", frame, classes=CLASSES) as session:
        work(session, ["ant"] * 60 if one_class else truth, labels)
        found, text = findings(session, experiments=["members"])
    assert found["latest"] is found["overview"]["accuracy"] is found["diagnosis"]["limit"] is None
    assert found["diagnosis"]["action"] == "label"
    assert "too early" in found["summary"][0]
    assert "The experiments: they need 30 labels" in text
    assert "%" not in text


def test_imported_labels_say_nothing_of_the_other_rows(tmp_path):
    with imported(tmp_path / "s.qbc", 200, 60) as session:
        found, text = findings(session)
        assert session.status().rounds == 0
    assert found["overview"]["retrained"]
    assert found["overview"]["accuracy"] is None
    assert found["latest"]["measured_on"] == "labelled"
    assert [*found["diagnosis"].values()] == [None, None, "audit", None, None, False]
    assert "can't tell until more rows drawn at random have a label" in text
    assert {c["total"] for c in found["classes"]} == {None}
    assert "Measured on the labelled rows only" in text
    assert "The totals for the whole file are not known yet" in text


def test_a_labelled_file_gets_the_plain_figures_of_its_held_out_votes(tmp_path):
    with imported(tmp_path / "s.qbc", 90, 90) as session:
        session.retrain()
        found, text = findings(session)
        with session.store.read() as tx:
            votes, members = load_votes(tx), tx.rounds.latest().committee["members"]
        names = session.classes
    latest, weights = found["latest"], [member["weight"] for member in members]
    table = bias_variance(votes.votes, votes.labels, member_weights=weights, ties="share")
    for name, terms in latest["decompositions"]["definitions"].items():
        assert terms["variance"]["estimate"] == pytest.approx(table.variance[name], abs=1e-9)
    one_hot = np.eye(3)[votes.votes]
    parts = ambiguity_decomposition(one_hot, votes.labels, "zero_one", weights=weights)
    for name, figure in latest["ambiguity"].items():
        assert figure["estimate"] == pytest.approx(getattr(parts, name), abs=1e-9)
    matrix = confusion_matrix(votes.labels, votes.predicted)
    assert {(c["label"], c["predicted"]): c["rows"] for c in latest["confusion"]} == {
        (names[i], names[j]): matrix[i, j] for i, j in np.argwhere(matrix)
    }
    assert {c["name"]: c["total"]["high"] for c in found["classes"]} == Counter(clouds(90)[1])
    assert "Every row is labelled" in text


def test_a_planted_slip_heads_the_doubtful_labels_and_copies_count(tmp_path):
    frame, truth = clouds(60, apart=9)
    frame["label"] = truth
    frame.loc[7, "label"] = next(name for name in CLASSES if name != truth[7])
    frame = pd.concat([frame, frame.iloc[[0, 0]].assign(label="")], ignore_index=True)
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        found, _ = findings(session)
    worst = found["latest"]["doubts"]["worst"][0]
    assert (worst["row"], worst["label"], worst["predicted"]) == (7, frame.label[7], truth[7])
    assert found["overview"]["unlabelled"] == 0
    assert sum(c["total"]["estimate"] for c in found["classes"]) == 62


@pytest.mark.parametrize(
    ("apart", "slips", "action"),
    [(9, 20, "fix_labels"), (2, 0, "export"), (9, 0, "export")],
)
def test_slips_are_told_from_overlapping_classes(tmp_path, apart, slips, action):
    frame, truth = clouds(200, apart)
    truth[:slips] = [CLASSES[CLASSES.index(truth[row]) - 1 - row % 2] for row in range(slips)]
    with Session.create(
        tmp_path / "s.qbc", frame.assign(label=truth), label_column="label"
    ) as session:
        found, text = findings(session)
    assert found["diagnosis"]["action"] == action
    assert ("Wrong labels are probably the main cause" in text) == bool(slips)


def test_class_counts_of_20_20_and_1(tmp_path):
    frame, _ = clouds(80)
    frame["label"] = ["ant"] * 20 + ["bee"] * 20 + ["cat"] + [""] * 39
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        found, text = findings(session)
    assert found["classes"][2]["recall"]["estimate"] == 0
    doubts = found["latest"]["doubts"]["worst"]
    assert "cat" not in {doubt["label"] for doubt in doubts}
    assert "finds “cat”: one example is too few" in text
    assert [d["confidence"] for d in doubts] == sorted(
        (d["confidence"] for d in doubts), reverse=True
    )
    assert doubts[0]["text"].startswith(f"w={frame.w[doubts[0]['row']]} · x=")
    assert found["latest"]["resampling"]["variance"]["estimate"] > 0.1  # the labels are random


def test_early_rounds_follow_renamed_merged_added_and_removed_classes(worked, found, tmp_path):
    with Session.open(shutil.copy(worked, tmp_path)) as session:
        session.rename_class("ant", "emmet")
        session.merge_class("cat", "bee")
        session.add_class("dog")
        session.undo()
        report = build_report(session)
        (merged,), page = report.to_dict()["sessions"], report.to_html()
        session.undo()
        session.remove_class("cat")
        removed, _ = findings(session)
    assert merged["overview"]["retrained"]
    assert (found["overview"]["regrouped_at"], merged["overview"]["regrouped_at"]) == (None, 150)
    assert page.count("Classes were added, merged or removed at about 150 labels") == 2
    for report in (merged, removed):
        assert [c["name"] for c in report["classes"]] == ["emmet", "bee"]
        assert sum(c["total"]["estimate"] for c in report["classes"]) == pytest.approx(900)
    before, after = (f["by_round"][-2]["uncorrected"]["error"] for f in (found, merged))
    assert after < before


def test_a_round_is_used_while_recent_and_replaced_when_old(worked, tmp_path):
    with Session.open(shutil.copy(worked, tmp_path)) as session:
        work(session, clouds(900)[1], 3)
        recent, text = findings(session)
        work(session, clouds(900)[1], 30)
        old, _ = findings(session)
        session.retrain()
        accuracy = session.accuracy()
    assert "These figures leave out the last 3 labels" in text
    assert (recent["overview"]["retrained"], old["overview"]["retrained"]) == (False, True)
    assert old["overview"]["accuracy"] == pytest.approx(accuracy._asdict(), abs=0.02)


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(5, random_state=0)])
def test_a_users_own_learner(tmp_path, model):
    frame, truth = clouds(150)
    path = tmp_path / "s.qbc"
    with learner_session(ActiveLearner(model), frame, classes=CLASSES, session=path) as session:
        work(session, truth, 60)
        session.retrain()
        work(session, truth, 20)
    found, text = findings(path)
    assert found["overview"]["learner"] == type(model).__name__
    assert not found["overview"]["retrained"]
    assert found["latest"]["resampling"] is None
    assert "the learner is not saved in the session" in text
    variance = found["latest"]["decompositions"]["definitions"]["general"]["variance"]
    assert (variance["estimate"] > 0.001) == isinstance(model, RandomForestClassifier)


def test_a_simulated_session_of_bagged_trees_has_the_files_row_numbers(tmp_path):
    frame, truth = clouds(240, apart=2)
    options = {"budget": 60, "batch": 30, "seeds": 1, "random_order": False, "committee": "trees"}
    frame.assign(label=truth).to_csv(tmp_path / "rows.csv", index=False)
    simulate(tmp_path / "rows.csv", "label", session=tmp_path / "s.qbc", **options)
    found, text = findings(tmp_path / "s.qbc")
    assert "kept 5 of 25 members" in text
    assert "from a sample of rows.csv" in text
    doubts = found["latest"]["doubts"]["worst"]
    assert any(doubt["row"] != doubt["session_row"] for doubt in doubts)
    for doubt in doubts:
        column, cell = doubt["text"].split(" · ")[0].split("=")
        assert (truth[doubt["row"]], frame[column][doubt["row"]]) == (doubt["label"], float(cell))
    assert f" {doubts[0]['row'] + 1} {doubts[0]['label']} {doubts[0]['predicted']} " in text
    assert found["latest"]["resampling"]["refits"] == 8


def test_the_experiments_show_variance_falling_with_features(tmp_path):
    with imported(tmp_path / "s.qbc", 60, 60) as session:
        found, text = findings(session, experiments=["features", "members"])
    by_features, by_members = found["experiments"].values()
    assert [trial["features"] for trial in by_features] == [1, 2, 3, 4]
    variances = [trial["definitions"]["general"]["variance"]["estimate"] for trial in by_features]
    assert variances == sorted(variances, reverse=True)
    assert [trial["members"] for trial in by_members] == [*range(10, 101, 10)]
    assert by_members[-1] == by_features[1]
    assert re.search(r"From 1 to 4 features per member, bias .*, and variance falls from", text)
    assert re.search(r"From 10 to 100 members, bias shows no clear change", text)
    assert f" 4 {by_features[-1]['definitions']['general']['bias']['estimate']:.1%} (" in text


def test_a_mean_that_rounding_took_off_zero_still_has_an_interval():
    found = plain_mean(np.array([-1e-17, 0, 0] * 4))
    assert found.estimate == 0 < found.high < 0.3


def test_bad_arguments_are_refused(worked):
    with pytest.raises(QbcError, match="no experiment 'trees'"):
        build_report(worked, experiments="trees")
    with pytest.raises(QbcError, match="at least one"):
        build_report()
    with pytest.raises(QbcError, match="at least one"):
        build_report([])
    for wrong in (None, [[worked]], b"s.qbc", pd.DataFrame({"a": [1]})):
        with pytest.raises(QbcError, match="a path, a URL or a Session"):
            build_report(wrong)


def test_sessions_may_come_in_a_list(tmp_path):
    paths = [tmp_path / "a.qbc", tmp_path / "b.qbc"]
    for path in paths:
        Session.create(path, clouds(20)[0]).close()
    assert build_report(paths).to_dict() == build_report(*paths).to_dict()
