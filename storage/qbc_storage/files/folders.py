"""A folder of text files, each an item."""

from collections.abc import Iterator
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import to_cell
from qbc_storage.files.fingerprints import list_files
from qbc_storage.files.options import ReadOptions
from qbc_storage.files.source import Row, Source
from qbc_storage.files.streams import TextFile
from qbc_storage.phrases import counted


class FolderSource(Source):
    """The columns are ``file``, ``text`` and, where there are subfolders, ``folder``."""

    most_batch_rows = 100

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "folder")
        self._root, self._options = path, options
        self._files, others = list_files(path)
        if not self._files:
            raise QbcError(f"{path} holds no text files; name a file, or a folder of .txt files.")
        if others:
            self.note(
                "others",
                f"Skipped {counted(len(others), 'file')} not named as text, "
                f"such as {others[0].as_posix()!r}.",
            )
        self.length = len(self._files)
        nested = any(len(file.parts) > 1 for file in self._files)
        self.add_names(["file", "text", "folder"] if nested else ["file", "text"])

    def _rows(self) -> Iterator[Row]:
        return map(self._row, self._files)

    def _row(self, file: Path) -> Row:
        text = TextFile(self._root / file, self._options.encoding)
        if self._options.encoding is None and not text.encoding.startswith("utf"):
            guess = f"Read files such as {file.as_posix()!r} as {text.encoding}"
            self.note("encoding", f"{guess}; if letters look wrong, pass --encoding.")
        folder = "/".join(file.parts[:-1])
        return [to_cell(file.as_posix()), text.whole(), to_cell(folder)][: len(self.names)]
