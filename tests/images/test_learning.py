"""All that a session does, on images."""

import json
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session, load_model, simulate
from qbc_labeling.loop import snapshots
from qbc_labeling.loop.worker import Worker
from qbc_plugin import QbcError
from qbc_reporting import build_report
from tests.images.helpers import COLOURS, answer, make_photos, paint, uninstall_torch


@pytest.fixture
def taught(session, truth):
    session.retrain()
    answer(session, truth, 12)
    session.retrain()
    return session


def test_it_learns_and_encodes_each_image_once(taught, truth, model):
    frame = taught.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == frame["folder"].tolist()
    assert model.seen == len(truth)


def test_the_first_items_cover_the_classes(session, truth):
    session.retrain()
    answer(session, truth, 3)
    assert session.status().classes == dict.fromkeys(COLOURS, 1)


def test_stored_vectors_serve_without_the_extra(taught, monkeypatch):
    uninstall_torch(monkeypatch)
    with Session.open("photos.qbc") as session:
        frame = session.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == frame["folder"].tolist()


def test_with_neither_vectors_nor_the_extra_nothing_is_guessed(session, truth, monkeypatch):
    answer(session, truth, 12)
    uninstall_torch(monkeypatch)
    with pytest.raises(QbcError, match="`torch` extra"):
        session.to_frame(predictions=True)


def test_another_folder_is_predicted_by_its_own_files(taught, tmp_path, qbc):
    paint(tmp_path / "new/red/000.png", "blue", 0)  # the session has a red one of this name
    paint(tmp_path / "new/z.jpg", "green", 0)
    (tmp_path / "new/torn.png").write_bytes(b"nothing")
    code, said = qbc("predict", "photos.qbc", "new", "-o", "out.csv")
    assert (code, "Left 1 unreadable image blank" in said) == (0, True)
    written = pd.read_csv("out.csv", keep_default_na=False).set_index("file")["qbc_label"]
    assert written.to_dict() == {"red/000.png": "blue", "torn.png": "", "z.jpg": "green"}
    assert taught.predict(pd.DataFrame({"file": ["new/z.jpg"]})).tolist() == ["green"]


def test_a_saved_model_reads_paths_from_the_working_folder_first(taught, tmp_path):
    taught.export_model("m.skops")
    model = load_model("m.skops")
    assert model.predict(["red/000.png", "photos/blue/002.png"]).tolist() == ["red", "blue"]
    paint(tmp_path / "red/000.png", "green", 0)
    assert model.predict([Path("red/000.png")]).tolist() == ["green"]
    with pytest.raises(QbcError, match=r"none\.png is missing"):
        model.predict(["none.png"])


def test_a_command_keeps_the_vectors_that_it_makes(session, truth, qbc, model):
    answer(session, truth, 12)
    for name in ("a.csv", "b.csv"):
        assert qbc("export", "photos.qbc", "-o", name, "--predictions")[0] == 0
    assert model.seen == len(truth)


def test_images_and_other_columns_are_learned_together(photos):
    truth = make_photos(photos, 120, nested=False)
    sizes = np.random.default_rng(0).choice(["big", "small"], len(truth))
    labels = [f"{size} {colour}" for size, colour in zip(sizes, truth.values(), strict=True)]
    table = pd.DataFrame({"photo": [*truth], "size": sizes, "label": labels[:60] + [None] * 60})
    with Session.create("s.qbc", table, label_column="label", image_folder=photos) as session:
        assert np.mean(session.to_frame(predictions=True)["qbc_label"] == labels) > 0.97


def test_finding_a_class_asks_its_images_first(photos, truth):
    with Session.create("s.qbc", photos, classes="red,other", find="red") as session:
        session.label(44, "red")
        session.label(0, "other")
        session.retrain()
        queue = session.view.ranking().items
    assert sorted(queue[:14]) == list(range(30, 44))


def test_a_guarantee_is_reached_before_the_end(photos):
    truth = make_photos(photos, 150)
    with Session.create("s.qbc", photos, classes=list(COLOURS), target=0.8) as session:
        while not session.status().goal.reached:
            answer(session, truth, 10)
            session.retrain()
        assert session.status().labelled < 100


def test_topics_are_the_images_that_look_alike(session, truth):
    files = sorted(truth)
    groups = [{truth[files[row]] for row in topic.rows} for topic in session.browse.topics(3)]
    assert sorted(groups, key=min) == [{colour} for colour in sorted(COLOURS)]


def test_subfolders_can_vote(photos, truth):
    with Session.create("s.qbc", photos, vote_column="folder") as session:
        frame = session.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == frame["folder"].tolist()


def test_simulate(photos, truth):
    result = simulate(photos, "folder", budget=10, seeds=1, random_order=False)
    assert result.runs[0].accuracy == [1]


def test_no_path_goes_to_a_language_model(session, qbc):
    code, said = qbc("ask", "photos.qbc", "--model", "m", "--base-url", "http://127.0.0.1:9/v1")
    assert (code, "never sent" in said) == (1, True)


def test_the_report_shows_a_doubtful_image(photos, truth):
    (photos / "red/000.png").rename(photos / "blue/<b>.png")
    Session.create("s.qbc", photos, label_column="folder").close()
    report = build_report("s.qbc")
    page = report.to_html()
    assert len(re.findall('<img src="data:image/jpeg;base64,', page)) == 1
    assert "blue, or red?" in page
    assert "<b>.png" not in page
    assert "blue/<b>.png" in report.to_text()
    assert "<b>.png" in json.dumps(report.to_dict())
    shutil.rmtree(photos)
    assert "The image cannot be read." in report.to_html()


def test_rounds_start_on_a_sample_and_labelled_images_come_first(session, truth, monkeypatch):
    monkeypatch.setattr(snapshots, "_FIRST_SAMPLE_OF_IMAGES", 8)
    session.label(0, "blue")
    session.label(44, "red")
    stopped, shares, encoded = threading.Event(), [], []

    def note(update):
        with session.store.read() as tx:
            encoded.extend(set(tx.vectors.ids(key)) for key in tx.vectors.encoders())
        if update.kind == "embedding":
            shares.append(update.done / update.total)
        if update.kind == "failed" or (update.kind == "finished" and shares[-1] == 1):
            stopped.set()

    Worker(session.store, session.rounds, note).work(threading.Event(), stopped)
    assert {0, 44} <= encoded[0]
    assert len(encoded[0]) == 8
    assert (shares[0], shares[-1], shares == sorted(shares)) == (0, 1, True)
    assert [r.committee["encoded_rows"] for r in session.view.rounds()] == [8, 16, 32, None]


def test_images_take_several_tags(photos, truth):
    tags = {"red": ["warm", "bright"], "green": ["bright"], "blue": []}
    wanted = {name: tags[colour] for name, colour in truth.items()}
    with Session.create("t.qbc", photos, classes=["warm", "bright"], multi_label=True) as session:
        for _ in range(3):
            session.retrain()
            answer(session, wanted, 8)
        session.retrain()
        frame = session.to_frame(predictions=True)
        assert (frame["qbc_source"] == "model").sum() == len(truth) - 24
        assert frame["qbc_label"].tolist() == [wanted[name] for name in frame["file"]]
        assert "warm" in build_report(session).to_html()
