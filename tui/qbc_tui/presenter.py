"""What is shown of an item: its cells, its picture, or what a user's function makes of it."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

from qbc_labeling.kinds import KINDS, giving
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.image import locate
from qbc_labeling.kinds.number import as_number
from qbc_labeling.ledger.items import Item
from qbc_labeling.settings import Settings
from qbc_tui.wording import describe_error, snippet

_REMEMBERED = 128  # a window's worth of history: a user's function may be slow

Display = Callable[[int], Any]
Pixels = Sequence[Sequence[float]]


class ItemContent(NamedTuple):
    cells: Mapping[str, str]
    texts: Collection[str] = ()
    pixels: Pixels | None = None
    images: tuple[str, ...] = ()  # the paths of their files

    @property
    def snippet(self) -> str:
        return snippet(self.cells)


class Presenter:
    def __init__(self, settings: Settings, display: Display | None = None) -> None:
        self._display = display
        self._picture = settings.picture
        features = [column for column in settings.columns if column.role == "feature"]
        self._features = [column.name for column in features]
        self._texts = {column.name for column in features if KINDS[column.kind].is_prose}
        self.image_columns = [c for c in features if c.name in giving("pixels", features)]
        self._remembered = lru_cache(_REMEMBERED)(self._show)

    def __call__(self, item: Item) -> ItemContent:
        return self._remembered(item)

    def _show(self, item: Item) -> ItemContent:
        if self._display:
            try:
                return _from_display(self._display(item.row))
            except Exception as error:  # noqa: BLE001 (a user's function must not end the labeling)
                return ItemContent({"": f"display({item.row}) raised {describe_error(error)}"})
        if self._picture:
            flat = [as_number(item.values[name]) for name in self._features]
            width = self._picture[1]
            return _picture([flat[at : at + width] for at in range(0, len(flat), width)])
        cells = {name: as_text(cell) for name, cell in item.values.items()}
        for name, more in item.copies_add.items():
            cells[name] = "\nWith the same DOI: ".join(filter(None, [cells[name], *more]))
        paths = {c.name: locate(item.values[c.name], c) for c in self.image_columns}
        # A subfolder's name may be an old label, which must not sway the answer.
        cells |= {name: PurePath(path).name for name, path in paths.items() if path}
        return ItemContent(cells, self._texts, images=tuple(filter(None, paths.values())))


def _from_display(result: Any) -> ItemContent:
    """A mapping or a Series is a table, a 2-D array of numbers a picture, and the rest text."""
    if getattr(result, "ndim", 0) == 2 and getattr(result, "dtype", None) is not None:
        dense = result.toarray() if hasattr(result, "toarray") else result
        if dense.dtype.kind in "biuf" and dense.size:
            return _picture(dense.astype(float).tolist())
    elif hasattr(result, "items"):
        return ItemContent({str(name): as_text(cell) for name, cell in result.items()})
    return ItemContent({"": str(result)})


def _picture(rows: Pixels) -> ItemContent:
    return ItemContent({}, pixels=[[x if math.isfinite(x) else 0.0 for x in row] for row in rows])
