"""Which files of a folder are items."""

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
