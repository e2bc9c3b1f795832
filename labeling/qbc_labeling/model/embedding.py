"""From parsed rows to vectors: of their text, or of their images."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from qbc_labeling.columns import Column
from qbc_labeling.encoders import loading, progress
from qbc_labeling.encoders.names import Encoder, listed
from qbc_labeling.images import UnreadableImageError, read_image
from qbc_labeling.kinds import giving
from qbc_labeling.model.views import Array, unit_rows
from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    import pandas as pd

Vectors = dict[str, Array]  # by encoder, each with a row for every item
EncoderKeys = str | Sequence[str] | None
OnFault = Callable[[UnreadableImageError], None]  # unless it raises, the image counts as a gap

_READERS = 4


def rows_at_once(encoder: Encoder) -> int:
    """About a second's work for one core."""
    return 8 if encoder.of_images else 64


def texts_to_embed(frame: pd.DataFrame, columns: Sequence[Column]) -> list[str]:
    """One text for each row of a parsed frame: its text columns, joined."""
    names = giving("embedding", columns)
    if not names:
        return [""] * len(frame)
    rows = zip(*(frame[name].tolist() for name in names), strict=True)
    return ["\n".join(filter(None, cells)) for cells in rows]


def encode_rows(
    loaded: loading.Loaded, frame: pd.DataFrame, columns: Sequence[Column], on_fault: OnFault
) -> Array:
    """Unit vectors, and zeros for a gap. Those of several columns of images stand side by side."""
    if not loaded.encoder.of_images:
        return _of_texts(loaded, texts_to_embed(frame, columns))
    each = [_of_images(loaded, frame[n].tolist(), on_fault) for n in giving("pixels", columns)]
    return unit_rows(np.hstack(each))


def encode_frame(keys: EncoderKeys, frame: pd.DataFrame, columns: Sequence[Column]) -> Vectors:
    """For a saved model, which has no way to answer for an image that it cannot read."""

    def refuse(error: UnreadableImageError) -> None:
        raise error

    vectors = {}
    for key in listed(keys):
        loaded = loading.load(Encoder.parse(key))
        steps = progress.in_steps(max(len(frame), 1), 4 * rows_at_once(loaded.encoder))
        parts = [encode_rows(loaded, frame.iloc[step], columns, refuse) for step in steps]
        vectors[key] = np.vstack(parts)
    return vectors


def encode_names(keys: EncoderKeys, texts: Sequence[str]) -> Vectors:
    """By each text model that can be had: a session's own vectors serve without the others."""
    vectors = {}
    for encoder in map(Encoder.parse, listed(keys)):
        if not encoder.of_images:
            with suppress(QbcError):
                vectors[str(encoder)] = _of_texts(loading.load(encoder), texts)
    return vectors


def _of_texts(loaded: loading.Loaded, texts: Sequence[str]) -> Array:
    return _encoded(loaded, [text if text.strip() else None for text in texts])


def _of_images(loaded: loading.Loaded, paths: Iterable[str], on_fault: OnFault) -> Array:
    def read(path: str) -> Any:
        try:
            return read_image(path, loaded.model.side) if path else None
        except UnreadableImageError as error:
            return on_fault(error)

    with ThreadPoolExecutor(_READERS) as readers:
        return _encoded(loaded, [*readers.map(read, paths)])


def _encoded(loaded: loading.Loaded, inputs: Sequence[Any]) -> Array:
    vectors = np.zeros((len(inputs), loaded.model.width), np.float32)
    if filled := [place for place, each in enumerate(inputs) if each is not None]:
        try:
            vectors[filled] = loaded.model.encode([inputs[place] for place in filled])
        except Exception as error:  # a GPU's memory may be full, for one
            cause = " ".join(str(error).split())[:200].rstrip(".")
            raise QbcError(
                f"The model {loaded.encoder.model!r} failed ({cause}); try again, or use another."
            ) from error
    return unit_rows(np.nan_to_num(vectors))
