import json

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session, load_model
from qbc_plugin.errors import QbcError
from qbc_reporting import build_report
from qbc_tui.cli import main
from tests.votes.helpers import CLASSES, answer, right, voted, voted_session

FRAME, TRUTH = voted()


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    with voted_session(tmp_path_factory.mktemp("votes") / "s.qbc", FRAME) as session:
        answer(session, TRUTH, 50)
        yield session


def test_it_predicts_with_no_label_and_never_exports_a_vote_as_one(where):
    with voted_session(where, FRAME) as session:
        assert session.classes == CLASSES
        assert session.to_frame()["qbc_label"].isna().all()
        assert set(session.to_frame(predictions=True)["qbc_source"]) == {"model"}
        assert right(session, TRUTH) >= np.mean(FRAME["old"] == TRUTH) - 0.01
        assert "old" not in session.next().values
        session.retrain()
        assert [voter[:6] for voter in session.status().voters] == [("old", 400, 0, 0, None, None)]
        assert "not known yet" in build_report(session).to_text(200)


def test_it_overrules_wrong_votes_and_says_how_many_there_are(checked):
    (voter,), wrong = checked.status().voters, FRAME["old"] != TRUTH
    assert right(checked, TRUTH) > 0.97
    assert voter.accuracy.low < 1 - wrong.mean() < voter.accuracy.high
    assert voter.wrong + voter.checked - voter.agreed == pytest.approx(wrong.sum(), rel=0.25)
    assert wrong[[item.row for item in checked.browse.overruled("old", 20)]].mean() > 0.9


def test_a_faultless_voter_is_said_to_be_so(tmp_path):
    frame, truth = voted(wrong=0, spread=2.5)
    with voted_session(tmp_path / "s.qbc", frame) as session:
        answer(session, truth, 50)
        assert session.status().voters[0].accuracy.estimate > 0.93
        assert right(session, truth) > 0.99


@pytest.mark.parametrize("wrong", [2 / 3, 1])
def test_a_useless_or_contrary_voter_does_no_harm(tmp_path, wrong):
    frame, truth = voted(wrong=wrong)
    with voted_session(tmp_path / "s.qbc", frame) as session:
        answer(session, truth, 30)
        assert right(session, truth) > 0.96
        assert session.status().voters[0].accuracy.estimate < 0.5


def test_a_voter_is_weighed_class_by_class(tmp_path):
    frame, truth = voted(wrong=0, spread=50)
    frame["old"] = frame["old"].replace({"bee": "cat", "cat": "bee"})
    with voted_session(tmp_path / "s.qbc", frame) as session:
        answer(session, truth, 50)
        assert right(session, truth) > 0.95


def test_its_own_confidence_says_where_to_doubt_it(tmp_path):
    frame, truth = voted(wrong=0.3, spread=50)
    frame["p"] = np.where(frame["old"] == truth, 90, 55) + np.arange(400) % 7
    with voted_session(tmp_path / "s.qbc", frame, vote_confidence={"old": "p"}) as session:
        answer(session, truth, 40)
        doubt = session.to_frame(votes=True).groupby(frame["old"] == truth)["qbc_doubt"].mean()
        assert doubt[False] > doubt[True] + 0.3
        assert "p" not in session.next().values


def test_the_export_has_the_vote_the_opinion_and_the_doubt(checked):
    table = checked.to_frame(predictions=True, votes=True)
    wrong, answered = FRAME["old"] != TRUTH, table["qbc_source"] == "human"
    assert table["qbc_vote"].tolist() == FRAME["old"].tolist()
    assert table["qbc_voters"][0] == f"old → {FRAME['old'][0]}"
    assert (table["qbc_opinion"] == table["qbc_label"])[~answered].all()
    assert (table["qbc_doubt"] == wrong)[answered].all()
    assert np.mean((table["qbc_doubt"] > 0.5) == wrong) > 0.95


def test_votes_cannot_be_exported_where_there_are_none(tmp_path):
    plain = Session.create(tmp_path / "s.qbc", FRAME[["x", "y"]], classes=CLASSES)
    with plain, pytest.raises(QbcError, match="--vote-column"):
        plain.to_frame(votes=True)


def test_a_saved_model_agrees_with_the_export_and_says_when_votes_are_absent(checked, tmp_path):
    checked.export_model(tmp_path / "m.skops")
    model, table = load_model(tmp_path / "m.skops"), checked.to_frame(predictions=True)
    rest = table["qbc_source"] == "model"
    sure = model.predict_proba(FRAME).max(axis=1)
    assert sure[rest] == pytest.approx(table["qbc_confidence"][rest].to_numpy(), abs=1e-3)
    new, truth = voted(seed=1)
    assert np.mean(checked.predict(new) == model.predict(new)) == 1
    for predict in (model.predict, checked.predict):
        with pytest.warns(UserWarning, match="no votes from 'old'"):
            assert np.mean(predict(new.drop(columns="old")) == truth) > 0.95
        with pytest.warns(UserWarning, match="'old' that names a class in just 0%"):
            predict(new.assign(old="Answer: " + new["old"]))


def test_the_status_the_list_and_the_report_agree(checked, capsys):
    where, (voter,) = str(checked.view.location), checked.status().voters
    assert main(["status", where, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["voters"] == [voter.to_json()]
    assert main(["voters", where]) == 0
    assert f"{voter.agreed} of 50" in capsys.readouterr().out
    report = build_report(checked)
    assert report.to_dict()["sessions"][0]["voters"] == [voter.to_json()]
    text = " ".join(report.to_text().split())
    assert voter._replace(changed=None).sentence in text
    assert f"The result changes about {voter.changed} votes of “old”." in text


def test_spellings_are_matched_and_strays_reported(tmp_path):
    said = ["Not Spam.", "**spam**", '"not_spam"', " SPAM ", "", None, "N/A", "maybe spam", "junk"]
    frame = pd.DataFrame({"x": np.arange(9) / 7, "old": said})
    with pytest.warns(UserWarning, match=r"2 votes: 'maybe spam' \(1\), 'junk' \(1\)"):
        session = voted_session(tmp_path / "s.qbc", frame, classes=["spam", "not spam"])
    with session:
        votes = [session.voting.on(row).get("old") for row in range(9)]
        assert votes == ["not spam", "spam"] * 2 + [None] * 5
        session.add_class("junk")
        session.merge_class("junk", "spam")
        session.rename_class("spam", "bad")
        assert [session.voting.on(row)["old"] for row in (1, 8)] == ["bad", "bad"]
        session.remove_class("bad")
        assert session.voting.on(1) == {}
        session.retrain()


def test_classes_come_from_the_votes_but_not_from_a_stray_reply(tmp_path):
    frame = FRAME.copy()
    frame.loc[:2, "old"] = ["Ant.", "I cannot say", "n/a"]
    with pytest.warns(UserWarning, match="I cannot say"):
        session = voted_session(tmp_path / "s.qbc", frame)
    with session:
        assert session.classes == CLASSES


def test_imported_labels_become_votes_and_answers_stay(where):
    with Session.create(where, FRAME, label_column="old") as session:
        session.label(7, TRUTH[7])
        session.configure(vote_column="old")
        assert session.status().labelled == 1
        assert session.voting.on(3) == {"old": FRAME["old"][3]}
        session.remove_voter("old")
        assert session.voting.tallies() == []


def test_a_guarantee_says_that_it_trusts_imported_labels(tmp_path):
    with Session.create(tmp_path / "s.qbc", FRAME, label_column="old", target=0.95) as session:
        text = " ".join(build_report(session).to_text().split())
        assert ("400 imported labels on trust" in text, "At least" in text) == (True, False)
        session.configure(vote_column="old")
        assert "trust" not in session.status().goal.assumes
        assert not session.status().goal.reached
        assert "never checked" in session.add(FRAME, label_column="old").warnings[0]


def test_a_target_mends_old_labels_for_a_part_of_the_file(tmp_path):
    with voted_session(tmp_path / "s.qbc", FRAME, target=0.95) as session:
        while not session.status().goal.reached:
            answer(session, TRUTH, 10)
        assert right(session, TRUTH) >= session.status().goal.guaranteed >= 0.95
        assert session.status().labelled < 150


def test_votes_lead_a_search_for_a_class(tmp_path):
    frame, truth = voted(wrong=0, spread=50)
    with voted_session(tmp_path / "s.qbc", frame, find="cat") as session:
        answer(session, truth, 20, batch=2)
        assert session.status().classes["cat"] >= 18


@pytest.mark.parametrize("votes", [[""] * 30, ["ant"] * 30, ["ant", "bee"] + [""] * 28])
def test_blank_one_sided_or_very_few_votes_break_nothing(tmp_path, votes):
    with voted_session(
        tmp_path / "s.qbc", FRAME[:30].assign(old=votes), classes=CLASSES
    ) as session:
        answer(session, TRUTH, 12, batch=3)
        assert right(session, TRUTH[:30]) > 0.8
        answer(session, TRUTH, 18)
        assert "30 of 30" in build_report(session).to_text()


def test_a_few_saved_votes_are_found_in_a_pool_that_is_only_sampled(tmp_path, monkeypatch):
    for name in ("vote_features.FIT_ROWS", "vote_features.CACHED_ROWS", "pool._KEPT_VOTES"):
        monkeypatch.setattr(f"qbc_labeling.learners.{name}", 40)
    with Session.create(tmp_path / "s.qbc", FRAME[["x", "y", "z"]], classes=CLASSES) as session:
        session.voting.save("tiny", "model", dict(enumerate(TRUTH[:30])) | {30: None})
        assert right(session, TRUTH) > 0.9
        assert [tally.hits for tally in session.voting.tallies()] == [30]
        with pytest.warns(UserWarning, match="no votes from 'tiny'"):
            session.predict(FRAME)
