"""What is at a path, and whether it is still the same."""

import hashlib
import os
from pathlib import Path

from qbc_plugin.errors import QbcError

_SUFFIXES = {"", ".txt", ".text", ".md", ".rst", ".eml", ".html", ".htm", ".log"}
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")


def list_files(root: Path, *, images: bool = False) -> tuple[list[Path], list[Path]]:
    """The text files or images below ``root``, and the others, sorted. Hidden ones are neither."""

    def refuse(error: OSError) -> None:
        raise QbcError(f"Cannot read {error.filename}: {error.strerror}; check the folder.")

    wanted: list[Path] = []
    others: list[Path] = []
    for folder, subfolders, names in os.walk(root, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in (Path(folder, name) for name in names if not name.startswith(".")):
            fits = (is_image_name(file) if images else _is_text_name(file)) and file.is_file()
            (wanted if fits else others).append(file.relative_to(root))
    return sorted(wanted), sorted(others)


def is_image_name(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES


def _is_text_name(file: Path) -> bool:
    suffix = file.with_name(file.name.removesuffix(".gz")).suffix.lower()
    return suffix in _SUFFIXES or suffix[1:].isdigit()


def is_database(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on names that are too long)
        return False
    # Closing a file drops this process's locks on it, so one that may be in use is not opened.
    if Path(path).suffix == ".qbc" or Path(f"{Path(path).resolve()}-wal").exists():
        return True
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def stamp(path: Path, *, images: bool = False) -> list[int]:
    """Count, size and time: cheap, and different after nearly any change."""
    stats = [file.stat() for file in _files(path, images)]
    return [len(stats), sum(s.st_size for s in stats), sum(s.st_mtime_ns for s in stats) % 2**53]


def content_digest(path: Path, *, images: bool = False) -> str:
    """Of images only the names and sizes count, since reading them all would take too long."""
    digest = hashlib.sha256()
    for file in _files(path, images):
        if file != path:
            digest.update(os.fsencode(file.relative_to(path).as_posix()) + b"\0")
        if images:
            digest.update(b"%d\0" % file.stat().st_size)
            continue
        with file.open("rb") as raw:
            hashlib.file_digest(raw, lambda: digest)
    return digest.hexdigest()


def _files(path: Path, images: bool) -> list[Path]:
    return [path / file for file in list_files(path, images=images)[0]] if path.is_dir() else [path]
