"""Folders of images, and tables of their paths."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.intake.origins import source_change
from qbc_labeling.intake.planning import plan_import
from qbc_plugin import QbcError
from tests.images.helpers import COLOURS, answer, make_photos, paint, uninstall_torch


def uses(columns):
    return {c.name: c.kind if c.role == "feature" else c.role for c in columns}


def table_of(path, files, **columns):
    pd.DataFrame({"photo": files, **columns}).to_csv(path, index=False)
    return path


def test_a_folder_has_a_column_of_relative_paths(session, truth):
    assert uses(session.settings.columns) == {"file": "image", "folder": "ignore"}
    assert session.to_frame()["file"].tolist() == sorted(truth)
    assert session.status().labelled == 0


def test_subfolders_can_be_labels(photos, truth):
    paint(photos / "loose.png", "red", 99)
    with Session.create("s.qbc", photos, label_column="folder") as session:
        assert session.status().classes == dict.fromkeys(sorted(COLOURS), 15)
        assert session.next().values == {"file": "loose.png"}


@pytest.mark.parametrize("kinds", [{"folder": "category"}, {"file": "text"}])
def test_names_are_never_features(session, photos, kinds):
    with pytest.raises(QbcError, match="never learned from"):
        Session.create("other.qbc", photos, kinds=kinds)
    with pytest.raises(QbcError, match="never learned from"):
        session.configure(kinds=kinds)


def test_a_path_tells_the_model_nothing(photos):
    for number in range(60):  # the subfolder says one thing, and the pixels nothing
        paint(photos / "ab"[number % 2] / f"{'ab'[number % 2]}{number}.png", "red", number)
    with Session.create("s.qbc", photos, classes="a,b") as session:
        for row in range(0, 60, 2):
            session.label(row, "ab"[row >= 30])
        frame = session.to_frame(predictions=True).query("qbc_source == 'model'")
    assert (frame["qbc_label"] == frame["folder"]).mean() < 0.75


def test_the_commoner_sort_of_file_decides(photos, truth, qbc):
    (photos / "LICENSE.txt").write_text("free")
    assert "Skipped 1 file not named as an image" in qbc("init", photos)[1]
    assert "folder of text files" in qbc("init", photos, "--format", "texts", "--force")[1]
    for name in truth:
        (photos / name).with_suffix(".txt").write_text(f"a box around {name}")
    assert "--format images reads" in qbc("init", photos, "--force")[1]
    assert "Images: file" in qbc("init", photos, "--format", "images", "--force")[1]
    assert "give the folder" in qbc("init", photos / "red" / "000.png")[1]


def test_identical_files_are_copies_and_asked_once(photos, truth):
    shutil.copy(photos / "red/000.png", photos / "blue/again.png")
    with Session.create("s.qbc", photos, classes=list(COLOURS)) as session:
        answer(session, truth | {"blue/again.png": "red"}, len(truth))
        assert session.next() is None
        frame = session.to_frame().set_index("file")
    assert tuple(frame.loc["red/000.png", ["qbc_label", "qbc_source"]]) == ("red", "duplicate")


def test_a_damaged_file_is_reported_and_can_be_added_once_mended(photos, truth):
    (photos / "red/000.png").write_bytes(b"nothing")
    with pytest.warns(UserWarning, match="Set aside 1 unreadable image.*red/000.png"):
        session = Session.create("s.qbc", photos, label_column="folder")
    with session:
        assert (session.status().items, source_change(session.view, photos)) == (44, None)
        paint(photos / "red/000.png", "red", 0)
        shutil.copy(photos / "red/003.png", photos / "red/001.png")
        assert "qbc add" in source_change(session.view, photos)
        added = session.add(photos)
        assert (added.rows, added.known) == (2, 44)
        assert session.to_frame()["file"].tolist()[-2:] == ["red/000.png", "red/001.png"]
        assert session.view.copies()[45] == 0


def test_a_table_keeps_the_row_of_a_damaged_file_and_predicts_nothing_for_it(photos, truth):
    (photos / "red/000.png").write_bytes(b"nothing")
    table = table_of(photos / "t.csv", [*truth, "gone.png"], size=[n % 7 for n in range(46)])
    with pytest.warns(UserWarning, match="2 unreadable images.*'gone.png' is missing"):
        session = Session.create("s.qbc", table, classes=list(COLOURS))
    with session, pytest.warns(UserWarning, match="goes without"):  # noqa: PT031
        assert (session.status().items, session.status().skipped) == (46, 2)
        answer(session, truth, 12, "photo")
        frame = session.to_frame(predictions=True, notes=True)
    assert frame["photo"][frame["qbc_label"].isna()].tolist() == ["red/000.png", "gone.png"]
    assert "is missing" in frame["qbc_note"].iloc[-1]


def test_paths_are_images_only_where_the_files_are_there(photos, truth, tmp_path):
    inside = table_of(photos / "t.csv", [*[*truth][:8], "Total"], note="x")
    assert uses(plan_import(inside).columns)["photo"] == "image"
    for files in ([str(photos / name) for name in truth], [f"photos\\{name}" for name in truth]):
        assert uses(plan_import(pd.DataFrame({"photo": files})).columns)["photo"] == "image"
    outside = table_of(tmp_path / "t.csv", [*truth])
    assert uses(plan_import(outside).columns)["photo"] != "image"
    with pytest.raises(QbcError, match=r"No image of t.csv can be read.*--image-folder"):
        Session.create("s.qbc", outside, kinds={"photo": "image"})
    with Session.create("s.qbc", outside, image_folder=photos) as session:
        assert uses(session.settings.columns) == {"photo": "image"}


def test_odd_names_are_read(photos):
    names = ["-rf.png", " a b .png", "[b]$(x).png", "é.PNG", os.fsdecode(b"\xff.png"), "a\\b.png"]
    for number, name in enumerate(names):
        paint(photos / name, "red", number)
    with Session.create("s.qbc", photos, classes="a,b") as session:
        session.retrain()
        assert session.status().items == len(names)
        assert not session.rounds.snapshots.pool.stored.faults


def test_without_the_extra_one_sentence_says_what_to_install(photos, truth, qbc, monkeypatch):
    uninstall_torch(monkeypatch)
    for command in (["init"], ["label"], ["topics"], ["simulate", "--label-column", "folder"]):
        code, said = qbc(*command, photos)
        assert (code, said.count("\n")) == (1, 1)
        assert "`torch` extra" in said
    assert not Path("photos.qbc").exists()


def test_without_the_extra_a_table_learns_from_its_other_columns(photos, truth, monkeypatch):
    uninstall_torch(monkeypatch)
    table = table_of(photos / "t.csv", [*truth], hue=[*truth.values()])
    with pytest.warns(UserWarning, match="looks like the answer"):
        session = Session.create("s.qbc", table, classes=list(COLOURS))
    with session, pytest.warns(UserWarning, match="`torch` extra.*without embeddings"):  # noqa: PT031
        answer(session, truth, 12, "photo")
        assert session.to_frame(predictions=True)["qbc_label"].tolist() == [*truth.values()]


def test_a_moved_folder_can_be_pointed_to_again(session, photos, truth, qbc, tmp_path):
    answer(session, truth, 12)
    (tmp_path / "disk").mkdir()
    moved = photos.rename(tmp_path / "disk" / "pictures")
    with pytest.raises(QbcError, match=r"no longer there.*--image-folder"):
        session.retrain()
    with pytest.raises(QbcError, match="no longer there"):
        session.add(moved)
    make_photos(tmp_path / "others", seed=1)  # the same names, and other images
    assert "does not hold" in qbc("columns", "photos.qbc", "--image-folder", "others")[1]
    assert qbc("columns", "photos.qbc", "--image-folder", moved)[0] == 0
    frame = session.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == frame["folder"].tolist()


@pytest.mark.parametrize("whole_paths", [False, True])
def test_a_session_that_moves_with_its_images_finds_them(tmp_path, whole_paths):
    truth = make_photos(source := tmp_path / "old" / "photos", 9)
    if whole_paths:
        source = table_of(tmp_path / "old" / "t.csv", [source / name for name in truth])
    Session.create(tmp_path / "old" / "s.qbc", source, classes="a,b").close()
    (tmp_path / "old").rename(tmp_path / "new")
    with Session.open(tmp_path / "new" / "s.qbc") as session:
        session.retrain()
        assert session.status().rounds == 1


def test_an_image_that_went_missing_gets_another_try(where, photos, truth, model):
    with Session.create(where, photos, classes=list(COLOURS)) as session:
        away = (photos / "red/000.png").rename("away.png")
        with pytest.warns(UserWarning, match="goes without .*000.png, which is missing"):
            session.retrain()
        away.rename(photos / "red/000.png")
        session.configure(image_folder=photos)
    with Session.open(where) as session:
        session.retrain()
        expected = session.sitting.upcoming()
        assert session.next() == expected[0]
    assert model.seen == len(truth)


def test_an_export_comes_back_from_any_folder(session, truth, tmp_path):
    (tmp_path / "out").mkdir()
    session.export("out/rows.csv")
    frame = pd.read_csv("out/rows.csv").assign(qbc_label=lambda rows: rows["folder"])
    frame.to_csv("out/rows.csv", index=False)
    added = session.add("out/rows.csv")
    assert (added.rows, added.labels) == (0, len(truth))
