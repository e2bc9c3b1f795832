"""Image files as pixels: the same way for the encoder, the screen and the report."""

from __future__ import annotations

import hashlib
import threading
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from qbc_plugin.errors import QbcError

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")
MOST_PIXELS = 120_000_000
MOST_BYTES = 500_000_000
# Pillow knows more, but hands some of them to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_BACKDROP = (200, 200, 200)  # behind transparent parts: black ink and white ink both show on it
_warning_filters = threading.Lock()  # they belong to the whole process


class UnreadableImageError(QbcError):
    def __init__(self, path: str, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"The image {self.path} {self.fault}; mend it, or leave its row out."


def read_image(path: str, side: int) -> Image:
    """In RGB, upright and opaque. A large one is shrunk to no less than ``side`` pixels a side."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with _opened(path) as image:
            image.draft(None, (side, side))  # a JPEG then decodes several times as fast
            image.load()
            with suppress(Exception):  # damaged EXIF leaves the pixels as good as they were
                ImageOps.exif_transpose(image, in_place=True)
            return _in_rgb(image).reduce(max(1, min(image.size) // side))
    except UnreadableImageError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(path) from None
    except UnidentifiedImageError:
        raise UnreadableImageError(path, "is not a JPEG, PNG, WebP, TIFF, BMP or GIF") from None
    except PermissionError:
        raise UnreadableImageError(path, "may not be read") from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise UnreadableImageError(path, "is damaged") from error


def fault_of(path: str) -> str | None:
    """Why the image can't be read, in words that follow its name."""
    try:
        read_image(path, 1)
    except UnreadableImageError as error:
        return error.fault
    return None


def file_digest(path: str) -> str | None:
    """The same for identical files. None where there is no file that could be an image."""
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        if Path(path).is_file() and 0 < status.st_size <= MOST_BYTES:
            return _digest(path, status.st_size, status.st_mtime_ns)
    return None


@lru_cache(maxsize=100_000)
def _digest(path: str, *_version: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_file(path: str) -> bool:
    with suppress(OSError, ValueError):  # a cell may be too long for a path, or hold a NUL
        return Path(path).is_file()
    return False


def _opened(path: str) -> Image:
    """Only its header is read, so one that is too large is refused at once."""
    from PIL import Image

    if not is_file(path):
        raise UnreadableImageError(path, "is missing")
    if Path(path).stat().st_size > MOST_BYTES:
        raise UnreadableImageError(path, f"is over the limit of {MOST_BYTES // 10**6} MB")
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        image = Image.open(path, formats=_FORMATS)
    if image.width * image.height > MOST_PIXELS:
        image.close()
        raise _too_many_pixels(path)
    return image


def _too_many_pixels(path: str) -> UnreadableImageError:
    return UnreadableImageError(path, f"is over the limit of {MOST_PIXELS // 10**6} megapixels")


def _in_rgb(image: Image) -> Image:
    from PIL import Image

    if image.mode[0] in "IF":
        return _stretched(image).convert("RGB")
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    see_through, opaque = image.convert("RGBA"), Image.new("RGB", image.size, _BACKDROP)
    opaque.paste(see_through, mask=see_through)
    return opaque


def _stretched(image: Image) -> Image:
    """Grey levels of 16 or 32 bits seldom fill their range, and Pillow would clip them at 255."""
    import numpy as np
    from PIL import Image

    levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    levels -= levels.min()
    levels *= 255 / (levels.max() or 1)
    return Image.fromarray(levels.round().astype(np.uint8))
