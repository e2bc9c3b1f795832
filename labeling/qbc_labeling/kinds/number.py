"""Amounts, with grouped digits, either decimal mark, a currency or a percent sign."""

import math
import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import MOSTLY, PROBES, ColumnKind, Hints, Reading, Respelling, Sample
from qbc_labeling.kinds.cells import DAY_NUMBER, ID_NAME, INTEGER, LONGEST, PLAIN_NUMBER, as_text

_CURRENCY = r"(?:[$£¥₠-₿円元원]|R\$|USD|EUR|GBP|CHF|PLN|SEK|NOK|DKK|CZK|zł|Kč|Ft|kr\.?|руб\.?|р\.)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−]?)\s?{_CURRENCY}?\s?(?P<late>[-−]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?[.,]?)(?P<power>[eE][-+]?\d+)?(?P<last>-?)"
    rf"\s?(?:%|{_CURRENCY})?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{2,3}})*[{other}'’\s]\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}
_OTHER_MARK = str.maketrans(".,", ",.")
_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:zip|zipcode|postcode|plz|code|sku|isbn|phone)$")
_DATE_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:date|day|timestamp|datum|fecha|created|updated|opened|closed)(?:$|[\W_])"
)
_NARROW_FLOATS = {"float": "<f", "halffloat": "<e"}
_CLEAR_FRACTION = re.compile(r"\s*-?\d+(?:[ .,]\d{3})*([.,])(?:\d\d?|\d{4,})\s*")


class Number(ColumnKind):
    name, title, turn = "number", "Numbers", 1
    features, has_notation = ("quantity",), True

    def recognise(self, sample: Sample, hints: Hints) -> Reading | None:
        name, probes, counts = sample.name, sample.probes, sample.counts
        if hints.kind is None and _are_codes(name, probes):
            return None
        given = "." if any(isinstance(c, float) for c in sample.cells[:PROBES]) else hints.decimal
        marks = [given] if given else sorted(".,", key=hints.usual_decimal.__ne__)
        joined = "".join(probes)
        if not given and "," not in joined and (marks[0] == "." or "." not in joined):
            marks = ["."]
        failed = {mark: [v for v in probes if math.isnan(as_number(v, mark))] for mark in marks}
        mark = min(marks, key=lambda mark: len(failed[mark]))
        bad = sum(counts[value] for value in failed[mark])
        mostly = bad <= (1 - MOSTLY) * sum(counts[value] for value in probes)
        if hints.kind is None and not (probes and mostly):
            return None
        notices = []
        if failed[mark]:
            notices.append(
                f"{name!r} is read as numbers, so the model sees a gap for cells such as "
                f"{failed[mark][0][:30]!r} (see --kind)."
            )
        marked = next((v for v in probes if "," in v or (mark == "," and "." in v)), None)
        if marked and len(marks) > 1 and len(failed["."]) == len(failed[","]):
            notices.append(
                f"{marked!r} in {name!r} is read as {as_text(as_number(marked, mark))}; "
                "--decimal sets the decimal mark."
            )
        if probes and _DATE_NAME.search(name) and all(map(DAY_NUMBER.fullmatch, probes)):
            notices.append(
                f"{name!r} looks like a spreadsheet's day numbers, and is read as plain numbers; "
                "to learn from weekdays and seasons too, save it formatted as dates."
            )
        return Column(name, kind=self.name, decimal=mark, gaps=sample.gaps), notices

    def parser(self, column: Column) -> Callable[[Any], float]:
        def number(cell: Any) -> float:
            try:
                return float(cell) if column.decimal == "." else as_number(cell, column.decimal)
            except (ValueError, TypeError, OverflowError):
                return as_number(as_text(cell), column.decimal)

        return number

    def parse(self, cells: Any, column: Column) -> Any:
        numbers = None
        if cells.dtype.kind in "biuf" or column.decimal == ".":
            with suppress(ValueError, TypeError, OverflowError):
                numbers = cells.astype(float)
        if numbers is None:
            numbers = super().parse(cells, column)
        for gap in (math.inf, -math.inf, *(as_number(gap, column.decimal) for gap in column.gaps)):
            numbers[numbers == gap] = math.nan
        return numbers

    def key(self, cell: Any, column: Column) -> str | float:
        number = self.parser(column)(cell)
        if math.isnan(number):
            return super().key(cell, column)
        # Older sessions hold a float32's 0.1 as 0.10000000149011612.
        if size := _NARROW_FLOATS.get(column.source_type or ""):
            with suppress(OverflowError):
                (number,) = struct.unpack(size, struct.pack(size, number))
        return number

    def respelling(self, column: Column, stored: Sample, new: Sample, hints: Hints) -> Respelling:
        own, notices = self.recognise(new, hints) or (column, [])
        marked = any("," in value or "." in value for value in new.values)
        mark = own.decimal if marked else hints.decimal or hints.usual_decimal
        if mark == column.decimal:
            return None, []

        def swapped(text: str) -> str:
            return text if math.isnan(as_number(text, mark)) else text.translate(_OTHER_MARK)

        said = [f"{new.name!r} has {mark!r} as its decimal mark, unlike the session."] * marked
        return swapped, said + notices

    def may_be_ids(self, texts: list[str]) -> bool:
        integers = sum(1 for text in texts if INTEGER.fullmatch(text))
        return integers >= 0.9 * len(texts) and not any("." in text for text in texts)


def as_number(cell: Any, decimal: str = ".") -> float:
    """NaN unless it is a number, perhaps with grouped digits, a currency or a percent sign."""
    if isinstance(cell, int | float):
        return float(cell)
    text = as_text(cell)
    if len(text) > LONGEST:
        return math.nan
    if decimal == "." and PLAIN_NUMBER.fullmatch(text):
        return float(text)
    found = _DRESSED.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not found or not _DIGITS[decimal].fullmatch(found["digits"]):
        return math.nan
    digits = re.sub(rf"[^\d{decimal}]", "", found["digits"]).replace(",", ".")
    negative = found["open"] or found["late"] or found["last"] or found["sign"] in ("-", "−")
    return float(digits + (found["power"] or "")) * (-1 if negative else 1)


def usual_decimal(rows: Sequence[Sequence[Any]], default: str) -> str:
    """The decimal mark of the cells that can be read only one way."""
    cells = (cell for row in rows[:200] for cell in row if isinstance(cell, str))
    marks = Counter(found[1] for cell in cells if (found := _CLEAR_FRACTION.fullmatch(cell)))
    return marks.most_common(1)[0][0] if marks else default


def _are_codes(name: str, values: list[str]) -> bool:
    """Postcodes and the like are names, not amounts. Amounts too can be padded with zeros."""
    named = _CODE_NAME.search(name) or (ID_NAME.search(name) and "index" not in name.lower())
    return bool(named) and all(map(str.isdigit, values))
