"""The labels that most deserve a second look."""

import textwrap
from collections.abc import Sequence

import numpy as np

from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.image import paths_in
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.results.source_rows import source_rows
from qbc_labeling.settings import Settings
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import NO_CLASS
from qbc_reporting.findings import DoubtfulLabel, DoubtfulLabels, Signs

_LISTED = 20
_TEXT_LENGTH = 120
_CELLS = 3


def doubts(view: SessionView, votes: Votes | None, signs: Sequence[Signs]) -> DoubtfulLabels:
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
    stored, in_file = view.rows(rows[:_LISTED]), source_rows(view)
    worst = []
    for row, place in zip(rows[:_LISTED], places, strict=False):
        codes = int(votes.labels[place]), int(votes.predicted[place])
        at_stake = {classes.by_id[k].name for c in codes for k in classes.answer_type.answer(c)}
        telling = [[*each.columns] for each in signs if each.name in at_stake]
        worst.append(
            DoubtfulLabel(
                in_file[row] if row < len(in_file) else row,
                classes.label_of_code(codes[0]),
                classes.label_of_code(codes[1]),
                float(votes.confidence[place]),
                _excerpt(stored[row].cells, view.settings, telling),
                paths_in(stored[row].cells, view.settings.columns),
                row,
            )
        )
    if len(votes.pool):
        typical = np.median(votes.pool_margin)
        error = 1 - np.average(votes.pool_confidence, weights=votes.pool_copies)
    else:
        typical, error = np.median(votes.margin), np.mean(votes.predicted != votes.labels)
    sure = (votes.margin >= typical) & judged
    return DoubtfulLabels(len(rows), int(sure.sum()), int(sure[places].sum()), worst, float(error))


def _excerpt(cells: list[object], settings: Settings, telling: Sequence[Sequence[str]]) -> str:
    """The item's id, and its text or else some cells. ``telling`` ranks columns for each class."""
    shown = [(c, as_text(cell)) for c, cell in zip(settings.columns, cells, strict=True) if c.shown]
    ids = [text for column, text in shown if column.role == "id"]
    rest = [(column, text) for column, text in shown if column.role != "id"]
    parts = [text for c, text in rest if KINDS[c.kind].is_prose or KINDS[c.kind].names_files]
    if not parts:
        rank = {c.name: [t.index(c.name) for t in telling if c.name in t] for c, _ in rest}
        rest.sort(key=lambda pair: min(rank[pair[0].name], default=len(rank)))
        parts = [f"{column.name}={text}" for column, text in rest[:_CELLS]]
    text = " ".join(" · ".join(ids + parts)[: 10 * _TEXT_LENGTH].split())
    if len(text) <= _TEXT_LENGTH:
        return text
    return textwrap.wrap(text, _TEXT_LENGTH - 1)[0].rstrip(" ·") + "…"
