"""The meaning of one cell, as text, number, category or date."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

_CURRENCY = r"(?:[$€£¥₹]|R\$|USD|EUR|GBP|CHF)"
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
_PLAIN = re.compile(r"[-+]?\d{1,15}(?:\.\d*)?")
_DATE_AND_TIME = re.compile(r"(.*?),?[ T](\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([AaPp][Mm])?")
_DAY_SECONDS = 86_400
_LONGEST = 100  # of a number or a date; it keeps the patterns off long texts


def as_text(cell: Any) -> str:
    """A gap is "", and a whole number has no fraction, however it was stored."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, list) and all(isinstance(part, str) for part in cell):
        return ", ".join(cell)
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def stripped(cells: Iterable[Any]) -> list[str]:
    return [(cell if type(cell) is str else as_text(cell)).strip() for cell in cells]


def as_category(cell: Any) -> str:
    """One spelling for a value, whether or not a reader such as pandas has typed it."""
    text = " ".join(unicodedata.normalize("NFKC", as_text(cell)).split())
    if _PLAIN.fullmatch(text):
        return as_text(float(text))
    return text.casefold() if len(text) > 2 else text  # in short codes, case may matter


def as_number(cell: Any, decimal: str = ".") -> float:
    """NaN unless it is a number, perhaps with grouped digits, a currency or a percent sign."""
    if isinstance(cell, int | float):
        return float(cell)
    text = as_text(cell)
    if len(text) > _LONGEST:
        return math.nan
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    found = _DRESSED.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not found or not _DIGITS[decimal].fullmatch(found["digits"]):
        return math.nan
    digits = re.sub(rf"[^\d{decimal}]", "", found["digits"]).replace(",", ".")
    negative = found["open"] or found["late"] or found["last"] or found["sign"] in ("-", "−")
    return float(digits + (found["power"] or "")) * (-1 if negative else 1)


def as_days(cell: Any, date_format: str | None = None) -> float:
    """Days since 1970, or NaN. ISO 8601 is always understood, and so is a time after the date."""
    text = as_text(cell).strip()
    if len(text) > _LONGEST:
        return math.nan
    for moment in (_formatted(text, date_format), _iso(text)):
        if moment is not None:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _DAY_SECONDS
    if not (found := _DATE_AND_TIME.fullmatch(text)):
        return math.nan
    day, hours, minutes, seconds, half = found.groups()
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    time = 3600 * hour + 60 * int(minutes) + int(seconds or 0)
    return math.nan if ":" in day else as_days(day, date_format) + time / _DAY_SECONDS


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _formatted(text: str, date_format: str | None) -> datetime | None:
    try:
        return datetime.strptime(text, date_format) if date_format else None
    except ValueError:
        return None
