"""Sentence embeddings through ONNX Runtime, which is light and needs no PyTorch."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from qbc_labeling.encoders.files import ModelFiles
from qbc_labeling.encoders.text_settings import MOST_TOKENS, most_tokens, prompt_of, shortened
from qbc_plugin.errors import QbcError

_TOKENS_PER_BATCH = 1024
_POOLED_OUTPUT = "sentence_embedding"
_PLAIN_STEPS = ("Transformer", "Pooling", "Normalize")
# By sentence-transformers' name: its older flag, and the pooling of (texts, tokens, width).
_POOLINGS: dict[str, tuple[str, Callable[[NDArray[Any]], Any]]] = {
    "cls": ("cls_token", lambda states: states[:, 0]),
    "max": ("max_tokens", lambda states: states.max(axis=1)),
    "mean": ("mean_tokens", lambda states: states.mean(axis=1)),
    "mean_sqrt_len_tokens": (
        "mean_sqrt_len_tokens",
        lambda states: states.sum(axis=1) / states.shape[1] ** 0.5,
    ),
    "weightedmean": (
        "weightedmean_tokens",
        lambda states: np.average(states, axis=1, weights=np.arange(1, states.shape[1] + 1)),
    ),
    "lasttoken": ("lasttoken", lambda states: states[:, -1]),
}


class OnnxText:
    """``as_first_released`` keeps to that release's reading, which stored vectors rest on: as many
    tokens as tokenizer.json allows, no prompt, and the mean or the first token."""

    side = 0

    def __init__(self, model: str, files: ModelFiles, *, as_first_released: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # its log would draw over the screen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._network = onnxruntime.InferenceSession(
            str(files.network), options, providers=["CPUExecutionProvider"]
        )
        outputs = [port.name for port in self._network.get_outputs()]
        tokenizer = files.settings("tokenizer.json")
        self._output, self._prompt = outputs[0], ""
        if as_first_released:
            first = files.settings("1_Pooling/config.json").get("pooling_mode_cls_token")
            self._poolings = ["cls" if first else "mean"]
        else:
            cut = {"direction": "Right", "strategy": "LongestFirst", "stride": 0}
            tokenizer |= {"truncation": cut | {"max_length": most_tokens(files)}, "padding": None}
            self._prompt = prompt_of(model, files)
            self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]
            self._poolings = [] if _POOLED_OUTPUT in outputs else _poolings(model, files)
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(tokenizer))
        # From tokenizers 1.0 on, only a compiled tokenizer encodes.
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self.width: int = self._run([self._tokens("a")]).shape[1]

    def encode(self, inputs: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(inputs), self.width), dtype=np.float32)
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for position, tokens in enumerate(map(self._tokens, inputs)):
            by_length.setdefault(len(tokens), []).append((position, tokens))
        # Texts of one length need no padding, so a vector does not depend on its batch.
        for length, group in by_length.items():
            step = max(1, _TOKENS_PER_BATCH // max(length, 1))
            for start in range(0, len(group), step):
                positions, batch = zip(*group[start : start + step], strict=True)
                vectors[list(positions)] = self._run(batch)
        return vectors

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(self._prompt + shortened(text))
        pairs = zip(encoding.ids, encoding.attention_mask, strict=True)
        tokens = [int(token) for token, real in pairs if real]
        return tokens if len(tokens) <= MOST_TOKENS else [*tokens[: MOST_TOKENS - 1], tokens[-1]]

    def _run(self, batch: Sequence[list[int]]) -> NDArray[Any]:
        tokens = np.array(batch, dtype=np.int64)
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
            "position_ids": np.zeros_like(tokens) + np.arange(tokens.shape[1]),
        }
        feed = {port.name: known[port.name] for port in self._network.get_inputs()}
        states: NDArray[Any] = self._network.run([self._output], feed)[0]
        if states.ndim == 2:
            return states
        return np.hstack([_POOLINGS[name][1](states) for name in self._poolings])


def _poolings(model: str, files: ModelFiles) -> list[str]:
    steps = {step["type"].rpartition(".")[2]: step for step in files.settings("modules.json")}
    settings = files.settings(f"{steps.get('Pooling', {}).get('path', '1_Pooling')}/config.json")
    if steps.keys() - set(_PLAIN_STEPS) or not settings.get("include_prompt", True):
        raise QbcError(
            f"The model {model!r} has steps that its ONNX file leaves out; install qbc's `torch` "
            "extra to run it."
        )
    flagged = [
        name for name, (flag, _) in _POOLINGS.items() if settings.get(f"pooling_mode_{flag}")
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    return [named] if isinstance(named, str) else list(named)
