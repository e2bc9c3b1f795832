"""The default models, and models of other sorts that are made here with random weights."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download
from PIL import Image, ImageDraw
from sentence_transformers import SentenceTransformer

from qbc_labeling import Session, load_model
from qbc_labeling.encoders import defaults, loading, torch_models
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.model.embedding import encode_names
from qbc_plugin import QbcError

E5, MINILM = defaults.ENGLISH
SMALL = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
SMALL_VISION = SMALL | {"image_size": 32, "patch_size": 16}


def vectors_by(model, texts):
    key = str(loading.load_newest(Encoder(str(model))).encoder)
    return encode_names(key, texts)[key]


def folder_of(model):
    revision = loading.load_newest(Encoder(model)).encoder.revision
    return snapshot_download(model, revision=revision, allow_patterns="config.json")


def predictions(tmp_path, texts, labels, new_texts):
    table = pd.DataFrame({"text": texts, "y": labels})
    options = {"label_column": "y", "text_column": "text", "embed": True}
    with Session.create(tmp_path / "s.qbc", table, **options) as session:
        session.retrain()
        session.export_model(tmp_path / "m.skops")
        used = [Encoder.parse(key) for key in session.view.rounds()[-1].committee["encoders"]]
    assert all(encoder.revision for encoder in used)
    return [e.model for e in used], load_model(tmp_path / "m.skops").predict(new_texts).tolist()


def test_english_text_gets_two_models(tmp_path):
    texts = ["a wonderful, moving story", "I loved each minute", "dull and far too long", "a mess"]
    new = ["superb acting; highly recommended", "terrible, avoid it"]
    found = predictions(tmp_path, texts, ["positive"] * 2 + ["negative"] * 2, new)
    assert found == ([E5, MINILM], ["positive", "negative"])


def test_german_text_gets_the_multilingual_model(tmp_path):
    texts = [
        "Der Hund bellt im Garten",
        "Die Katze schläft",
        "Ich backe ein Brot",
        "Wir kochen Suppe",
    ]
    new = ["Pferde und Kühe", "Nudeln mit Käse", "лошади и коровы", "焼きたてのケーキ"]
    found = predictions(tmp_path, texts, [*"aabb"], new)
    assert found == ([defaults.MULTILINGUAL], [*"abab"])


def test_e5_gets_its_prefix():
    plain, prefixed = SentenceTransformer(folder_of(E5)).encode(["a cat", "query: a cat"])
    (ours,) = vectors_by(E5, ["a cat"])
    assert ours @ prefixed > 0.9999 > 0.99 > ours @ plain


def test_both_runtimes_give_the_same_vectors_also_for_a_long_text():
    texts = ["a cat", "Some words, and then others. " * 30 + "My cat had kittens. " * 30]
    by_torch, by_onnx = (vectors_by(model, texts) for model in (MINILM, defaults.LIGHT))
    np.testing.assert_allclose(by_torch, by_onnx, atol=1e-4)


def draw(path, shape, rng):
    """Off the middle of a wide image, where a centre crop would miss it."""
    image = Image.new("RGB", (300, 100), tuple(rng.integers(180, 256, 3).tolist()))
    left, top, colour = rng.integers(5, 25), rng.integers(5, 35), rng.integers(0, 120, 3).tolist()
    getattr(ImageDraw.Draw(image), shape)((left, top, left + 60, top + 60), tuple(colour))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def test_the_default_image_model_tells_shapes_apart(tmp_path):
    rng, shapes = np.random.default_rng(0), ["ellipse", "rectangle"]
    for number in range(20):
        folder = tmp_path / "known" / shapes[number % 2] if number < 10 else tmp_path / "new"
        draw(folder / f"{number}.png", shapes[number % 2], rng)
    with Session.create(tmp_path / "s.qbc", tmp_path / "known", label_column="folder") as session:
        assert session.predict(tmp_path / "new").tolist() == shapes * 5


def vit():
    """Its files have no pooling layer, so the library would make one up."""
    return transformers.ViTForImageClassification(transformers.ViTConfig(**SMALL_VISION))


def resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    return transformers.ResNetForImageClassification(config)


def clip():
    config = transformers.CLIPConfig(
        text_config=SMALL, vision_config=SMALL_VISION, projection_dim=16
    )
    return transformers.CLIPModel(config)


def saved(network, folder):
    network.save_pretrained(folder)
    processor = {"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 32}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return Encoder(str(folder), of_images=True)


@pytest.mark.parametrize("network", [vit, resnet, clip])
def test_an_image_model_in_a_folder_gives_the_same_vectors_at_each_start(tmp_path, network):
    torch.manual_seed(0)
    encoder, images = (
        saved(network(), tmp_path),
        [Image.new("RGB", (50, 9), c) for c in ("red", "blue")],
    )
    first = loading.load_newest(encoder)
    again = torch_models.TorchImages("", loading.model_files(encoder, ["torch"], again=False))
    vectors = first.model.encode(images)
    assert vectors.shape == (2, 16)
    assert not np.allclose(*vectors)
    np.testing.assert_array_equal(vectors, again.encode(images))


def test_the_model_goes_to_the_accelerator_that_pytorch_has(tmp_path, monkeypatch):
    encoder = saved(vit(), tmp_path)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    with pytest.raises(QbcError, match="meta"):  # that device holds no numbers to bring back
        loading.load_newest(encoder)


def test_a_text_model_is_no_image_model():
    with pytest.raises(QbcError, match="not an image model"):
        loading.load_newest(Encoder(folder_of(MINILM), of_images=True))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(folder_of(MINILM), tmp_path / "model")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("config.json", lambda c: c.update(auto_map={"AutoModel": "own.A"}, architectures=["A"])),
        ("config.json", lambda c: c.update(attn_implementation="some/kernel")),
        ("modules.json", lambda steps: steps[1].update(type="own.A")),
    ],
)
def test_a_model_s_own_code_is_never_run(copy, name, change):
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')\nclass A: ...")
    edit(copy / name, change)
    with pytest.raises(QbcError, match="code of its own"):
        vectors_by(copy, ["a"])
    assert not (copy / "ran").exists()


def test_a_folder_serves_but_pickled_weights_do_not(copy):
    np.testing.assert_allclose(vectors_by(copy, ["a"]), vectors_by(MINILM, ["a"]), atol=1e-6)
    torch.save({}, copy / "1_Pooling" / "pytorch_model.bin")
    (copy / "note.txt").touch()
    with pytest.raises(QbcError, match="pickled"):
        vectors_by(copy, ["a"])
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(QbcError, match="pickled"):
        vectors_by(copy, ["a"])
