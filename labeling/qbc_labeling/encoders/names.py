"""Which encoder is meant. Nothing here loads a library."""

import os
import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, Self

from qbc_plugin.errors import QbcError

Runtime = Literal["torch", "onnx"]
Names = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None

_KEY = re.compile(r"(image:)?(.*?)(?:@([0-9a-f]{40}))?", re.DOTALL)
_MODULES = {
    "torch": ("torch", "transformers", "sentence_transformers"),
    "onnx": ("onnxruntime", "tokenizers", "huggingface_hub"),
}


class Encoder(NamedTuple):
    """As text, it is the key under which sessions and saved models record their vectors.

    The first release recorded no revision, so such a key stands for its way of reading text.
    """

    model: str  # a name on the hub, or a folder
    revision: str | None = None  # the hub's commit, or a digest of the folder's files
    of_images: bool = False

    @classmethod
    def parse(cls, key: str) -> Self:
        parts = _KEY.fullmatch(key)
        assert parts is not None
        return cls(parts[2], parts[3], bool(parts[1]))

    def __str__(self) -> str:
        return "image:" * self.of_images + self.model + f"@{self.revision}" * bool(self.revision)

    @property
    def title(self) -> str:
        return Path(self.model).name

    def admits(self, other: Self) -> bool:
        """Whether ``other`` is this one, at any revision if none is asked for."""
        return other in (self, self._replace(revision=self.revision or other.revision))


def listed(names: Names) -> tuple[str, ...]:
    given = [names] if isinstance(names, str | os.PathLike) else names or ()
    return tuple(dict.fromkeys(os.fspath(name) for name in given if name))


def as_setting(names: Names) -> str | tuple[str, ...] | None:
    """A folder gets its whole path, so that a session finds it from any other folder."""
    found = listed(map(_anchored, listed(names)))
    return found[0] if len(found) == 1 else found or None


def _anchored(name: str) -> str:
    encoder = Encoder.parse(name)
    folder = local_folder(encoder.model)
    return str(encoder._replace(model=str(folder))) if folder else name


def local_folder(model: str) -> Path | None:
    path = os.path.expanduser(model)  # noqa: PTH111 (Path's raises on an unknown user)
    return Path(path).resolve() if os.path.isdir(path) else None  # noqa: PTH112


def runtimes() -> list[Runtime]:
    """Those that are installed, the more able first."""
    each: list[Runtime] = ["torch", "onnx"]
    return [runtime for runtime in each if all(map(find_spec, _MODULES[runtime]))]


def extra_missing(*, for_images: bool) -> QbcError:
    if for_images:
        return QbcError("Learning from images needs PyTorch; install qbc with its `torch` extra.")
    return QbcError(
        "Embeddings need PyTorch or ONNX Runtime; install qbc with its `torch` extra, or with "
        "the lighter `embed` extra."
    )
