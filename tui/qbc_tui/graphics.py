"""How this terminal can show an image."""

import os
import select
import sys
from importlib.util import find_spec
from typing import Literal, NamedTuple

_PATIENCE_SECONDS = 1


class Graphics(NamedTuple):
    protocol: Literal["blocks", "sixel", "kitty"] = "blocks"
    cell: tuple[int, int] = (1, 2)  # its width and height, in the pixels that can be shown


BLOCKS = Graphics()


def ask_terminal() -> Graphics:
    """Only before the screen starts, which would take the terminal's answers for keys."""
    if os.environ.get("QBC_IMAGES") == "blocks" or not find_spec("textual_image"):
        return BLOCKS
    if not (sys.__stdout__ and sys.__stdout__.isatty()):
        return BLOCKS
    os.write(1, b"\x1b[22;0t")  # keeps the title, which tmux would replace with Kitty's question
    # The import asks the terminal. The size of a cell has no public name.
    from textual_image import renderable
    from textual_image._terminal import get_cell_size

    if renderable.Image in (renderable.SixelImage, renderable.TGPImage):
        is_sixel = renderable.Image is renderable.SixelImage
        found = Graphics("sixel" if is_sixel else "kitty", tuple(get_cell_size()))
    else:
        found = BLOCKS
    os.write(1, b"\x1b[23;0t")
    _discard_late_answers()
    return found


def _discard_late_answers() -> None:
    """textual-image waits a tenth of a second. Over a slow link the answers come later, and their
    digits would label items. A terminal answers in order, so the answer to one more question ends
    them."""
    if sys.platform == "win32":
        return
    import termios
    import tty

    usual = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        os.write(1, b"\x1b[6n")
        while select.select([0], [], [], _PATIENCE_SECONDS)[0] and os.read(0, 1) not in (b"R", b""):
            pass
    finally:
        termios.tcsetattr(0, termios.TCSANOW, usual)
