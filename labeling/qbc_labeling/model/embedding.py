"""Sentence embeddings through ONNX, from the model hub or a folder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.columns import Column
from qbc_labeling.kinds import giving
from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * MAX_TOKENS  # spares the tokenizer text that would be cut anyway
_TOKENS_PER_BATCH = 1024
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"


def texts_to_embed(frame: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """One text for each row of a parsed frame: its text columns, joined."""
    names = giving("embedding", columns)
    if not names:
        return [""] * len(frame)
    rows = zip(*(frame[name].tolist() for name in names), strict=True)
    return ["\n".join(filter(None, cells)) for cells in rows]


class Embedder:
    """A sentence-embedding model. Raises QbcError if it cannot be had."""

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise _extra_missing() from error
        folder = _folder_of(str(model))
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # its log would draw over the screen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            loaded: Any = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
            # From tokenizers 1.0 on, only a compiled tokenizer encodes.
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            self._network = onnxruntime.InferenceSession(
                str(_network_in(folder)), options, providers=["CPUExecutionProvider"]
            )
            self._pools_first_token = _pools_first_token(folder)
            self.width = self._run([self._tokens("a")]).shape[1]
        except Exception as error:  # both libraries raise bare Exception
            raise QbcError(
                f"The files in {folder} are not a sentence-embedding model that can be run; "
                "download them again or choose another with --embed-model."
            ) from error

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, shape (len(texts), width). A blank text gives zeros."""
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for position, text in enumerate(texts):
            if text.strip():
                tokens = self._tokens(text)
                by_length.setdefault(len(tokens), []).append((position, tokens))
        # Texts of one length need no padding, so a vector does not depend on its batch.
        for length, group in by_length.items():
            step = max(1, _TOKENS_PER_BATCH // max(length, 1))
            for start in range(0, len(group), step):
                positions, batch = zip(*group[start : start + step], strict=True)
                vectors[list(positions)] = self._run(batch)
        return vectors

    def _tokens(self, text: str) -> list[int]:
        text = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        encoding = self._tokenizer.encode(text)
        pairs = zip(encoding.ids, encoding.attention_mask, strict=True)
        tokens = [int(token) for token, real in pairs if real]
        return tokens if len(tokens) <= MAX_TOKENS else [*tokens[: MAX_TOKENS - 1], tokens[-1]]

    def _run(self, batch: Sequence[list[int]]) -> NDArray[np.float32]:
        tokens = np.array(batch, dtype=np.int64)
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        feed = {port.name: known[port.name] for port in self._network.get_inputs()}
        states = self._network.run(None, feed)[0]
        if states.ndim == 3:
            states = states[:, 0] if self._pools_first_token else states.mean(axis=1)
        lengths = np.linalg.norm(states, axis=1, keepdims=True)
        return np.asarray(states / np.maximum(lengths, 1e-12), dtype=np.float32)


@lru_cache(maxsize=1)
def shared_embedder(model: str) -> Embedder:
    """The model, loaded once. Fitted models keep only its name, so that they can be saved."""
    return Embedder(model)


def _extra_missing() -> QbcError:
    return QbcError("Embeddings need ONNX Runtime; install qbc with its `embed` extra.")


def _network_in(folder: Path) -> Path | None:
    return next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)


def _is_complete(folder: Path) -> bool:
    return _network_in(folder) is not None and (folder / _TOKENIZER).is_file()


def _pools_first_token(folder: Path) -> bool:
    settings = folder / _POOLING
    return settings.is_file() and bool(
        json.loads(settings.read_bytes()).get("pooling_mode_cls_token")
    )


def _folder_of(model: str) -> Path:
    local = Path(model).expanduser()
    folder = local if local.is_dir() else _download(model)
    if not _is_complete(folder):
        raise QbcError(
            f"The embedding model {model!r} lacks {_TOKENIZER} or {_NETWORKS[0]}; "
            f"choose one exported to ONNX, such as {DEFAULT_MODEL}."
        )
    return folder


def _download(model: str) -> Path:
    """The model's folder in the hub's cache. A model already there needs no network."""
    try:
        import huggingface_hub as hub
        from huggingface_hub.errors import EntryNotFoundError
        from huggingface_hub.utils.tqdm import disable_progress_bars
    except ImportError as error:
        raise _extra_missing() from error

    disable_progress_bars()
    try:
        cached = hub.try_to_load_from_cache(model, _TOKENIZER)
        tokenizer = cached if isinstance(cached, str) else hub.hf_hub_download(model, _TOKENIZER)
        folder = Path(tokenizer).parent
        for name in (_POOLING, *_NETWORKS):
            if not _is_complete(folder):
                with suppress(EntryNotFoundError):
                    hub.hf_hub_download(model, name)
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        raise QbcError(
            f"The embedding model {model!r} is not a folder and could not be downloaded; "
            "check the name and the network, or give a folder with --embed-model."
        ) from error
    return folder
