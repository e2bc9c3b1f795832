"""Small images whose colour is their class, and an encoder of them that needs no PyTorch."""

import numpy as np
from PIL import Image

from qbc_labeling import settings
from qbc_labeling.encoders import loading, names

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}


class TinyModel:
    """An image's vector is its four quarters' colours, and a text's the counts of its letters."""

    side, width = 8, 12

    def __init__(self):
        self.seen = 0

    def encode(self, inputs):
        self.seen += len(inputs)
        return np.array([self._vector(each) for each in inputs], np.float32)

    def _vector(self, each):
        if isinstance(each, str):
            return np.bincount([ord(letter) % self.width for letter in each], minlength=self.width)
        return np.asarray(each.resize((2, 2))).ravel()


def model_folder(path, weights=b"weights"):
    path.mkdir(exist_ok=True)
    (path / "model.safetensors").write_bytes(weights)
    return path


def install_tiny_model(monkeypatch, folder):
    """As if the torch extra were there, and this the default model of images."""
    model = TinyModel()
    monkeypatch.setattr(names, "find_spec", lambda _: True)
    monkeypatch.setattr(loading, "_start", lambda *_: model)
    monkeypatch.setattr(loading, "_load", loading._load.__wrapped__)
    monkeypatch.setattr(settings, "IMAGES", str(model_folder(folder)))
    return model


def uninstall_torch(monkeypatch):
    monkeypatch.setattr(names, "find_spec", lambda name: name != "torch")


def paint(path, colour, seed):
    noise = np.random.default_rng(seed).integers(-40, 40, (4, 4, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((COLOURS[colour] + noise).astype(np.uint8)).resize((16, 16)).save(path)
    return path


def make_photos(folder, count=45, *, nested=True, seed=0):
    """Image n has the colour n % 3. Returns each file's class."""
    truth = {}
    for number in range(count):
        colour = list(COLOURS)[number % 3]
        name = f"{colour}/" * nested + f"{number:03}.png"
        paint(folder / name, colour, [seed, number])
        truth[name] = colour
    return truth


def answer(session, truth, count, column="file"):
    for _ in range(count):
        item = session.next()
        session.label(item, truth[item.values[column]])
