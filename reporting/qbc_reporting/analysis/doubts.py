"""The labels that most deserve a second look."""

import textwrap

import numpy as np

from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.image import paths_in
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.settings import Settings
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import NO_CLASS
from qbc_reporting.findings import DoubtfulLabel, DoubtfulLabels

_LISTED = 20
_TEXT_LENGTH = 120


def doubts(view: SessionView, votes: Votes | None) -> DoubtfulLabels:
    if votes is None:
        return DoubtfulLabels(0, 0, 0, [])
    rows = view.doubted_rows(votes)
    originals = view.originals(rows)
    places = np.searchsorted(votes.items, [originals[row] for row in rows])
    # With its only example held out a class can't win, so that vote says nothing of the label.
    classes, judged = view.classes(), votes.predicted != NO_CLASS
    for class_id in classes.answer_type.classes_in(votes.labels):
        examples = classes.answer_type.holds(votes.labels, class_id)
        judged &= ~examples | (examples.sum() > 1)
    order = [i for i in np.argsort(-votes.confidence[places], kind="stable") if judged[places[i]]]
    rows, places = [rows[i] for i in order], places[order]
    stored = view.rows(rows[:_LISTED])
    worst = []
    for row, place in zip(rows[:_LISTED], places, strict=False):
        label, predicted = (
            classes.label_of_code(int(c[place])) for c in (votes.labels, votes.predicted)
        )
        text = _excerpt(stored[row].cells, view.settings)
        images = paths_in(stored[row].cells, view.settings.columns)
        worst.append(
            DoubtfulLabel(row, label, predicted, float(votes.confidence[place]), text, images)
        )
    typical = np.median(votes.pool_confidence if len(votes.pool) else votes.confidence)
    sure = (votes.confidence >= typical) & judged
    return DoubtfulLabels(len(rows), int(sure.sum()), int(sure[places].sum()), worst)


def _excerpt(cells: list[object], settings: Settings) -> str:
    """The item's id and text, or else its first cells by name."""
    shown = [(c, as_text(cell)) for c, cell in zip(settings.columns, cells, strict=True) if c.shown]
    kinds = [(KINDS[c.kind], c.role, text) for c, text in shown]
    telling = [text for k, role, text in kinds if role == "id" or k.is_prose or k.names_files]
    parts = telling or [f"{c.name}={text}" for c, text in shown if c.role != "label"]
    text = " ".join(" · ".join(parts)[: 10 * _TEXT_LENGTH].split())
    length = _TEXT_LENGTH if telling else _TEXT_LENGTH // 2
    return text if len(text) <= length else textwrap.wrap(text, length - 1)[0].rstrip(" ·") + "…"
