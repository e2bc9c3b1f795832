import sys

import huggingface_hub
import numpy as np
import pandas as pd
import pytest

from qbc_labeling.columns import Column
from qbc_labeling.learners.base import RoundInput
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.model import embedding
from qbc_labeling.model.embedding import DEFAULT_MODEL, Embedder, texts_to_embed
from qbc_plugin import QbcError
from tests.model.helpers import NONE, MemoryPool


@pytest.fixture(scope="module")
def embedder():
    try:
        embedding._folder_of(DEFAULT_MODEL)
    except QbcError as error:
        pytest.skip(str(error))
    return embedding.shared_embedder(DEFAULT_MODEL)


@pytest.fixture
def offline(monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


def test_vectors_follow_meaning(embedder):
    vectors = embedder.embed(["a cat", "kittens", "tax law", " ", "word " * 2000, "\ud800"])
    assert (vectors.shape, vectors.dtype) == ((6, 384), np.float32)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0, 1, 1], atol=1e-5)
    np.testing.assert_allclose(embedder.embed(["tax law"])[0], vectors[2], atol=1e-6)
    assert embedder.embed([]).shape == (0, 384)


def test_a_folder_or_an_earlier_download_needs_no_network(embedder, offline):
    for model in (DEFAULT_MODEL, embedding._folder_of(DEFAULT_MODEL)):
        np.testing.assert_allclose(Embedder(model).embed(["hi"]), embedder.embed(["hi"]), atol=1e-6)


def test_the_model_embeds_new_text_itself(embedder):
    texts = ["my dog barks", "a cat purrs", "bake the bread", "boil some pasta", "horses", "soup"]
    pool = MemoryPool(pd.DataFrame({"text": texts}), embedder.embed(texts))
    items, rest = np.arange(4), np.array([4, 5])
    task = RoundInput(
        np.arange(2), items, items // 2, items < 0, rest, rest * 0 + 1, NONE, NONE, 9, 0, True
    )
    model = CommitteeLearner(pool).fit(task).model()
    assert model.predict(["puppies and kittens", "cook spaghetti"]).tolist() == [0, 1]


@pytest.mark.parametrize("model", ["nobody/no-model", "./no/such/folder"])
def test_no_network_is_said_plainly(offline, model):
    with pytest.raises(QbcError, match="check the name and the network"):
        Embedder(model)


def test_no_extra_is_said_plainly(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(QbcError, match="`embed` extra"):
        Embedder()


def test_a_folder_without_a_model_is_said_plainly(tmp_path):
    with pytest.raises(QbcError, match="lacks"):
        Embedder(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(QbcError, match="download them again"):
        Embedder(tmp_path)


def test_only_text_features_are_embedded():
    frame = pd.DataFrame({"title": ["A", ""], "n": [1.0, 2.0], "body": ["b", "c"]})
    columns = [Column("title"), Column("n", kind="number"), Column("body"), Column("id", role="id")]
    assert texts_to_embed(frame, columns) == ["A\nb", "c"]
