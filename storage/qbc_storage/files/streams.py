"""A file's bytes and text, decompressed and within the limits."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits

BLOCK_CHARACTERS = 1 << 17  # a batch of this size fits in the processor's cache
_SAMPLE_BYTES = 1 << 23
# Unicode, and what Windows and spreadsheets write. Rarer ones would win on short files by chance.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "koi8-r"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)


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


def first_bytes(path: Path, size: int) -> bytes:
    with open_bytes(path) as (content, _):
        return content.read(size)


@contextmanager
def seekable(path: Path) -> Iterator[IO[bytes]]:
    """The content, for formats that jump about in it or are read whole."""
    with open_bytes(path) as (content, raw):
        unpacked = io.BytesIO()
        while content is not raw and unpacked.write(content.read(1 << 20)):
            limits.EXPANSION.check(path, unpacked.tell(), raw.tell())
            limits.WHOLE_FILE.check(path, unpacked.tell())
        unpacked.seek(0)
        yield raw if content is raw else unpacked


class TextFile:
    """A text file, in the given encoding or the likeliest."""

    def __init__(self, path: Path, encoding: str | None, line_end: str | None = None) -> None:
        if line_end not in (None, "lf", "crlf", "cr"):
            raise QbcError(f"{line_end!r} is not a line end; use lf, crlf or cr.")
        self.path = path
        self.encoding = encoding or _encoding_of(path)
        self.fraction, self.characters = 0.0, 0  # as far as the latest pass has read
        with open_bytes(path) as (content, _), self._decoded(content, "") as text:
            self.start = start = text.read(BLOCK_CHARACTERS).lstrip("\ufeff")
        self.doubt = ""  # a word to check the guess by, which a few letters can mislead
        if not encoding and not self.encoding.startswith("utf"):
            word = "".join(re.findall(r"\w{0,15}[^\0-\xa0]\w{0,15}", start)[:1])
            seen = f"as {self.encoding}, which gives {word!r}" if word else f"as {self.encoding}"
            self.doubt = f"{seen}; if letters look wrong, pass --encoding."
        # A bare CR ends a line only where the first line ends so: elsewhere it is part of a cell.
        bare = "\r" in start.partition("\n")[0][:-1] and (
            start.count("\r") > 2 * start.count("\n") or start.endswith("\r")
        )
        self.newline = "\r" if line_end == "cr" or (line_end is None and bare) else "\n"

    def lines(self) -> Iterator[str]:
        """Each with its line end."""
        self.characters = checked = 0
        with open_bytes(self.path) as (content, raw), self._decoded(content, self.newline) as text:
            for count, line in enumerate(iter(partial(text.readline, limits.LINE.most + 1), "")):
                self.characters += len(line)
                cost = self.characters + limits.LINE_BYTES * count
                if cost > checked + BLOCK_CHARACTERS:
                    limits.LINE.check(self.path, len(line))
                    limits.EXPANSION.check(self.path, cost, raw.tell())
                    checked, self.fraction = cost, raw.tell() / max(1, self.path.stat().st_size)
                yield line if count else line.lstrip("\ufeff")

    def whole(self) -> str:
        limits.WHOLE_FILE.check(self.path, self.path.stat().st_size)
        with seekable(self.path) as content, self._decoded(content, "") as text:
            whole = text.read().lstrip("\ufeff")
        self.characters = len(whole)
        return whole

    @contextmanager
    def _decoded(self, content: IO[bytes], newline: str) -> Iterator[io.TextIOWrapper]:
        try:
            yield io.TextIOWrapper(content, self.encoding, newline=newline)
        except LookupError as error:
            raise QbcError(f"{self.encoding!r} is not an encoding; try utf-8 or cp1252.") from error
        except UnicodeError as error:
            raise QbcError(
                f"{self.path} is not all {self.encoding} text; name its encoding with "
                "--encoding, such as cp1252, cp1251, gbk or cp932."
            ) from error


def _encoding_of(path: Path) -> str:
    import chardet  # takes 80 ms, and most commands read no file

    found = chardet.detect(
        first_bytes(path, _SAMPLE_BYTES + 1),
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    name, kind = found["encoding"], found["mime_type"]
    if name is None and kind != "application/octet-stream":  # a stray NUL is enough for that one
        raise QbcError(f"{path} is {kind}, not rows; unpack it, or give a file like CSV.")
    return "utf-8" if name in (None, "ascii", "utf-8-sig") else str(name)
