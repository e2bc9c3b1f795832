"""A file's bytes and text, decompressed and within the limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits

BLOCK_CHARACTERS = 1 << 17  # its cells fit in the processor's cache
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 23


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The content, and the file on disk, whose position tells how far reading has come."""
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if zipped else raw, raw
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise QbcError(f"{path} is a damaged or incomplete gzip file; get a new copy.") from error
    except OSError as error:
        raise QbcError(f"Cannot read {path}: {error.strerror}; check the file.") from error


@contextmanager
def seekable(path: Path) -> Iterator[IO[bytes]]:
    """The content, for formats that jump about in it."""
    with open_bytes(path) as (content, raw):
        if content is raw:
            yield raw
            return
        unpacked = io.BytesIO()
        while block := content.read(1 << 20):
            unpacked.write(block)
            check_expansion(path, raw.tell(), unpacked.tell())
            check_fits(path, unpacked.tell())
        unpacked.seek(0)
        yield unpacked


def first_bytes(path: Path, size: int) -> bytes:
    with open_bytes(path) as (content, _):
        return content.read(size)


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * packed):
        raise QbcError(
            f"{path} grows more than {limits.EXPANSION} times when decompressed, which is the "
            "limit; if you trust it, save it as uncompressed CSV first."
        )


class TextFile:
    """A text file, read in blocks of whole lines."""

    def __init__(self, path: Path, encoding: str | None, line_end: str | None = None) -> None:
        if line_end not in (None, "lf", "crlf", "cr"):
            raise QbcError(f"{line_end!r} is not a line end; use lf, crlf or cr.")
        self.path = path
        self.encoding = encoding or _encoding_of(path)
        self.fraction = 0.0
        with self._open("") as (text, _):
            self.start = start = text.read(BLOCK_CHARACTERS).lstrip("\ufeff")
        # A bare CR ends a line only where the first line ends so: elsewhere it is part of a cell.
        bare = "\r" in start.partition("\n")[0][:-1] and (
            start.count("\r") > 2 * start.count("\n") or start.endswith("\r")
        )
        self.newline = "\r" if line_end == "cr" or (line_end is None and bare) else "\n"

    def blocks(self) -> Iterator[str]:
        size, characters = max(1, self.path.stat().st_size), 0
        with self._open(self.newline) as (text, raw):
            while block := text.read(BLOCK_CHARACTERS):
                rest = text.readline(limits.LINE_CHARACTERS)
                if len(rest) == limits.LINE_CHARACTERS:
                    raise QbcError(
                        f"{self.path} has a line of over {limits.LINE_CHARACTERS:,} characters, "
                        "which is the limit; put each item on a line of its own."
                    )
                block = (block if characters else block.lstrip("\ufeff")) + rest
                characters += len(block)
                check_expansion(self.path, raw.tell(), characters)
                self.fraction = raw.tell() / size
                yield block

    def whole(self) -> str:
        parts, characters = [], 0
        with self._open("") as (text, raw):
            while block := text.read(BLOCK_CHARACTERS):
                parts.append(block)
                characters += len(block)
                check_expansion(self.path, raw.tell(), characters)
                check_fits(self.path, max(characters, self.path.stat().st_size))
        return "".join(parts).lstrip("\ufeff")

    @contextmanager
    def _open(self, newline: str) -> Iterator[tuple[io.TextIOWrapper, IO[bytes]]]:
        with open_bytes(self.path) as (content, raw):
            try:
                text = io.TextIOWrapper(content, self.encoding, newline=newline)
            except LookupError as error:
                raise QbcError(
                    f"{self.encoding!r} is not an encoding; try utf-8, utf-16 or cp1252."
                ) from error
            try:
                yield text, raw
            except UnicodeError as error:
                raise QbcError(
                    f"{self.path} is not all {self.encoding} text; name its encoding with "
                    "--encoding, such as cp1252 or latin-1."
                ) from error


def check_fits(path: Path, size: int) -> None:
    if size > limits.WHOLE_FILE_BYTES:
        raise QbcError(
            f"{path} holds over {limits.WHOLE_FILE_BYTES >> 30} GB, the limit for a format that "
            "is read whole; save it as CSV, JSON Lines or Parquet."
        )


def _encoding_of(path: Path) -> str:
    sample = first_bytes(path, _SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES and (end := sample.rfind(b"\n")) > 0:
        sample = sample[: end - (end % 2 and sample[end - 1] == 0)]  # not in mid-character
    # Scoring is turned off, since a table is no prose: what counts is which encodings fit.
    fitting = from_bytes(
        sample, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, language_threshold=1
    )
    names = {name for match in fitting for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in names), "utf_8").replace("_", "-")
