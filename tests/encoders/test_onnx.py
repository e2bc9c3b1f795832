"""The light runtime: a model is run as its makers specify, and old vectors as they were made."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import constants
from huggingface_hub.utils import filter_repo_objects

from qbc_labeling import Session, load_model
from qbc_labeling.columns import Column
from qbc_labeling.encoders import loading, names
from qbc_labeling.encoders.defaults import LIGHT
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.model.embedding import encode_names, texts_to_embed
from qbc_plugin import QbcError
from tests.encoders.tiny_onnx import WORDS, write_model
from tests.images.helpers import uninstall_torch

LONG = "a " * 128 + "b " * 128 + "c " * 100 + "a"
REVISION = "ab" * 20


@pytest.fixture(autouse=True)
def light_extra(monkeypatch):
    uninstall_torch(monkeypatch)
    loading._load.cache_clear()


def newest(model):
    return loading.load_newest(Encoder(str(model)))


def shares(loaded, text):
    """Each word's part in the text's vector."""
    (vector,) = loaded.model.encode([text])
    return {word: round(float(x), 3) for word, x in zip(WORDS, vector, strict=True) if x}


def test_it_reads_256_tokens_but_a_key_of_the_first_release_128(tmp_path):
    write_model(tmp_path, config={"_name_or_path": "intfloat/e5-small"})
    assert shares(loading.load(Encoder(str(tmp_path))), LONG) == {"a": 1}
    (tmp_path / "config.json").unlink()
    assert shares(newest(tmp_path), LONG) == {"a": 0.5, "b": 0.5}


def test_a_lower_limit_of_the_makers_holds(tmp_path):
    write_model(tmp_path, sentence_bert_config={"max_seq_length": 100})
    assert shares(newest(tmp_path), LONG) == {"a": 1}


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode": "cls"}, {"a": 1}),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"a": 1}),
        ({"pooling_mode": "lasttoken"}, {"c": 1}),
        ({"pooling_mode_max_tokens": True}, {"a": 1, "b": 1, "c": 1}),
        ({"pooling_mode": "weightedmean"}, {"a": 0.1, "b": 0.5, "c": 0.4}),
        ({}, {"a": 0.25, "b": 0.5, "c": 0.25}),
    ],
)
def test_pooling(tmp_path, pooling, expected):
    assert shares(newest(write_model(tmp_path, pooling=pooling)), "a b b c") == expected


def test_positions_are_given_to_a_network_that_asks(tmp_path):
    assert shares(newest(write_model(tmp_path, positions=True)), "a a a")["b"] == 0.001


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("e5-small-v2", {}, {"a", "query", ":"}),
        ("multilingual-e5-large", {}, {"a", "query", ":"}),
        ("multilingual-e5-large-instruct", {}, {"a"}),
        ("be5-base", {"prompts": {"query": "b "}}, {"a"}),
        ("any", {"prompts": {"query": "b "}, "default_prompt_name": "query"}, {"a", "b"}),
        ("any", {"prompts": {"Classification": "c "}}, {"a", "c"}),
    ],
)
def test_prefixes(tmp_path, name, prompts, expected):
    folder = write_model(tmp_path / name, config_sentence_transformers=prompts)
    assert shares(newest(folder), "a").keys() == expected


def test_a_step_that_the_network_lacks_is_not_left_out_silently(tmp_path):
    write_model(tmp_path, modules=[{"type": "sentence_transformers.models.Dense", "path": "2"}])
    with pytest.raises(QbcError, match="`torch` extra"):
        newest(tmp_path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It serves the files of its ``folder`` under any name, into a cache of its own."""
    state = SimpleNamespace(folder=tmp_path / "served", error=None, revision=REVISION)
    cache = tmp_path / "cache" / "models--some--model"

    def reach(*_, **__):
        if state.error:
            raise state.error

    def download(_, *, revision, **patterns):
        reach()
        if revision == "main":
            (cache / "refs").mkdir(parents=True, exist_ok=True)
            (cache / "refs" / "main").write_text(revision := state.revision)
        served = [str(p.relative_to(state.folder)) for p in state.folder.rglob("*.*")]
        for name in filter_repo_objects(served, **patterns):
            (target := cache / "snapshots" / revision / name).parent.mkdir(
                exist_ok=True, parents=True
            )
            shutil.copy(state.folder / name, target)
        return str(cache / "snapshots" / revision)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setattr(huggingface_hub, "model_info", reach)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    state.snapshot = cache / "snapshots" / REVISION
    return state


def test_a_download_has_the_outside_data_and_no_code_and_then_needs_no_network(hub):
    write_model(hub.folder, outside=True)
    for name in ("modeling.py", "pytorch_model.bin", "onnx/model_quantized.onnx"):
        (hub.folder / name).write_text("unwanted")
    assert newest("some/model").encoder == Encoder("some/model", REVISION)
    fetched = {path.name for path in hub.snapshot.rglob("*.*")}
    assert fetched == {"config.json", "tokenizer.json", "model.onnx", "model.onnx_data"}
    hub.error = ConnectionError()
    loading._load.cache_clear()
    assert shares(newest("some/model"), "b") == {"b": 1}


def test_a_download_that_was_cut_short_names_the_network_and_is_finished_later(hub):
    write_model(hub.folder, outside=True)
    newest("some/model")
    for name in ("model.onnx_data", "model.onnx"):
        (hub.snapshot / "onnx" / name).unlink()
        hub.error = ConnectionError()
        loading._load.cache_clear()
        with pytest.raises(QbcError, match="check the network"):
            newest("some/model")
        hub.error = None
        assert shares(newest("some/model"), "b") == {"b": 1}


def test_an_unknown_name_is_told_from_a_network_that_is_away(hub):
    hub.error = OSError()
    hub.error.response = SimpleNamespace(status_code=404)
    with pytest.raises(QbcError, match="check the name"):
        newest("some/model")


def test_no_extra_is_said_plainly(monkeypatch):
    monkeypatch.setattr(names, "find_spec", lambda _: None)
    with pytest.raises(QbcError, match="`embed` extra"):
        newest(LIGHT)


def test_a_folder_without_a_model_is_said_plainly(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(QbcError, match=r"lacks.*`torch` extra"):
        newest(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(QbcError, match="download them again"):
        newest(tmp_path)


def stored(session):
    with session.store.read() as tx:
        return {key: tx.vectors.get(key, range(99)) for key in tx.vectors.encoders()}


def test_a_session_stays_at_its_revision_when_the_hub_moves_on(hub, tmp_path):
    write_model(hub.folder)
    texts = pd.DataFrame({"text": ["a a b c a", "b b b c a"]})
    with Session.create(tmp_path / "s.qbc", texts, embed_model="some/model") as session:
        session.retrain()
    hub.revision = "cd" * 20
    shutil.rmtree(tmp_path / "cache")
    assert newest("some/model").encoder.revision == hub.revision
    with Session.open(tmp_path / "s.qbc") as session:
        session.add(pd.DataFrame({"text": ["c c c c c"]}))
        session.retrain()
        assert {key: len(rows) for key, rows in stored(session).items()} == {
            f"some/model@{REVISION}": 3
        }


def test_vectors_of_the_first_release_are_continued_as_they_were_made(tmp_path):
    folder, texts = write_model(tmp_path / "m"), pd.DataFrame({"text": ["c " * 9, LONG, "b " * 9]})
    with Session.create(tmp_path / "s.qbc", texts, classes="x,y", embed_model=folder) as session:
        with session.store.write() as tx:  # as the migration leaves them
            tx.vectors.put(str(folder), {0: np.eye(6, dtype="<f2")[3].tobytes()})
        session.label(0, "x")
        session.label(2, "y")
        session.export_model(tmp_path / "m.skops")
        ((key, vectors),) = stored(session).items()
    assert np.frombuffer(vectors[1], "<f2").tolist() == [0, 1, 0, 0, 0, 0]
    assert load_model(tmp_path / "m.skops")["features"].embed_model == (key,) == (str(folder),)


@pytest.fixture
def real():
    try:
        return newest(LIGHT)
    except QbcError as error:
        pytest.skip(str(error))


def test_the_default_model_follows_meaning_to_its_256th_token(real):
    start = "word " * 200
    texts = [
        "a cat",
        "kittens",
        "tax law",
        " ",
        "\ud800",
        start,
        start + "My cat had kittens. " * 9,
    ]
    (vectors,) = encode_names(str(real.encoder), texts).values()
    assert (vectors.shape, vectors.dtype) == ((7, 384), np.float32)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0, 1, 1, 1], atol=1e-5)
    assert vectors[5] @ vectors[6] < 0.99
    (released,) = encode_names(LIGHT, texts[5:]).values()
    np.testing.assert_allclose(released[0], released[1], atol=1e-6)


def test_a_saved_model_embeds_new_text_itself(real, tmp_path):
    texts = ["my dog barks", "a cat purrs", "bake the bread", "boil some pasta", "horses", "soup"]
    table = pd.DataFrame({"text": texts, "y": [*"1122", None, None]})
    with Session.create(tmp_path / "s.qbc", table, label_column="y", embed=True) as session:
        session.export_model(Path(tmp_path, "m.skops"))
    model = load_model(tmp_path / "m.skops")
    assert model.predict(["puppies and kittens", "cook spaghetti"]).tolist() == ["1", "2"]


def test_only_text_features_are_embedded():
    frame = pd.DataFrame({"title": ["A", ""], "n": [1.0, 2.0], "body": ["b", "c"]})
    columns = [Column("title"), Column("n", kind="number"), Column("body"), Column("id", role="id")]
    assert texts_to_embed(frame, columns) == ["A\nb", "c"]
