"""The labels that most deserve a second look."""

import textwrap

from qbc_labeling.classes import ClassSet
from qbc_labeling.model.cells import as_text
from qbc_labeling.review import most_doubted
from qbc_labeling.settings import Settings
from qbc_labeling.training import Votes
from qbc_reporting.findings import Doubt
from qbc_storage.store import Transaction

_LISTED = 20
_TEXT_LENGTH = 120


def doubts(tx: Transaction, settings: Settings, votes: Votes | None) -> tuple[int, list[Doubt]]:
    """How many labels the held-out vote goes against, and the worst of them."""
    if votes is None:
        return 0, []
    asks = most_doubted(tx, len(votes.items))
    classes, stored = ClassSet(tx), tx.items.get(ask.item_id for ask in asks[:_LISTED])
    places = {item: place for place, item in enumerate(votes.items.tolist())}
    listed = []
    for ask in asks[:_LISTED]:
        item = stored[ask.item_id]
        place = places[item.original]
        label, predicted = classes.names([votes.labels[place], votes.predicted[place]])
        confidence = float(votes.confidence[place])
        listed.append(Doubt(item.id, label, predicted, confidence, _excerpt(item.cells, settings)))
    return len(asks), listed


def _excerpt(cells: list[object], settings: Settings) -> str:
    """The item's id and text, or else its first columns."""
    shown = [(c, as_text(cell)) for c, cell in zip(settings.columns, cells, strict=True) if c.shown]
    telling = [text for c, text in shown if c.role == "id" or c.kind == "text"]
    parts = telling or [f"{column.name} {text}" for column, text in shown]
    text = " ".join(" · ".join(parts)[: 10 * _TEXT_LENGTH].split())
    length = _TEXT_LENGTH if telling else _TEXT_LENGTH // 3
    return text if len(text) <= length else textwrap.wrap(text, length - 1)[0].rstrip(" ·") + "…"
