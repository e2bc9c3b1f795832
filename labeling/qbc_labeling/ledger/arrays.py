"""Named arrays as bytes, in NumPy's ``.npz`` format and without pickle.

Codes that are Python's own integers go as byte strings: the code plus 1, least byte first.
"""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack_arrays(arrays: Mapping[str, NDArray[Any]], *, compress: bool = False) -> bytes:
    buffer = io.BytesIO()
    plain: dict[str, Any] = {
        name: _as_bytes(array) if array.dtype == object else array for name, array in arrays.items()
    }
    (np.savez_compressed if compress else np.savez)(buffer, **plain)
    return buffer.getvalue()


def unpack_arrays(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as saved:
        return {name: _as_codes(a) if a.dtype.kind == "S" else a for name, a in saved.items()}


def _as_bytes(codes: NDArray[Any]) -> NDArray[np.bytes_]:
    values = (codes + 1).ravel().tolist()
    width = max(values, default=0).bit_length() // 8 + 1
    joined = b"".join([value.to_bytes(width, "little") for value in values])
    return np.frombuffer(joined, f"S{width}").reshape(codes.shape)


def _as_codes(strings: NDArray[np.bytes_]) -> NDArray[Any]:
    codes = [int.from_bytes(each, "little") - 1 for each in strings.ravel().tolist()]
    return np.array(codes, object).reshape(strings.shape)
