"""A folder of text files, each an item."""

from collections.abc import Iterator
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import to_cell
from qbc_storage.files.fingerprints import list_files
from qbc_storage.files.source import ReadOptions, Row, Source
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
            skipped = f"Skipped {counted(len(others), 'file')} not named as text"
            self.note("others", f"{skipped}, such as {others[0].as_posix()!r}.")
        self.length = len(self._files)
        nested = any(len(file.parts) > 1 for file in self._files)
        self.add_names(["file", "text", "folder"] if nested else ["file", "text"])

    def _rows(self) -> Iterator[Row]:
        return map(self._row, self._files)

    def _row(self, file: Path) -> Row:
        text = TextFile(self._root / file, self._options.encoding)
        if text.doubt:
            self.note("encoding", f"Read files such as {file.as_posix()!r} {text.doubt}")
        folder = "/".join(file.parts[:-1])
        return [to_cell(file.as_posix()), text.whole(), to_cell(folder)][: len(self.names)]
