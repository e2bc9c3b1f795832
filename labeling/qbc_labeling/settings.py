"""A session's settings, as they are saved."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from qbc_labeling.columns import Column
from qbc_labeling.encoders.defaults import IMAGES
from qbc_labeling.encoders.names import Encoder, listed
from qbc_labeling.kinds import giving
from qbc_storage.store import Transaction


@dataclass(frozen=True)
class Settings:
    name: str  # of the source, for titles
    columns: tuple[Column, ...]
    seed: int = 0
    embed_model: str | tuple[str, ...] | None = None
    audit_share: float = 0.15
    overlap: float = 0.0  # the share of items that a second person labels too
    picture: tuple[int, int] | None = None  # (height, width) where the features are pixels
    rows_version: int = 0  # goes up when rows are taken back, so that nobody keeps the old ones
    answer_type: str = "one_class"
    goal: dict[str, Any] = field(default_factory=lambda: {"kind": "accuracy"})  # and its options
    highlight: tuple[str, ...] = ()  # words that the screen marks
    near_copies: bool = False  # rows are copies whatever their case and punctuation, or by DOI
    image_model: str | tuple[str, ...] | None = None  # None for the default

    @property
    def encoders(self) -> list[Encoder]:
        """Those that are asked for and have a column to read."""
        texts = listed(self.embed_model) if giving("embedding", self.columns) else ()
        images = listed(self.image_model or IMAGES) if giving("pixels", self.columns) else ()
        of_images = (Encoder.parse(name)._replace(of_images=True) for name in images)
        return [*map(Encoder.parse, texts), *of_images]

    @classmethod
    def load(cls, tx: Transaction) -> Self:
        saved = tx.settings.all()
        values = {f.name: _frozen(saved[f.name]) for f in fields(cls) if f.name in saved}
        values["columns"] = tuple(
            Column(**{name: _frozen(value) for name, value in column.items()})
            for column in saved["columns"]
        )
        return cls(**values)

    def save(self, tx: Transaction) -> None:
        tx.settings.update(**asdict(self))


def highlighted(words: str | Iterable[str]) -> tuple[str, ...]:
    """From a list, or from words and phrases with commas between."""
    given = [words] if isinstance(words, str) else words
    parts = (part.strip() for each in given for part in str(each).split(","))
    return tuple(dict.fromkeys(filter(None, parts)))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
