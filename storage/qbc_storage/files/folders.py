"""A folder of text files or of images, each an item."""

from collections.abc import Iterator
from pathlib import Path

from qbc_plugin.errors import QbcError
from qbc_storage.files.cells import to_cell
from qbc_storage.files.fingerprints import is_image_name, list_files
from qbc_storage.files.source import ReadOptions, Row, Source
from qbc_storage.files.streams import TextFile
from qbc_storage.phrases import counted


def open_folder(path: Path, options: ReadOptions) -> Source:
    """As text files, unless it holds more images than those."""
    texts, others = list_files(path)
    images = sum(map(is_image_name, others))
    if options.format == "images" or (images > len(texts) and options.format != "texts"):
        return ImageFolderSource(path)
    return FolderSource(path, options, texts, others)


class ImageFolderSource(Source):
    """The columns are ``file`` and, where there are subfolders, ``folder``."""

    most_batch_rows = 100
    rows_are_files = True

    def __init__(self, path: Path) -> None:
        super().__init__(path, "images")
        self._files, others = list_files(path, images=True)
        if not self._files:
            raise QbcError(f"{path} holds no images; name a folder of JPEG, PNG, WebP or TIFF.")
        if others:
            skipped = f"Skipped {counted(len(others), 'file')} not named as an image that qbc reads"
            self.note("others", f"{skipped}, such as {others[0].as_posix()!r}.")
        self.length = len(self._files)
        nested = any(len(file.parts) > 1 for file in self._files)
        self.add_names(["file", "folder"] if nested else ["file"])
        self.kinds, self.roles = {"file": "image"}, {"folder": "ignore"}

    def _rows(self) -> Iterator[Row]:
        for file in self._files:
            yield [to_cell(file.as_posix()), to_cell("/".join(file.parts[:-1]))][: len(self.names)]


class FolderSource(Source):
    """The columns are ``file``, ``text`` and, where there are subfolders, ``folder``."""

    most_batch_rows = 100

    def __init__(
        self, path: Path, options: ReadOptions, files: list[Path], others: list[Path]
    ) -> None:
        super().__init__(path, "folder")
        self._root, self._options, self._files = path, options, files
        if not self._files:
            raise QbcError(
                f"{path} holds no text files or images; name a file, a folder of .txt files, or "
                "one of JPEG, PNG, WebP or TIFF."
            )
        if others:
            skipped = f"Skipped {counted(len(others), 'file')} not named as text"
            hint = "; --format images reads the images instead" * any(map(is_image_name, others))
            self.note("others", f"{skipped}, such as {others[0].as_posix()!r}{hint}.")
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
