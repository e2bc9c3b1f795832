"""Working out from a sample of cells what a column holds."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from qbc_labeling.columns import Column, Kind, LeftOut
from qbc_labeling.kinds.cells import as_days, as_number, as_text, stripped

_MARKERS = {"?", "-", "--", "—", "–", ".", "na", "n/a", "n.a.", "nan", "null", "none", "nil"}
_MARKERS |= {"missing", "unknown", "<na>", "nat", "\\n", "inf", "-inf", "#n/a", "#div/0!"}
_MARKERS |= {"#value!", "#ref!", "#num!", "#name?", "#null!"}
# Among words, "NA" may be Namibia and "none" an answer.
_CATEGORY_MARKERS = {"?", "#n/a", "\\n", "<na>"}
_DAY_FIRST = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]
_DATE_FORMATS = [
    None, *_DAY_FIRST, *(f"%m{form[2]}%d{form[5:]}" for form in _DAY_FIRST),
    "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y-%m", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y %H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y",
]  # fmt: skip
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|hash|idx|index)$|^(?:id[\W_]|unnamed: 0)"
    r"|^(?:no\.?|nr\.?|#|row|serial|file|filename)$|(?:code|row|serial)[ _]?(?:number|no)$)"
    r"|[a-z](?:Id|ID)$"
)
_CODE = re.compile(r"[A-Za-z]{0,12}[-_#]?\d[\d_-]*|(?=.*\d)[0-9a-fA-F-]{16,}")
_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:zip|zipcode|postcode|plz|code|sku|isbn|phone)$")
_CLEAR_FRACTION = re.compile(r"\s*-?\d+(?:[ .,]\d{3})*([.,])(?:\d\d?|\d{4,})\s*")
_INTEGER = re.compile(r"-?\d{1,30}")
_MOSTLY = 0.95
_PROBES = 300


@dataclass(frozen=True)
class Hints:
    """What the user or the file's dialect says about cells."""

    kind: Kind | None = None
    nominal: bool = False  # the source calls it categorical, so its digits are no amounts
    decimal: str | None = None
    usual_decimal: str = "."  # settles 1,234 where nothing in the column does
    gaps: Sequence[str] | None = None
    date_format: str | None = None


def infer_column(name: str, cells: Sequence[Any], hints: Hints) -> tuple[Column, list[str]]:
    """The column as a feature, and a sentence on each guess that could be wrong."""
    counts = Counter(stripped(cells))
    del counts[""]
    gaps = _gaps(counts, _MARKERS, hints)
    values = [value for value in counts if value not in gaps] if gaps else list(counts)
    probes = values[:: max(1, len(values) // _PROBES)]
    column = Column(name, gaps=gaps)
    if any(isinstance(cell, float) for cell in cells[:_PROBES]):
        hints = replace(hints, decimal=".")
    if hints.kind is None and hints.nominal and _kind_of_words(counts) == "category":
        hints = replace(hints, kind="category")
    if hints.kind == "number" or (hints.kind is None and not _are_codes(name, probes)):
        found = _as_numbers(column, probes, counts, hints)
        if found:
            return found
    if hints.kind in (None, "date") and (found := _as_dates(column, values, probes, hints)):
        return found
    if (hints.kind or _kind_of_words(counts)) == "text":
        return Column(name, kind="text", gaps=tuple(hints.gaps or ())), []
    return Column(name, kind="category", gaps=_gaps(counts, _CATEGORY_MARKERS, hints)), []


def usual_decimal(rows: Sequence[Sequence[Any]], default: str) -> str:
    """The decimal mark of the cells that can be read only one way."""
    cells = (cell for row in rows[:200] for cell in row if isinstance(cell, str))
    marks = Counter(found[1] for cell in cells if (found := _CLEAR_FRACTION.fullmatch(cell)))
    return marks.most_common(1)[0][0] if marks else default


def reason_to_leave_out(column: Column, cells: Sequence[Any], anonymous: bool) -> LeftOut | None:
    """Why a column would teach nothing. ``anonymous`` is for a first column with no name."""
    texts = stripped(cells)
    distinct = set(texts)
    if distinct == {""}:
        return "empty"
    if len(distinct) == 1 and len(texts) > 1:
        return "constant"
    if any(
        isinstance(cell, list) and cell and isinstance(cell[0], dict) for cell in cells[:_PROBES]
    ):
        return "nested"
    return "id" if _is_id(column, [*filter(None, texts)], anonymous) else None


def _is_id(column: Column, texts: list[str], anonymous: bool) -> bool:
    share = len(set(texts)) / len(texts)
    if column.kind == "date" or share < 0.5:
        return False
    if column.kind == "number" and any("." in text for text in texts):
        return False
    integers = [*filter(_INTEGER.fullmatch, texts)]
    if whole := len(integers) >= 0.9 * len(texts):
        texts = integers  # less a stray word, as in a row of totals
    if column.kind == "number" and not whole:
        return False
    if _ID_NAME.search(column.name.strip()):
        if re.search(r"(?i).[\W_]index$", column.name):  # a price index, unless it counts rows
            return whole and _counts_rows(texts)
        return "file" in column.name or all(" " not in text for text in texts)
    if not whole:
        return share > 0.98 and len(texts) >= 10 and all(map(_CODE.fullmatch, texts))
    if share == 1 and len(texts) >= 10 and any(t[0] == "0" and len(t) > 2 for t in texts):
        return True
    if anonymous and share > 0.9 and min(map(len, texts)) >= 5:
        return True
    return _counts_rows(texts) and (anonymous or (len(texts) >= 20 and texts[0] in ("0", "1")))


def _counts_rows(texts: list[str]) -> bool:
    return len(texts) > 2 and all(int(b) - int(a) == 1 for a, b in pairwise(texts))


def _gaps(values: Iterable[str], markers: set[str], hints: Hints) -> tuple[str, ...]:
    if hints.gaps is not None:
        return tuple(hints.gaps)
    return tuple(sorted(value for value in values if value.lower() in markers))


def _are_codes(name: str, values: list[str]) -> bool:
    """Postcodes and the like are names, not amounts. Amounts too can be padded with zeros."""
    named = _CODE_NAME.search(name) or (_ID_NAME.search(name) and "index" not in name.lower())
    return bool(named) and all(map(str.isdigit, values))


def _as_numbers(
    column: Column, probes: list[str], counts: Counter[str], hints: Hints
) -> tuple[Column, list[str]] | None:
    marks = [hints.decimal] if hints.decimal else sorted(".,", key=hints.usual_decimal.__ne__)
    joined = "".join(probes)
    if not hints.decimal and "," not in joined and (marks[0] == "." or "." not in joined):
        marks = ["."]
    failed = {mark: [v for v in probes if math.isnan(as_number(v, mark))] for mark in marks}
    mark = min(marks, key=lambda mark: len(failed[mark]))
    bad = sum(counts[value] for value in failed[mark])
    mostly = bad <= (1 - _MOSTLY) * sum(counts[value] for value in probes)
    if hints.kind is None and not (probes and mostly):
        return None
    notices = []
    if failed[mark]:
        notices.append(
            f"{column.name!r} is read as numbers, so the model sees a gap for cells such as "
            f"{failed[mark][0][:30]!r} (see --kind)."
        )
    marked = next((v for v in probes if "," in v or (mark == "," and "." in v)), None)
    if marked and len(marks) > 1 and len(failed["."]) == len(failed[","]):
        notices.append(
            f"{marked!r} in {column.name!r} is read as {as_text(as_number(marked, mark))}; "
            "--decimal sets the decimal mark."
        )
    return replace(column, kind="number", decimal=mark), notices


def _as_dates(
    column: Column, values: list[str], probes: list[str], hints: Hints
) -> tuple[Column, list[str]] | None:
    def failures(form: str | None, texts: list[str]) -> int:
        return sum(math.isnan(as_days(text, form)) for text in texts)

    forms = [hints.date_format] if hints.date_format else _DATE_FORMATS
    first = [value for value in probes[:5] if len(value) < 40 and re.search(r"\d", value)]
    forms = [form for form in forms if failures(form, first) < len(first)]
    if None in forms and not failures(None, probes):
        return replace(column, kind="date"), []
    failed = {form: failures(form, values[:2000]) for form in forms}
    best = min(failed, key=failed.__getitem__, default=hints.date_format)
    if hints.kind is None and (not failed or failed[best] > (1 - _MOSTLY) * len(values[:2000])):
        return None
    notices = []
    if failed.get(best, 1) and (bad := next((v for v in values if failures(best, [v])), None)):
        notices.append(
            f"{column.name!r} is read as dates, so the model sees a gap for cells such as "
            f"{bad[:30]!r} (see --date-format)."
        )
    if best in _DAY_FIRST and failed.get(f"%m{best[2]}%d{best[5:]}", -1) == failed.get(best):
        notices.append(
            f"Dates such as {values[0]!r} in {column.name!r} are read day first; for month "
            f"first, pass --date-format %m{best[2]}%d{best[5:]}."
        )
    return replace(column, kind="date", date_format=best), notices


def _kind_of_words(counts: Counter[str]) -> Kind:
    rows, distinct = counts.total(), len(counts)
    if not rows:
        return "text"
    length = sum(map(len, counts)) / distinct
    words = len(" ".join(counts).split()) / distinct
    if words >= 5 or length >= 50:
        return "text"
    if distinct <= rows / 2 and (distinct <= 100 or (words < 2 and distinct <= rows / 5)):
        return "category"
    spaceless = any(not value.isascii() for value in counts) and length > 4  # as in Chinese
    return "category" if distinct <= 20 and words < 1.5 and not spaceless else "text"
