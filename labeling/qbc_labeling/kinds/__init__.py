"""The kinds of column. A new kind is one more module, and one more entry in `KINDS`."""

from collections.abc import Iterable, Sequence
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import ColumnKind, Feature, Hints, Reading, Sample
from qbc_labeling.kinds.category import Category
from qbc_labeling.kinds.date import Date
from qbc_labeling.kinds.image import Image
from qbc_labeling.kinds.number import Number
from qbc_labeling.kinds.text import Text

KINDS: dict[str, ColumnKind] = {
    kind.name: kind for kind in (Number(), Category(), Date(), Text(), Image())
}


def infer_column(name: str, cells: Sequence[Any], hints: Hints) -> Reading:
    """The column as a feature: of the kind that the hints ask for, or the first that fits."""
    sample = Sample(name, cells, hints)
    kinds = [KINDS[hints.kind]] if hints.kind else KINDS.values()
    in_turn = sorted(kinds, key=lambda kind: (kind.name != hints.declared, kind.turn))
    return next(found for kind in in_turn if (found := kind.recognise(sample, hints)))


def giving(feature: Feature, columns: Iterable[Column]) -> list[str]:
    """The names of the learned columns from which the model makes such features."""
    return [c.name for c in columns if c.role == "feature" and feature in KINDS[c.kind].features]


def need_vectors(columns: Iterable[Column]) -> bool:
    """Whether there is nothing to learn from until an encoder has been at work."""
    features = {f for c in columns if c.role == "feature" for f in KINDS[c.kind].features}
    return features == {"pixels"}
