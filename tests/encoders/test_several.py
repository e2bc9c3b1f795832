"""Choosing encoders, and several on one committee."""

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session, load_model
from qbc_labeling.encoders import defaults, loading
from qbc_labeling.model.encoder_shares import encoder_shares
from qbc_labeling.model.training_set import TrainingSet
from qbc_tui.cli import main
from tests.images.helpers import install_tiny_model, model_folder, uninstall_torch

ENGLISH = ["The parcel came two days late and the box was torn", "Please send me the bill again"]
GERMAN = ["Das Paket kam zwei Tage zu spät und war kaputt", "Bitte schicken Sie mir die Rechnung"]


class Reader:
    """``parity`` knows whether the sum of a text's characters is odd, and ``noise`` nothing."""

    width = 4

    def __init__(self, encoder, _files):
        self.knows = encoder.title == "parity"

    def encode(self, texts):
        numbers = [sum(map(ord, text)) for text in texts]
        noise = np.array([np.random.default_rng([*text.encode()]).normal(size=4) for text in texts])
        return 0.1 * noise + np.eye(4)[np.array(numbers) % 2] if self.knows else noise


@pytest.fixture
def models(tmp_path, monkeypatch):
    install_tiny_model(monkeypatch, tmp_path / "tiny")
    monkeypatch.setattr(loading, "_start", Reader)
    return [model_folder(tmp_path / name) for name in ("noise", "parity")]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.integers(10**6, size=5))) for _ in range(90)]
    truth = [str(sum(map(ord, text)) % 2) for text in texts]
    return pd.DataFrame({"text": texts, "y": truth[:50] + [None] * 40, "truth": truth})


@pytest.fixture
def session(tmp_path, table, models):
    options = {"label_column": "y", "ignore": "truth", "embed_model": models}
    with Session.create(tmp_path / "s.qbc", table, **options) as session:
        yield session


def encoders(session):
    with session.store.read() as tx:
        return [key.rpartition("/")[2].partition("@")[0] for key in tx.vectors.encoders()]


def test_held_out_error_weighs_the_encoders(session, table, tmp_path):
    session.retrain()
    members = {m["name"]: m for m in session.view.rounds()[-1].committee["members"]}
    good, poor = members["embedding by parity"], members["embedding by noise"]
    assert good["error"] == members["embedding"]["error"] == 0 < 0.3 < poor["error"]
    assert poor["weight"] == 0
    views = session.rounds.last.fit.features.of(np.arange(50))
    training = TrainingSet(views, table["truth"][:50].to_numpy(int), 2, np.random.default_rng(0))
    assert encoder_shares(training, ["meaning by noise", "meaning by parity"])[1] > 0.9
    session.export_model(tmp_path / "m.skops")
    assert load_model(tmp_path / "m.skops").predict(table).tolist() == table["truth"].tolist()


def test_an_encoder_that_stays_keeps_its_vectors(session, models):
    session.retrain()
    assert encoders(session) == ["noise", "parity"]
    session.configure(embed_model=models[1])
    assert (encoders(session), session.settings.embed_model) == (["parity"], str(models[1]))
    session.configure(embed_model=[])
    assert (encoders(session), session.settings.embed_model) == ([], None)


def test_one_that_fails_leaves_the_other_at_work(session, models, table):
    (models[0] / "model.safetensors").unlink()
    with pytest.warns(UserWarning, match="Going on without noise"):
        frame = session.to_frame(predictions=True)
    assert frame["qbc_label"].tolist() == table["truth"].tolist()


def test_a_changed_folder_never_adds_to_the_old_vectors(session, models):
    session.configure(embed_model=models[1])
    session.retrain()
    model_folder(models[1], b"trained further")
    session.add(pd.DataFrame({"text": ["1 2 3 4 5"]}))
    with pytest.warns(UserWarning, match="has changed") as said:
        session.retrain()
    session.configure(embed_model=str(said[0].message).split("--embed-model ")[1].split(". ")[0])
    session.retrain()
    with session.store.read() as tx:
        (key,) = tx.vectors.encoders()
        assert (key, len(tx.vectors.ids(key))) == (session.settings.embed_model, 91)


def test_the_option_repeats_and_a_folder_is_found_from_anywhere(table, models, monkeypatch):
    monkeypatch.chdir(models[0].parent)
    table.to_csv("t.csv", index=False)
    assert main(["init", "t.csv", "--embed-model", "noise", "--embed-model", "parity"]) == 0
    with Session.open("t.qbc") as session:
        assert session.settings.embed_model == tuple(map(str, models))


@pytest.mark.parametrize(
    ("texts", "has_torch", "expected", "said"),
    [
        (ENGLISH, True, defaults.ENGLISH, ""),
        (GERMAN, True, defaults.MULTILINGUAL, "does not look English"),
        (ENGLISH * 8 + GERMAN * 8, True, defaults.MULTILINGUAL, "does not look English"),
        (ENGLISH, False, defaults.LIGHT, ""),
        (GERMAN, False, defaults.LIGHT, "`torch` extra"),
    ],
)
def test_the_default_follows_the_language(
    models, tmp_path, monkeypatch, capsys, texts, has_torch, expected, said
):
    if not has_torch:
        uninstall_torch(monkeypatch)
    (tmp_path / "t.txt").write_text("\n".join(texts))
    assert main(["init", str(tmp_path / "t.txt"), "--embed", "--text-column", "text"]) == 0
    notices = capsys.readouterr().err
    assert said in notices
    assert ("English" in notices) == bool(said)
    with Session.open(tmp_path / "t.qbc") as session:
        assert session.settings.embed_model == expected
