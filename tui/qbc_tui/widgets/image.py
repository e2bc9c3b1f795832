"""An item's images as lines of the screen, which are made ahead of the key that shows them."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.console import Console
from rich.segment import ControlType, Segment
from textual.content import Content
from textual.strip import Strip

from qbc_labeling.images import UnreadableImageError, read_image
from qbc_plugin.errors import QbcError
from qbc_tui.graphics import BLOCKS, Graphics
from qbc_tui.widgets import half_blocks

if TYPE_CHECKING:
    from PIL.Image import Image

Paths = tuple[str, ...]
_KEPT = 24  # those ahead, and those that an undo may bring back
_MOST_PIXELS = 1000  # a side; xterm cuts off a larger image
_MOST_CELLS = 290  # a side; Kitty's protocol numbers no more
_GAP = 0.06  # between images that stand side by side, in their heights
_SIDE_STEP = 128
_PALETTE_SAMPLE = 96  # pixels a side
_COLOUR_DEFINITION = re.compile(r"(#\d+);2;\d+;\d+;\d+")


class Room(NamedTuple):
    width: int  # in cells
    height: int
    graphics: Graphics


@dataclass(eq=False)
class Drawing:
    lines: list[Strip] = field(default_factory=list)
    sixels: str = ""  # they go over the lines
    kitty: Any = None  # textual-image's renderable, which gives the lines once it has been sent
    problems: Sequence[str] = ()


class Painter:
    def __init__(self, console: Console, *, coloured: bool) -> None:
        self._console, self._coloured = console, coloured
        self._drawings: OrderedDict[tuple[Paths, Room], Future[Drawing]] = OrderedDict()
        self._guard = Lock()
        self._thread = ThreadPoolExecutor(1)
        self._ahead: Future[None] | None = None
        self._sent: Any = None

    def drawing(self, paths: Paths, room: Room) -> Drawing:
        """At once if it has been prepared."""
        with self._guard:
            new = Future[Drawing]()
            found = self._drawings.setdefault((paths, room), new)
            self._drawings.move_to_end((paths, room))
            if len(self._drawings) > _KEPT:
                self._drawings.popitem(last=False)
        if found is new:
            try:
                new.set_result(self._draw(paths, room))
            except Exception as error:  # noqa: BLE001 (whoever waits for it gets the error)
                new.set_exception(error)
        return found.result()

    def prepare(self, upcoming: Callable[[], Sequence[Paths]], room: Room) -> None:
        """In a thread. What was asked for earlier and has not begun is dropped."""

        def work() -> None:
            with suppress(QbcError):  # the next key reports a database that is away
                for paths in filter(None, upcoming()):
                    self.drawing(paths, room)

        if self._ahead:
            self._ahead.cancel()
        self._ahead = self._thread.submit(work)

    def lines(self, drawing: Drawing) -> list[Strip]:
        """Kitty keeps the image itself, so it is sent when it is first shown."""
        if drawing.kitty and drawing.kitty is not self._sent:
            self._forget_sent()
            self._sent, options = drawing.kitty, self._console.options.update(width=_MOST_CELLS)
            lines = self._console.render_lines(drawing.kitty, options, pad=False)
            drawing.lines = [*map(Strip, lines)]
        return drawing.lines

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._forget_sent()

    def _forget_sent(self) -> None:
        if self._sent:
            with suppress(OSError):
                self._sent.cleanup()

    def _draw(self, paths: Paths, room: Room) -> Drawing:
        image, problems = fitted(paths, room)
        if image is None:
            return Drawing(problems=problems)
        cells = image.width // room.graphics.cell[0], image.height // room.graphics.cell[1]
        if room.graphics.protocol == "blocks":
            return Drawing(self._blocks(image, cells[0]), problems=problems)
        from textual_image.renderable import SixelImage, TGPImage

        if room.graphics.protocol == "kitty":
            return Drawing(kitty=TGPImage(image, *cells), problems=problems)
        parts = self._console.render(SixelImage(_in_own_palette(image), *cells))
        sixels = next(part.text for part in parts if part.text.startswith("\x1bP"))
        # xterm does not choose a colour by defining it, and would show specks of the one before.
        sixels = _COLOUR_DEFINITION.sub(r"\g<0>\1", sixels)
        return Drawing([Strip.blank(cells[0])] * cells[1], sixels, problems=problems)

    def _blocks(self, image: Image, cells: int) -> list[Strip]:
        if not self._coloured:
            return [Strip([Segment(line)]) for line in half_blocks.as_shades(image)]
        lines = half_blocks.as_escapes(image, self._console.color_system)
        return [Strip([verbatim(line)], cells) for line in lines]


def verbatim(escapes: str) -> Segment:
    """Textual passes a control code on as it is, and counts no cells for it."""
    return Segment(escapes, None, [(ControlType.CURSOR_FORWARD, 0)])


@lru_cache(maxsize=8)
def _decoded(path: str, side: int) -> Image:
    """Kept, since a message that comes or goes changes the room for an image a little."""
    return read_image(path, side)


def fitted(paths: Paths, room: Room) -> tuple[Image | None, list[str]]:
    """Side by side, in whole cells and as large as fits; and what could not be read."""
    from PIL import Image

    across, down = room.graphics.cell
    most_across = min(min(room.width, _MOST_CELLS) * across, _MOST_PIXELS)
    most_down = min(min(room.height, _MOST_CELLS) * down, _MOST_PIXELS)
    images, problems = [], []
    for path in paths:
        try:
            images.append(_decoded(path, (most_down // _SIDE_STEP + 1) * _SIDE_STEP))
        except UnreadableImageError as error:
            problems.append(f"{Path(path).name} {error.fault}.")
    if not images or min(room.width, room.height) < 1:
        return None, problems
    shapes = [image.width / image.height for image in images]
    shape = sum(shapes) + _GAP * (len(shapes) - 1)
    tall = min(most_down, most_across / shape)
    width, height = max(1, round(tall * shape / across)) * across, max(1, round(tall / down)) * down
    whole, left = Image.new("RGB", (width, height)), 0.0
    for image, own in zip(images, shapes, strict=True):
        size = max(1, round(width * own / shape)), height
        whole.paste(image.resize(size, Image.Resampling.LANCZOS), (round(left), 0))
        left += width * (own + _GAP) / shape
    return whole, problems


@lru_cache(maxsize=8)
def thumbnails(paths: Paths, width: int, height: int) -> list[Content]:
    """In half blocks, as ordinary lines."""
    image, _ = fitted(paths, Room(width, height, BLOCKS))
    return half_blocks.as_content(image) if image else []


def _in_own_palette(image: Image) -> Image:
    """The library's quick palette has few greys, in which a faint scratch is lost."""
    from PIL import Image

    sample = image.resize((_PALETTE_SAMPLE, _PALETTE_SAMPLE), Image.Resampling.NEAREST)
    return image.quantize(palette=sample.quantize(), dither=Image.Dither.NONE)
