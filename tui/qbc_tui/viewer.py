"""Opening an image in the system's own viewer."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from qbc_labeling.images import SUFFIXES, fault_of
from qbc_plugin.errors import QbcError

_START_SECONDS = 0.5  # a viewer that cannot start has failed by then


def open_in_viewer(path: str) -> None:
    """The system chooses the program by a file's name or content, so both must be an image's."""
    if fault := fault_of(path):
        raise QbcError(f"{path} {fault}, so it is not opened.")
    file = Path(path).resolve()
    if file.suffix.lower() not in SUFFIXES:
        raise QbcError(f"{file} is not named as an image, so it is not opened.")
    opener = "open" if sys.platform == "darwin" else "xdg-open"
    try:
        if sys.platform == "win32":
            os.startfile(file)
            return
        quiet = subprocess.DEVNULL
        viewer = subprocess.Popen(
            [opener, file], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise _no_viewer(file) from error
    with suppress(subprocess.TimeoutExpired):
        if viewer.wait(_START_SECONDS):
            raise _no_viewer(file)


def _no_viewer(file: Path) -> QbcError:
    return QbcError(f"No viewer could be started here; the image is {file}.")
