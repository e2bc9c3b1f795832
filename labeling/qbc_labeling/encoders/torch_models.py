"""Text and image models through their own libraries, on a GPU if PyTorch has one."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from qbc_labeling.encoders.files import ModelFiles
from qbc_labeling.encoders.text_settings import MOST_TOKENS, prompt_of, shortened
from qbc_plugin.errors import QbcError

_UNTRUSTING: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}
_TEXTS_AT_ONCE = 8  # on a processor; a larger batch wastes more on padding than it saves
_TEXTS_AT_ONCE_ON_GPU = 64


class TorchText:
    side = 0

    def __init__(self, model: str, files: ModelFiles) -> None:
        from sentence_transformers import SentenceTransformer

        _prepare(model, files)
        self._model = SentenceTransformer(
            str(files.folder), device=device(), model_kwargs=dict(_WEIGHTS), **_UNTRUSTING
        )
        if (self._model.max_seq_length or 0) > MOST_TOKENS and hasattr(self._model[0], "config"):
            self._model.max_seq_length = MOST_TOKENS
        self._prompt = prompt_of(model, files)
        self.width: int = self.encode(["a"]).shape[1]

    def encode(self, inputs: Sequence[str]) -> NDArray[np.float32]:
        vectors = self._model.encode(
            [*map(shortened, inputs)],
            prompt=self._prompt,
            batch_size=_TEXTS_AT_ONCE if device() == "cpu" else _TEXTS_AT_ONCE_ON_GPU,
            show_progress_bar=False,
        )
        return np.asarray(vectors, np.float32)


class TorchImages:
    """The model sees the whole of each image, as a square. Its own processor would cut off the
    ends of one that is not square, and with them perhaps the very thing to be labelled."""

    def __init__(self, model: str, files: ModelFiles) -> None:
        _prepare(model, files)
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            files.folder, **_UNTRUSTING
        )
        network, loading = transformers.AutoModel.from_pretrained(
            files.folder, output_loading_info=True, **_WEIGHTS, **_UNTRUSTING
        )
        # Layers that the files lack are filled at random, otherwise at each start.
        lacking = [name for name in loading["missing_keys"] if "mask_token" not in name]
        if any("pooler" not in name for name in lacking):
            raise QbcError(f"The model {model!r} lacks some of its weights; choose another.")
        self._pools = not lacking
        self._network = network.to(device()).eval()
        blank = Image.new("RGB", (224, 224))
        self.side: int = self._processor(images=[blank])["pixel_values"][0].shape[-1]
        self.width: int = self.encode([blank]).shape[1]

    def encode(self, inputs: Sequence[Image.Image]) -> NDArray[np.float32]:
        squares = [
            image.resize((self.side, self.side), Image.Resampling.BICUBIC) for image in inputs
        ]
        pixels = self._processor(
            images=squares, do_resize=False, do_center_crop=False, return_tensors="pt"
        )["pixel_values"]
        # A model of both texts and images, such as CLIP, has a method for each.
        run = getattr(self._network, "get_image_features", self._network)
        with torch.inference_mode():
            outputs = run(pixel_values=pixels.to(device()))
        return np.asarray(self._pooled(outputs).flatten(1).cpu().numpy(), np.float32)

    def _pooled(self, outputs: Any) -> Any:
        if self._pools and outputs.get("pooler_output") is not None:
            return outputs["pooler_output"]
        states = outputs["last_hidden_state"]
        return states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))


def device() -> str:
    return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def _prepare(model: str, files: ModelFiles) -> None:
    """Silence the libraries, which would draw over the screen, and refuse what is not plain data.

    They are told to trust no code as well, but would then run some such models wrongly.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    steps = files.settings("modules.json")
    folders = {files.folder, *(files.folder / step["path"] for step in steps)}
    configs = [json.loads(path.read_bytes()) for f in folders for path in f.glob("*config.json")]
    foreign_step = any(not step["type"].startswith("sentence_transformers.") for step in steps)
    if foreign_step or any(map(_names_code, configs)):
        raise QbcError(
            f"The model {model!r} needs code of its own, which qbc never runs; choose another."
        )
    for folder in folders:
        if any(folder.glob("pytorch_model*.bin")) and not any(folder.glob("*.safetensors")):
            raise QbcError(
                f"The model {model!r} has pickled weights, which qbc never loads; choose one in "
                "safetensors."
            )


def _names_code(config: Any) -> bool:
    """A class that only the model's repository has, or a kernel that would come from the hub."""
    if not isinstance(config, dict):
        return False
    known = all(hasattr(transformers, name) for name in config.get("architectures") or [])
    kernel = any("implementation" in key and "/" in str(value) for key, value in config.items())
    return kernel or ("auto_map" in config and not known) or any(map(_names_code, config.values()))
