"""From an encoder's name to the model that runs it, loaded once in each process."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.encoders import names
from qbc_labeling.encoders.files import ModelFiles, model_files
from qbc_labeling.encoders.names import Encoder, Runtime, extra_missing, local_folder
from qbc_plugin.errors import QbcError

_loading = threading.Lock()


class Model(Protocol):
    width: int
    side: int  # in pixels, of the images that it takes

    def encode(self, inputs: Sequence[Any]) -> NDArray[np.float32]:
        """Of texts that are not blank, or of Pillow's images. Shape (len(inputs), width)."""


class Loaded(NamedTuple):
    encoder: Encoder  # as vectors are recorded
    model: Model


def load_newest(wanted: Encoder) -> Loaded:
    """The model for a session that has no vectors of it yet, at the revision that is at hand."""
    revision = wanted.revision or model_files(wanted, _runtimes_for(wanted), again=False).revision
    return load(wanted._replace(revision=revision))


def load(recorded: Encoder) -> Loaded:
    """Exactly the model that made some vectors. Raises QbcError if it cannot be had."""
    with _loading:
        return _load(recorded)


@lru_cache(maxsize=4)
def _load(encoder: Encoder) -> Loaded:
    runtimes = _runtimes_for(encoder) if encoder.revision else _for_first_release()
    try:
        return Loaded(encoder, _start(encoder, model_files(encoder, runtimes, again=False)))
    except _CannotRunError:
        if local_folder(encoder.model):
            raise
        # A download that was cut short may have left some of the weights behind.
        return Loaded(encoder, _start(encoder, model_files(encoder, runtimes, again=True)))


def _runtimes_for(encoder: Encoder) -> list[Runtime]:
    able = [each for each in names.runtimes() if each == "torch" or not encoder.of_images]
    if not able:
        raise extra_missing(for_images=encoder.of_images)
    return able


def _for_first_release() -> list[Runtime]:
    if "onnx" not in names.runtimes():
        raise QbcError("These embeddings need ONNX Runtime; install qbc with its `embed` extra.")
    return ["onnx"]


class _CannotRunError(QbcError):
    pass


def _start(encoder: Encoder, files: ModelFiles) -> Model:
    try:
        if files.runtime == "onnx":
            from qbc_labeling.encoders.onnx_text import OnnxText

            return OnnxText(encoder.model, files, as_first_released=not encoder.revision)
        from qbc_labeling.encoders.torch_models import TorchImages, TorchText

        return (TorchImages if encoder.of_images else TorchText)(encoder.model, files)
    except QbcError:
        raise
    except Exception as error:  # the libraries raise anything, bare Exception included
        what = "an image model" if encoder.of_images else "a sentence-embedding model"
        cause = " ".join(str(error).split()).partition(". ")[0][:200].rstrip(".")
        raise _CannotRunError(
            f"The files in {files.folder} are not {what} that can be run ({cause}); "
            "download them again or choose another."
        ) from error
