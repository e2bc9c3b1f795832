"""Columns that would teach the model nothing."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from qbc_labeling.columns import Column, LeftOut
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.base import PROBES
from qbc_labeling.kinds.cells import ID_NAME, INTEGER, as_name, stripped

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_ROW_NAME = re.compile(r"\d+(?:\.[1-9])?")  # R gives a row that is drawn again 7.1, 7.2
_ONCE_NAMELESS = re.compile(r"X(?:\.\d)?|\.\.\.1")  # as R names such a column when it reads one
# The columns that a labeling tool adds to an export, by those that show it to be that tool's.
_LABEL_STUDIO = {
    *("annotator", "annotation_id", "lead_time", "created_at", "updated_at", "updated_by"),
    *("agreement", "inner_id", "project", "file_upload", "is_labeled", "overlap", "drafts"),
    *("total_annotations", "cancelled_annotations", "total_predictions", "predictions"),
    *("comment_count", "unresolved_comment_count", "last_comment_updated_at", "comment_authors"),
}
_TOOLS = [
    ({"total_annotations"}, _LABEL_STUDIO),
    ({"annotator", "lead_time"}, _LABEL_STUDIO),
    ({"_task_hash"}, {"_timestamp", "_annotator_id", "_session_id", "_view_id"}),  # Prodigy
]
_FEWEST_COUNTED = 5
_CODE = re.compile(r"[A-Za-z]{0,12}[-_#]?\d[\d_-]*|(?=.*\d)[0-9a-fA-F-]{16,}")


def is_a_tools_own(name: str, names: Sequence[str]) -> bool:
    """Such columns tell of the labeling, and the rows to be predicted do not have them."""
    return any(name in added and signs.issubset(names) for signs, added in _TOOLS)


def reason_to_leave_out(
    column: Column, cells: Sequence[Any], anonymous: bool, header: bool
) -> LeftOut | None:
    """Why a column would teach nothing. ``anonymous`` is for a first column with no name."""
    texts = stripped(cells)
    distinct = set(texts)
    if distinct == {""}:
        return "empty"
    if len(distinct) == 1 and len(texts) > 1:
        return "constant"
    if any(
        isinstance(cell, list) and cell and isinstance(cell[0], dict) for cell in cells[:PROBES]
    ):
        return "nested"
    # A header leaves out only the name of the row numbers, which may be filtered or shuffled.
    numbered = anonymous and header and all(map(_ROW_NAME.fullmatch, distinct))
    if _PANDAS_INDEX.fullmatch(column.name) or (numbered and 2 * len(distinct) >= len(texts)):
        return "id"
    return "id" if _is_id(column, [as_name(text) for text in texts if text], anonymous) else None


def _is_id(column: Column, texts: list[str], anonymous: bool) -> bool:
    share = len(set(texts)) / len(texts)
    if share < 0.5 or not KINDS[column.kind].may_be_ids(texts):
        return False
    integers = [*filter(INTEGER.fullmatch, texts)]
    if whole := len(integers) >= 0.9 * len(texts):
        texts = integers  # less a stray word, as in a row of totals
    if ID_NAME.search(column.name.strip()):
        if re.search(r"(?i).[\W_]index$", column.name):  # a price index, unless it counts rows
            return whole and _counts_rows(texts)
        return "file" in column.name or all(" " not in text for text in texts)
    if not whole:
        return share > 0.98 and len(texts) >= 10 and all(map(_CODE.fullmatch, texts))
    if share == 1 and len(texts) >= 10 and any(t[0] == "0" and len(t) > 2 for t in texts):
        return True
    if anonymous and share > 0.9 and min(map(len, texts)) >= 5:
        return True
    if _ONCE_NAMELESS.fullmatch(column.name) and len(texts) >= _FEWEST_COUNTED:
        return all(int(a) < int(b) for a, b in pairwise(texts))
    fewest = 0 if anonymous else _FEWEST_COUNTED if texts[0] in ("0", "1") else 20
    years = not anonymous and 1800 < int(texts[0]) < 2100
    return _counts_rows(texts) and len(texts) >= fewest and not years


def _counts_rows(texts: list[str]) -> bool:
    return len(texts) > 2 and all(int(b) - int(a) == 1 for a, b in pairwise(texts))
