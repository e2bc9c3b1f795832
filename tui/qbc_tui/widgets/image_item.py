"""The item of a session with images: they stand above its other cells."""

from collections.abc import Callable, Sequence

from rich.control import Control
from rich.segment import Segment
from textual.content import Content
from textual.geometry import Offset, Region
from textual.strip import Strip

from qbc_tui.graphics import BLOCKS, Graphics
from qbc_tui.lines import BLANK, KEY, QUIET, clickable, plain, wrapped
from qbc_tui.presenter import ItemContent
from qbc_tui.widgets.image import Drawing, Painter, Paths, Room, thumbnails, verbatim
from qbc_tui.widgets.item import Frame, ItemView

_VIEWER = clickable(plain(" i", KEY) + plain(" opens it ", QUIET), "view")


class ImageItemView(ItemView):
    """The image's lines go round Textual's styling, which would take longer than all the rest."""

    def __init__(self, graphics: Graphics, upcoming: Callable[[], Sequence[Paths]]) -> None:
        super().__init__()
        self._graphics, self._upcoming = graphics, upcoming
        self.painter = Painter(self.app.console, coloured=not self.app.no_color)
        self._is_shaded = self.app.no_color and graphics == BLOCKS
        self._space, self._drawing = Room(0, 0, graphics), Drawing()

    def show(self, shown: ItemContent, frame: Frame, words: Sequence[str] = ()) -> None:
        before = self._drawing
        super().show(shown, frame, words)
        if self._drawing is not before:
            self.refresh()
        self.call_after_refresh(self._look_ahead)

    def on_resize(self) -> None:
        self.call_after_refresh(self._look_ahead)

    def on_unmount(self) -> None:
        self.painter.close()

    def render_lines(self, crop: Region) -> list[Strip]:
        self.lines()
        drawing, width = self._drawing, self.size.width
        if not self._shown.images:
            pixels = []
        elif self._is_shaded or self._goes_straight_out(crop):
            pixels = self.painter.lines(drawing)
        else:
            drawing, blocks = Drawing(), thumbnails(self._shown.images, *self._space[:2])
            pixels = [Strip(line.render_segments(end="")) for line in blocks]
        if not pixels:
            return super().render_lines(crop)
        corner = Offset((width - pixels[0].cell_length) // 2, 1 + self._gap(self.size.height))
        lines = [*super().render_lines(Region(0, crop.y, width, crop.height))]
        for y in range(max(crop.y, corner.y), min(crop.bottom, corner.y + len(pixels))):
            line, middle = lines[y - crop.y], pixels[y - corner.y]
            parts = [*line.crop(0, corner.x), *middle, *line.crop(corner.x + middle.cell_length)]
            if drawing.sixels and y == corner.y + len(pixels) - 1:  # no blank may follow them
                parts.append(self._sixels_at(corner, drawing.sixels))
            lines[y - crop.y] = Strip(parts, width)
        return lines if crop.width == width else [line.crop(crop.x, crop.right) for line in lines]

    def _sixels_at(self, corner: Offset, sixels: str) -> Segment:
        move = Control.move_to(*(self.region.offset + corner)).segment.text
        return verbatim(f"\x1b7{move}{sixels}\x1b8")  # the cursor is saved, and put back

    def _goes_straight_out(self, crop: Region) -> bool:
        """Escape sequences can't be cut, as by a dialog in front, nor go into a screenshot."""
        return self.screen.is_active and not self.app.is_headless and crop.width == self.size.width

    def _body(self, width: int, height: int) -> tuple[list[Content], Content]:
        if not self._shown.images:
            self._drawing = Drawing() if self._drawing.lines else self._drawing
            return super()._body(width, height)
        captions = self._caption_lines(width, height // 2)
        cells, more = self._cell_lines(width, max(1, (height - len(captions)) // 3))
        cells = cells + captions
        self._space = Room(width, max(0, height - len(cells) - (height > 12)), self._graphics)
        self._drawing = self.painter.drawing(self._shown.images, self._space)
        said = [
            line for text in self._drawing.problems for line in wrapped(text, width, "$warning")
        ]
        return [*[BLANK] * height, *said, *cells][-height:], more or _VIEWER

    def _look_ahead(self) -> None:
        if self.is_attached and self._space.width:
            self.painter.prepare(self._upcoming, self._space)
