import fractions
import json
import pickle
import subprocess
import sys
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from qbc_labeling import Session, load_model
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.results import new_rows
from qbc_plugin.errors import QbcError
from qbc_storage.files import delimited, streams

FRESH_PROCESS = """
import pickle, sys, pandas
from qbc_labeling import load_model
pickle.load = pickle.loads = None
print(*load_model("model.skops").predict(pandas.read_csv("new.csv")))
assert not {"qbc_storage", "sqlalchemy"} & sys.modules.keys()
"""


@pytest.fixture
def new(save, reviews):
    """Rows that are hard to tell, so that two different models would differ on them."""
    frame = reviews.assign(price=reviews.price[::-1].to_numpy()).drop(columns=["id", "truth"])
    frame.to_csv("new.csv", index=False)
    return frame


def test_a_model_loads_in_a_fresh_process_and_predicts_as_the_session_does(trained, new, run):
    run("export data.qbc --model model.skops")
    fresh = subprocess.run([sys.executable, "-c", FRESH_PROCESS], capture_output=True, text=True)
    assert fresh.returncode == 0, fresh.stderr
    assert fresh.stdout.split() == trained.predict("new.csv").tolist() == list(trained.predict(new))


@pytest.mark.parametrize("columns", [["text"], ["price", "shop", "day"]])
def test_models_of_text_and_of_tables_hold_only_trusted_types(save, reviews, columns):
    frame = reviews[columns].assign(y=reviews.truth.where(reviews.index < 40))
    with Session.create("data.qbc", frame, label_column="y") as session:
        session.export_model("model.skops")
    model = load_model("model.skops")
    assert model.classes_.tolist() == ["angry", "pleased"]
    rows = reviews.text.tolist() if columns == ["text"] else reviews
    assert model.score(rows, reviews.truth) > 0.9


def test_a_saved_model_warns_of_numbers_that_it_cannot_read(exported, new, recwarn):
    model = load_model("model.skops")
    model.predict(new.assign(price="n/a"))
    assert not recwarn
    with pytest.warns(UserWarning, match="'price', the model cannot read 100% .* '27,1'"):
        model.predict(new.assign(price="27,1"))


def test_a_model_of_many_labels_is_saved_whole(save):
    rows = np.random.default_rng(0).normal(size=(700, 4))
    frame = pd.DataFrame(rows, columns=[*"abcd"]).assign(y=np.where(rows.sum(1) > 0, "up", "down"))
    with Session.create("data.qbc", frame[:600], label_column="y") as session:
        session.export_model("model.skops")
    model = load_model("model.skops")
    assert any(getattr(member.model, "weights", None) for member in model[2].estimator_.members_)
    assert model.score(frame[600:], frame.y[600:]) > 0.95


@pytest.fixture
def exported(trained):
    trained.export_model("model.skops")
    return Path("model.skops")


def assert_refused(path):
    with pytest.raises(QbcError, match="damaged or is not a model"):
        load_model(path)


def test_strange_types_and_other_pipelines_are_refused(save, exported):
    skops.io.dump(Pipeline([("x", fractions.Fraction(1, 2))]), "strange.skops")
    with pytest.raises(QbcError, match=r"fractions\.Fraction"):
        load_model("strange.skops")
    ours, other = load_model(exported), LogisticRegression().fit([[0], [1]], [0, 1])
    swapped = Pipeline([*ours.steps[:-1], ("other", other)])
    for model in (other, Pipeline([("other", other)]), swapped, ours[:-1], clone(ours), None):
        skops.io.dump(model, "other.skops")
        assert_refused("other.skops")
    assert_refused(save("text"))
    with pytest.raises(QbcError, match="Cannot read absent"):
        load_model("absent")


def test_a_broken_tree_is_refused(exported):
    model = load_model(exported)
    model[-1].spare = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    skops.io.dump(model, "sound.skops")
    load_model("sound.skops")
    model[-1].spare.tree_.children_right[0] = 99
    skops.io.dump(model, "broken.skops")
    assert_refused("broken.skops")


def test_a_damaged_model_is_refused_in_one_sentence(save, exported):
    whole = exported.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[middle:], whole[:99] + bytes(99) + whole[198:]):
        assert_refused(save(damaged, "damaged.skops"))
    with zipfile.ZipFile(exported) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    array = next(name for name in parts if name.endswith(".npy"))
    hollow = json.dumps(json.loads(parts["schema.json"]) | {"content": None})
    changes = [{array: b""}, *({"schema.json": text} for text in ("", "[]", "{}", "1", hollow))]
    for change in changes:
        with zipfile.ZipFile("damaged.skops", "w") as archive:
            for name, content in (parts | change).items():
                archive.writestr(name, content)
        assert_refused("damaged.skops")


def test_predict_streams_in_order_and_agrees_with_the_export(trained, run, monkeypatch):
    run("export data.qbc -o out.csv --predictions")
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr(new_rows, "_TASK_ROWS", 30)
    run("predict data.qbc out.csv -o again.csv")
    exported, predicted = pd.read_csv("out.csv")[30:], pd.read_csv("again.csv")[30:]
    pd.testing.assert_frame_equal(predicted, exported, atol=0.01)


def test_predict_names_a_missing_column_and_one_written_otherwise(trained, new, run):
    new.drop(columns="price").to_csv("less.csv", index=False)
    run("predict data.qbc less.csv -o out.csv", fails="'price', missing from less.csv")
    new.to_csv("commas.csv", index=False, sep=";", decimal=",")
    assert "'price' has ',' as its decimal mark" in run("predict data.qbc commas.csv -o out.csv")


def test_plain_lines_suit_a_session_with_one_text_column(save, reviews):
    frame = reviews[["text", "truth"]].rename(columns={"text": "review"})
    with Session.create("data.qbc", frame[:30], label_column="truth") as session:
        path = save("lovely and sturdy\nbroken on arrival\n", "new.txt")
        assert session.predict(path).tolist() == ["pleased", "angry"]
        assert session.predict(frame[:0]).tolist() == []


PLAIN = ["", '"=quoted, well",1\n']
ODD = ['"two\nlines",1\n', '"looks,1\nlike,2\nrows",3\n', '1, "padded\n2,and open"\n']
ODD += ["short\n", "too,1,long\n", "\n", "text,n\n"]


def test_a_file_gives_the_same_in_parts_as_whole(save, reviews, monkeypatch):
    given = []

    def mapper(work, parts):
        for part in parts:
            given.append(part.func is not list)
            yield work(pickle.loads(pickle.dumps(part)))

    def predicted(session, **options):
        how = ImportOptions(quoting=True)
        said = new_rows.predict_file(session.view, "new.csv", "out.csv", how, force=True, **options)
        return said, Path("out.csv").read_text()

    with Session.create("data.qbc", reviews[["text", "truth"]][:12], label_column="truth") as made:
        for oddity, before in product(PLAIN + ODD, [7, 8]):  # a cut falls in it, or before it
            lines = [f"{text.split()[0]} thing,{n}\n" for n, text in enumerate(reviews.text[:14])]
            save("".join(["text,n\n", *lines[:before], oddity, *lines[before:]]), "new.csv")
            with monkeypatch.context() as patch:
                patch.setattr(delimited.DelimitedSource, "parts", lambda *_: None)
                whole = predicted(made)
            with monkeypatch.context() as patch:
                patch.setattr(new_rows, "_TASK_ROWS", 4)
                assert predicted(made, mapper=mapper) == whole
            assert given[-1] == (oddity in PLAIN)  # whether the workers parsed to the end


def test_processes_and_a_cluster_give_the_local_result(trained, new, run, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr(new_rows, "_TASK_ROWS", 1)
    run("predict data.qbc new.csv -o local.csv")
    run("predict data.qbc new.csv -o jobs.csv --jobs 2")
    local = pd.read_csv("local.csv")
    assert np.ptp(local.qbc_confidence) > 0
    pd.testing.assert_frame_equal(pd.read_csv("jobs.csv"), local)
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", **options
    ) as cluster:
        run(f"predict data.qbc new.csv -o dask.csv --scheduler {cluster.scheduler_address}")
    pd.testing.assert_frame_equal(pd.read_csv("dask.csv"), local)
