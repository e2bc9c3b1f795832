"""Explanations, on rows whose class is planted in one word or one column."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from qbc_labeling import Session
from qbc_labeling.encoders import loading
from qbc_labeling.own_learner import learner_session
from qbc_labeling.results.explaining import Explainer
from qbc_labeling.results.fitted import named_model
from qbc_labeling.results.words import without, words_in
from qbc_plugin import ActiveLearner, QbcError
from qbc_storage.store import Store
from qbc_tui.cli import main
from tests.encoders.tiny_onnx import write_model
from tests.images import helpers as images
from tests.session.helpers import answer, blobs, new_session

ROWS, LABELS = 120, 60
TRUTH = np.array(["a", "b"])[np.arange(ROWS) % 2]
MARKS = {"a": "refund", "b": "parcel"}
UNLABELLED = range(LABELS, LABELS + 20)
_rng = np.random.default_rng(0)
_FILLERS = ["".join(_rng.choice([*"cghjkmqstvwxz"], 5)) for _ in range(80)]
NOISE = pd.DataFrame(_rng.normal(size=(ROWS, 4)).round(2)).add_prefix("noise")
NOISE["shade"] = _rng.choice(["dark", "pale", ""], ROWS)
SIZES = (_rng.normal(size=ROWS) + 8 * (TRUTH == "b")).round(2)


def texts(fillers, marks=MARKS):
    rng = np.random.default_rng(1)
    return [
        " ".join(rng.permutation([marks[name], *rng.choice(_FILLERS, fillers, replace=False)]))
        for name in TRUTH
    ]


FRAMES = {
    "categories": NOISE.assign(size=np.where(TRUTH == "a", "small", "")),
    "long text": pd.DataFrame({"text": texts(40)}),
    "text beside noise": NOISE.assign(text=texts(6)),
    "numbers beside noise": NOISE.assign(size=SIZES, text=texts(6, {"a": "x", "b": "x"})),
}


def taught(path, frame, truth=TRUTH, labels=LABELS, **options):
    Session.create(path, frame, **{"classes": ["a", "b"], **options}).close()
    session = Session(Store(path, durable=False))
    for row in range(labels):
        session.label(row, truth[row])
    return session


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Row 120 is a copy of row 0, and row 121 of row 70. Row 3 has the wrong label."""
    frame, path = pd.DataFrame({"text": texts(6)}), tmp_path_factory.mktemp("explain") / "s.qbc"
    with taught(path, pd.concat([frame, frame.iloc[[0, 70]]])) as session:
        session.label(3, "a")
    return path


@pytest.fixture
def session(saved, tmp_path):
    with Session.open(shutil.copy(saved, tmp_path)) as session:
        yield session


@pytest.mark.parametrize("case", FRAMES)
def test_the_planted_signal_is_named_and_removing_it_matters_most(case, tmp_path):
    frame, rng = FRAMES[case], np.random.default_rng(0)
    with taught(tmp_path / "s.qbc", frame) as session:
        found = Explainer.of(session.view).explain(UNLABELLED)
        model = named_model(session.view)
    planted = [("size" if "size" in frame else MARKS[TRUTH[e.row]]) for e in found]
    assert [e.features[0].name for e in found] == planted
    assert np.mean([len(e.features) - 1 for e in found]) < 1  # of five or more that are noise

    def removed(row, name):
        cells = frame.iloc[row].to_dict()
        if name in frame:
            return cells | {name: rng.choice(frame[name])}
        return cells | {"text": cells["text"].replace(name, "")}

    def anything(row):
        return rng.choice(
            [*frame.columns.drop("text", "ignore"), *frame.iloc[row].get("text", "").split()]
        )

    def fall(name_for):
        rows = [removed(e.row, name_for(e)) for e in found for _ in range(4)]
        after = model.predict_proba(pd.DataFrame(rows)).reshape(len(found), 4, 2).mean(axis=1)
        own = after[np.arange(len(found)), [int(e.prediction == "b") for e in found]]
        return np.mean([e.confidence for e in found] - own)

    assert fall(lambda e: e.features[0].name) > max(0.1, 2.5 * fall(lambda e: anything(e.row)))


def test_it_is_of_the_exports_model_and_the_export_says_the_same(session):
    frame = session.to_frame(explain=True)
    for row in (70, 71, 121):
        found, cells = session.explain(row), frame.iloc[row]
        assert (found.prediction, found.confidence) == (cells.qbc_label, cells.qbc_confidence)
        assert found.cells() == [cells.qbc_why, cells.qbc_nearest, cells.qbc_members]
    assert frame.qbc_why[70].startswith('a: "refund"')
    assert frame.qbc_nearest[70].startswith(f"row {session.explain(70).nearest[0].row + 1} (a); ")
    assert frame.qbc_members[70].startswith(f"a ({session.explain(70).shares[0].share:.0%})")
    session.rename_class("a", "money")
    assert session.explain(70).features[0].supports == "money"


def test_a_wrong_label_is_set_against_the_held_out_votes(session):
    wrong, right = session.explain(3), session.explain(5)
    assert (wrong.label, wrong.held_out, right.label, right.held_out) == ("a", "b", "b", "b")
    assert {member.vote for member in wrong.members} == {"b"}
    assert sum(member.weight for member in wrong.members) == pytest.approx(1)
    assert "It is labelled a. Without that label, the model would predict b." in str(wrong)
    assert session.explain(70).held_out is None


def test_the_top_share_is_the_prediction_even_where_most_members_chose_otherwise(tmp_path):
    with Session.create(tmp_path / "noise.qbc", NOISE, classes="a,b") as session:
        for row in range(30):
            session.label(row, TRUTH[row])
        found = Explainer.of(session.view).explain(range(ROWS))
    assert [e.shares[0].name for e in found] == [e.held_out or e.prediction for e in found]
    backing = [sum(m.weight for m in e.members if m.vote == e.shares[0].name) for e in found]
    assert min(backing) < 0.5
    assert all(e.cells()[0] for e in found)  # no reason is blank, even where nothing counts


def test_a_copy_is_explained_as_its_original_and_is_not_its_own_neighbour(session):
    copy, original = session.explain(120), session.explain(np.int64(0))
    assert (copy.row, copy.label) == (120, "a")
    assert (copy.features, copy.nearest) == (original.features, original.nearest)
    assert len(copy.nearest) == 3
    assert not {0, 120} & {near.row for near in copy.nearest}


def test_the_nearest_rows_of_a_table_are_the_nearest(tmp_path):
    with taught(tmp_path / "s.qbc", pd.DataFrame({"x": np.arange(ROWS) * 0.7 % 9.1001})) as session:
        x = session.to_frame()["x"].to_numpy()
        nearest = session.explain(100).nearest
    assert {near.row for near in nearest} == {*np.argsort(abs(x[:LABELS] - x[100]))[:3]}
    assert [near.label for near in nearest] == [TRUTH[near.row] for near in nearest]


@pytest.mark.parametrize(
    ("row", "said"),
    [(122, "no row 122"), (-1, "no row -1"), ("3", "whole number"), (1.5, "whole number")],
)
def test_a_row_that_is_not_there_is_refused(session, row, said):
    with pytest.raises(QbcError, match=said):
        session.explain(row)


def test_without_a_model_it_says_what_is_missing(tmp_path):
    with taught(tmp_path / "s.qbc", NOISE, labels=1) as session:
        with pytest.raises(QbcError, match="at least two classes"):
            session.explain(0)
        with pytest.raises(QbcError, match="at least two classes"):
            session.export(tmp_path / "out.csv", explain=True)


def test_a_random_draw_is_explained_only_after_its_answer(session):
    session.audit(1)
    item = session.next()
    before = session.explain(item)
    assert (before.prediction, before.features, before.nearest, before.members) == (
        None,
        (),
        (),
        (),
    )
    assert "blind" in str(before)
    session.label(item, "a")
    assert session.explain(item).features


def test_a_label_that_awaits_a_second_opinion_is_not_given_away(tmp_path):
    with new_session(tmp_path / "s.qbc", rows=8, annotator="ann", ignore="y") as first:
        for row in (0, 7):
            first.label(row, blobs(8)[1][row])
        first.configure(overlap=1)
        (item,) = answer(first, 1)
        other = next(row for row in range(1, 7) if row != item.row)
        assert item.row in [near.row for near in first.explain(other).nearest]
        with Session.open(tmp_path / "s.qbc", "bob") as second:
            assert {near.row for near in second.explain(other).nearest} == {0, 7}
            assert second.explain(item.row).label is None


def test_under_a_guarantee_it_is_of_the_checked_model(tmp_path):
    with new_session(tmp_path / "s.qbc", rows=150, target=0.8) as session:
        while not session.status().goal.reached:
            answer(session, 15)
            session.retrain()
        frame = session.to_frame(explain=True)
        rows = np.flatnonzero(frame.qbc_source == "model")
        _, earlier = session.view.fit_on(session.view.checked_predictions().learned_from)
        assert len(earlier.given.items) < session.status().labelled
        assert earlier.predict(rows)[1] == pytest.approx(frame.qbc_confidence[rows], abs=1e-4)
        found = session.explain(rows[0])
        for row in earlier.given.items[:4].tolist():
            session.label(row, "ab"[session.browse.item(row).label == "a"])
        assert "rebuilt" in str(session.explain(rows[0]))
    assert "rebuilt" not in str(found)
    assert found.confidence == pytest.approx(frame.qbc_confidence[rows[0]], abs=1e-4)
    assert f"made from {len(earlier.given.items)} labels" in str(found)


def test_each_tag_has_its_own_words(tmp_path):
    tags = [["a"] * (n % 2) + ["b"] * (n % 3 == 0) for n in range(ROWS)]
    fillers = texts(4, {"a": "", "b": ""})
    frame = pd.DataFrame(
        {"text": [" ".join([*map(MARKS.get, t), f]) for t, f in zip(tags, fillers, strict=True)]}
    )
    with taught(tmp_path / "s.qbc", frame, tags, multi_label=True) as session:
        both, neither, labelled = map(session.explain, (63, 62, 3))
    assert {tag: found[0].name for tag, found in both.features_by_class().items()} == MARKS
    assert both.prediction == both.members[0].vote == labelled.held_out == ["a", "b"]
    assert (neither.prediction, neither.features) == ([], ())
    assert "any tag" in str(neither)


@pytest.mark.parametrize("labels", [0, 30])
def test_a_good_voter_is_named_before_a_random_one(tmp_path, labels):
    frame = pd.DataFrame(
        {"size": SIZES, "good": TRUTH, "coin": np.roll(np.repeat(TRUTH, 2), 1)[:ROWS]}
    )
    with taught(tmp_path / "s.qbc", frame, labels=labels, vote_column=["good", "coin"]) as session:
        found = Explainer.of(session.view).explain(UNLABELLED)
    votes = [[str(f) for f in e.features if f.kind == "vote"] for e in found]
    assert [each[0] for each in votes] == ["the vote of “good”"] * len(UNLABELLED)
    assert bool(found[0].nearest) == bool(labels)


def test_words_are_taken_out_of_the_embedding_too(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    frame = pd.DataFrame({"text": texts(10, {"a": "c", "b": "b"})})
    with taught(tmp_path / "s.qbc", frame, embed_model=str(write_model(tmp_path / "m"))) as session:
        found = session.explain(70)
    assert (found.features[0].name, found.notes) == ("c", ())

    def fail(_):
        raise QbcError("It is gone.")

    monkeypatch.setattr(loading, "load", fail)
    with Session.open(tmp_path / "s.qbc") as session:
        lacking = session.explain(70)
    assert "cannot be loaded" in lacking.notes[0]
    assert sum(f.weight for f in lacking.features if f.name == "c") < 0.8 * found.features[0].weight


def test_an_image_has_its_nearest_rows_and_no_features(tmp_path, monkeypatch):
    images.install_tiny_model(monkeypatch, tmp_path / "tiny")
    truth = images.make_photos(tmp_path / "photos", 18, nested=False)
    options = {"labels": 12, "classes": [*images.COLOURS]}
    with taught(tmp_path / "s.qbc", tmp_path / "photos", [*truth.values()], **options) as session:
        found = session.explain(15)
    assert [near.label for near in found.nearest] == [found.prediction] * 3 == ["red"] * 3
    assert (found.features, len(found.notes)) == ((), 1)
    assert "part of an image" in found.notes[0]


def test_a_users_own_learner_votes_itself(tmp_path):
    X, truth = blobs()
    learner = ActiveLearner(RandomForestClassifier(7, random_state=0))
    with learner_session(learner, X, classes=["a", "b"], session=tmp_path / "s.qbc") as session:
        for row in range(0, 60, 5):
            session.label(row, truth[row])
        found, labelled = session.explain(58), session.explain(0)
    trees = learner.estimator.estimators_
    assert [m.vote for m in found.members] == [
        "ab"[int(t.predict(X.values[[58]])[0])] for t in trees
    ]
    assert (found.features, found.nearest[0].label, labelled.held_out) == ((), "b", "a")
    assert "your own learner" in str(found)


def test_an_explained_export_comes_back(session, tmp_path):
    out = tmp_path / "out.csv"
    assert main(["export", str(session.view.location), "-o", str(out), "--explain"]) == 0
    with Session.create(tmp_path / "again.qbc", out) as again:
        assert again.status().classes == session.status().classes
        assert [c.name for c in again.settings.columns if c.shown] == ["text"]
        assert "qbc_why" not in again.to_frame()  # it would explain another model
    before = session.status()
    session.add(out)
    assert session.status() == before
    assert main(["predict", str(session.view.location), str(out), "-o", f"{out}.csv"]) == 0
    assert "qbc_why" not in pd.read_csv(f"{out}.csv")


def test_only_rows_that_get_a_class_are_explained(session):
    frame = session.to_frame(explain=True, min_confidence=1)
    assert frame.qbc_members.notna().tolist() == frame.qbc_label.notna().tolist()
    assert 0 < frame.qbc_label.count() < len(frame)


def test_words_are_found_in_any_script_and_removed_wherever_they_stand():
    text = "Don't pay £5, DON'T! नमस्ते 退款了"
    found = words_in(text)
    assert [*found] == ["don't", "pay", "£", "5", "!", "नमस्ते", "退款", "款了"]
    assert without(text, found["don't"]).split() == ["pay", "£5,", "!", "नमस्ते", "退款了"]
    assert without("好好好", words_in("好好好")["好好"]).strip() == ""
