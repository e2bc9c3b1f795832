"""What is at a path, and whether it is still the same."""

import hashlib
import os
from pathlib import Path

from qbc_plugin.errors import QbcError

_SUFFIXES = {"", ".txt", ".text", ".md", ".rst", ".eml", ".html", ".htm", ".log"}


def list_files(root: Path) -> tuple[list[Path], list[Path]]:
    """The text files below ``root`` and the other files, sorted. Hidden ones are neither."""

    def refuse(error: OSError) -> None:
        raise QbcError(f"Cannot read {error.filename}: {error.strerror}; check the folder.")

    texts: list[Path] = []
    others: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in (Path(folder, name) for name in names if not name.startswith(".")):
            suffix = file.with_name(file.name.removesuffix(".gz")).suffix.lower()
            is_text = (suffix in _SUFFIXES or suffix[1:].isdigit()) and file.is_file()
            (texts if is_text else others).append(file.relative_to(root))
    return sorted(texts), sorted(others)


def is_database(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on names that are too long)
        return False
    # Closing a file drops this process's locks on it, so one that may be in use is not opened.
    if Path(path).suffix == ".qbc" or Path(f"{Path(path).resolve()}-wal").exists():
        return True
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def stamp(path: Path) -> list[int]:
    """Count, size and time: cheap, and different after nearly any change."""
    stats = [file.stat() for file in _files(path)]
    return [len(stats), sum(s.st_size for s in stats), sum(s.st_mtime_ns for s in stats) % 2**53]


def content_digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in _files(path):
        if file != path:
            digest.update(os.fsencode(file.relative_to(path).as_posix()) + b"\0")
        with file.open("rb") as raw:
            hashlib.file_digest(raw, lambda: digest)
    return digest.hexdigest()


def _files(path: Path) -> list[Path]:
    return [path / file for file in list_files(path)[0]] if path.is_dir() else [path]
