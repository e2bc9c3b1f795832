"""A model's files, from a folder or the hub. Neither code nor pickled weights are ever fetched."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qbc_labeling.encoders.names import Encoder, Runtime, local_folder
from qbc_plugin.errors import QbcError

_SETTINGS = ["*.json", "*.txt", "*.model"]
_OTHER_RUNTIMES = ["openvino/*", "coreml/*"]
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = {
    "torch": ["model*.safetensors", "*/model*.safetensors"],
    # A large network keeps its numbers beside it, in a file such as model.onnx_data.
    "onnx": [f"{network}*" for network in _NETWORKS],
}
_NEEDS = {"torch": "weights in safetensors", "onnx": f"tokenizer.json and {_NETWORKS[0]}"}


class ModelFiles(NamedTuple):
    folder: Path
    runtime: Runtime
    revision: str

    @property
    def network(self) -> Path:
        return next(path for name in _NETWORKS if (path := self.folder / name).is_file())

    def settings(self, name: str) -> Any:
        """What a JSON file holds; nothing if the model has no such file."""
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}


def cached_files(encoder: Encoder, runtimes: Sequence[Runtime]) -> ModelFiles | None:
    """Those of an earlier download, which need no network."""
    import huggingface_hub as hub

    for name in ("config.json", "tokenizer.json"):
        with suppress(ValueError):  # it is not a name that the hub could have
            path = hub.try_to_load_from_cache(encoder.model, name, revision=encoder.revision)
            if isinstance(path, str) and (runtime := _runtime_for(Path(path).parent, runtimes)):
                return ModelFiles(Path(path).parent, runtime, Path(path).parent.name)
    return None


def model_files(encoder: Encoder, runtimes: Sequence[Runtime], *, again: bool) -> ModelFiles:
    """For the first of the ``runtimes`` that can run the model. ``again`` asks the hub anyway."""
    if folder := local_folder(encoder.model):
        return _in_folder(encoder, folder, runtimes)
    cached = cached_files(encoder, runtimes)
    # The first release fetched too few of the settings for anything but its own way of reading.
    if cached and not again and (cached.folder / "config.json").is_file():
        return cached
    try:
        return _download(
            encoder._replace(revision=cached.revision) if cached else encoder, runtimes
        )
    except _NotServedError:
        if cached and not again and not encoder.revision:
            return cached
        raise


def _in_folder(encoder: Encoder, folder: Path, runtimes: Sequence[Runtime]) -> ModelFiles:
    if (runtime := _runtime_for(folder, runtimes)) is None:
        raise _lacking(encoder, runtimes)
    revision = _digest(folder)
    if encoder.revision not in (None, revision):
        option = "--image-model" if encoder.of_images else "--embed-model"
        raise QbcError(
            f"The model in {folder} has changed since it made these vectors; put it back, or have "
            f"all rows encoded again with {option} {folder}@{revision}."
        )
    return ModelFiles(folder, runtime, revision)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    patterns = [*_SETTINGS, "*/*.json", *_WEIGHTS["torch"], *_WEIGHTS["onnx"]]
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _runtime_for(folder: Path, runtimes: Sequence[Runtime]) -> Runtime | None:
    has = {
        "torch": any(any(folder.glob(pattern)) for pattern in _WEIGHTS["torch"]),
        "onnx": (folder / "tokenizer.json").is_file()
        and any((folder / name).is_file() for name in _NETWORKS),
    }
    return next((runtime for runtime in runtimes if has[runtime]), None)


class _NotServedError(QbcError):
    pass


def _download(encoder: Encoder, runtimes: Sequence[Runtime]) -> ModelFiles:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def fetch(patterns: list[str], revision: str) -> Path:
        return Path(
            hub.snapshot_download(
                encoder.model,
                revision=revision,
                allow_patterns=patterns,
                ignore_patterns=_OTHER_RUNTIMES,
            )
        )

    disable_progress_bars()
    try:
        # Without this call, a hub out of reach would pass for a model that lacks files.
        hub.model_info(encoder.model, revision=encoder.revision)
        # The weights come last, so that a folder which has them has the settings too.
        folder = fetch(_SETTINGS, encoder.revision or "main")
        for runtime in runtimes:
            if _runtime_for(fetch(_WEIGHTS[runtime], folder.name), [runtime]):
                return ModelFiles(folder, runtime, folder.name)
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        raise _not_served(encoder, error) from error
    raise _lacking(encoder, runtimes)


def _not_served(encoder: Encoder, error: Exception) -> QbcError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
        at = f" at revision {encoder.revision}" * bool(encoder.revision)
        return _NotServedError(
            f"The model {encoder.model!r} is not a folder, and the hub does not give it out{at}; "
            "check the name, or log in with `hf auth login` if it is private."
        )
    if isinstance(error, OSError) and error.filename:
        return QbcError(
            f"Cannot save the model to {error.filename}: {error.strerror}; set HF_HOME."
        )
    return _NotServedError(
        f"The model {encoder.model!r} could not be downloaded, since the hub cannot be reached; "
        "check the network, or give a folder that holds the model."
    )


def _lacking(encoder: Encoder, runtimes: Sequence[Runtime]) -> QbcError:
    needs = " or ".join(_NEEDS[runtime] for runtime in runtimes)
    if "torch" not in runtimes:
        remedy = "install qbc's `torch` extra, or choose a model that was exported to ONNX"
    elif "onnx" in runtimes or encoder.of_images:
        remedy = "choose another, since pickled weights are never loaded"
    else:
        remedy = "install qbc's `embed` extra if it is in ONNX; pickled weights are never loaded"
    return QbcError(f"The model {encoder.model!r} lacks {needs}; {remedy}.")
