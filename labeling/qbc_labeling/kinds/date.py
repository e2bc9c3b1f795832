"""Dates and times, which the model reads as days since 1970."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds.base import MOSTLY, ColumnKind, Hints, Reading, Respelling, Sample
from qbc_labeling.kinds.cells import DAY_NUMBER, LONGEST, as_text

_DAY_FIRST = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]
_DATE_FORMATS = [
    None, *_DAY_FIRST, *(f"%m{form[2]}%d{form[5:]}" for form in _DAY_FIRST),
    "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y-%m", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y %H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y",
    "%d/%b/%y", "%d/%b/%Y", "%d %b %y", "%d %b, %Y", "%B %d %Y", "%a, %d %b %Y", "%a %d %b %Y",
    "%a %b %d %Y", "%a, %b %d, %Y", "%A, %B %d, %Y", "%A, %d %B %Y", "%a %b %d %H:%M:%S %Y",
    "%a %b %d %H:%M:%S %Z %Y", "%d. %m. %Y", "%Y年%m月%d日", "%d%b%Y",
    "%d. %b %Y", "%d. %b %y", "%d de %b de %Y",
]  # fmt: skip
_DATE_AND_TIME = re.compile(
    r"(.*?),?(?: at | - |[ T:])(\d{1,2}):(\d\d)(?::(\d\d))?(?:[.,]\d+)?"
    r"\s?((?i:[ap]\.?\s?m\.?|vorm\.|nachm\.))?"
    # A zone's name alone is ambiguous (CST is three zones), so only an offset moves the time.
    r"\s?(?:[A-Z]{1,5}|[A-Z]\w+/[\w/]+)?\s?(?:([-+])(\d\d?):?(\d\d)?)?(?: [A-Z]{3,5}| \([\w ]+\))?"
)
# How each month's name starts in Europe's larger languages. strptime knows only English.
_MONTHS = {
    "Jan": "jan|jän|ene|gen|sty|янв", "Feb": "f[eé][bv]|lut|фев", "Mar": "m[aä]r|mr[zt]|maa|мар",
    "Apr": "a[pbv]r|kwi|апр", "May": "ma[yijg]|mei|ма[йя]", "Jun": "jui?n|giu|cze|июн",
    "Jul": "jui?l|lug|lip|июл", "Aug": "aug|ao[uû]|ago|sie|авг", "Sep": "se[pt]|wrz|сен",
    "Oct": "o[cktu]t|paź|окт", "Nov": "nov|lis|ноя", "Dec": "d[eéi][cz]|des|gru|дек",
}  # fmt: skip
_MONTH = re.compile(
    rf"(?i)\b(?:{'|'.join(f'(?P<{name}>{starts})' for name, starts in _MONTHS.items())})[^\W\d]*\.?"
)
_SERIAL_OF_EPOCH = 25_569
_EPOCH = datetime.fromtimestamp(0, UTC)
_DAY_SECONDS = 86_400


class Date(ColumnKind):
    name, title, turn, features = "date", "Dates", 2, ("quantity", "cycles")
    has_notation, survives_spreadsheets = True, False

    def recognise(self, sample: Sample, hints: Hints) -> Reading | None:
        def failures(form: str | None, texts: list[str]) -> int:
            return sum(math.isnan(as_days(text, form)) for text in texts)

        column = Column(sample.name, kind=self.name, gaps=sample.gaps)
        values, probes = sample.values, sample.probes
        forms = [hints.date_format] if hints.date_format else _DATE_FORMATS
        if None in forms and probes and not any(failures(None, [value]) for value in probes):
            return column, []
        figures = r"\d" if hints.date_format else r"\d\D+\d"  # trying a form is slow
        first = [value for value in probes[:5] if len(value) < 70 and re.search(figures, value)]
        forms = [form for form in forms if failures(form, first) < len(first)]
        failed = {form: failures(form, values[:2000]) for form in forms}
        best = min(failed, key=failed.__getitem__, default=hints.date_format)
        if hints.kind is None and (not failed or failed[best] > (1 - MOSTLY) * len(values[:2000])):
            return None
        notices = []
        if failed.get(best, 1) and (bad := next((v for v in values if failures(best, [v])), None)):
            notices.append(
                f"{sample.name!r} is read as dates, so the model sees a gap for cells such as "
                f"{bad[:30]!r} (see --date-format)."
            )
        if best in _DAY_FIRST and failed.get(f"%m{best[2]}%d{best[5:]}", -1) == failed.get(best):
            notices.append(
                f"Dates such as {values[0]!r} in {sample.name!r} are read day first; for month "
                f"first, pass --date-format %m{best[2]}%d{best[5:]}."
            )
        return replace(column, date_format=best), notices

    def parser(self, column: Column) -> Callable[[Any], float]:
        return lambda cell: as_days(cell, column.date_format)

    def key(self, cell: Any, column: Column) -> str | float:
        days = as_days(cell, column.date_format)
        return super().key(cell, column) if math.isnan(days) else round(days * _DAY_SECONDS, 0)

    def respelling(self, column: Column, stored: Sample, new: Sample, hints: Hints) -> Respelling:
        """Where the session's format reads as many, it settles 01/02/2024."""

        def unread(form: str | None) -> int:
            return sum(math.isnan(as_days(value, form)) for value in new.values)

        if new.values and not hints.date_format and all(map(DAY_NUMBER.fullmatch, new.values)):
            return _from_serial, [f"{new.name!r} has a spreadsheet's day numbers, read as dates."]
        own, notices = self.recognise(new, hints) or (column, [])
        form = hints.date_format or own.date_format
        if form == column.date_format or (
            not hints.date_format and unread(form) >= unread(column.date_format)
        ):
            return None, []
        said = f"{new.name!r} has dates written as {form}, unlike the session."
        return lambda text: _as_iso(as_days(text, form)) or text, [said, *notices]

    def may_be_ids(self, texts: list[str]) -> bool:
        return False


def as_days(cell: Any, date_format: str | None = None) -> float:
    """Days since 1970, or NaN. ISO 8601 is always understood, and so is a time after the date."""
    text = as_text(cell).strip()
    if len(text) > LONGEST:
        return math.nan
    for moment in (_formatted(text, date_format), _iso(text)):
        if moment is not None:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _DAY_SECONDS
    if not (found := _DATE_AND_TIME.fullmatch(text)):
        return math.nan
    day, hours, minutes, seconds, half, sign, zone_hours, zone_minutes = found.groups()
    hour = int(hours) % 12 + 12 * (half[0].lower() in "pn") if half else int(hours)
    time = 3600 * hour + 60 * int(minutes) + int(seconds or 0)
    if sign:
        time -= int(f"{sign}1") * (3600 * int(zone_hours) + 60 * int(zone_minutes or 0))
    return math.nan if ":" in day else as_days(day, date_format) + time / _DAY_SECONDS


def _as_iso(days: float) -> str | None:
    with suppress(OverflowError, ValueError):
        moment = _EPOCH + timedelta(seconds=round(days * _DAY_SECONDS))
        return moment.isoformat().removesuffix("+00:00").removesuffix("T00:00:00")
    return None


def _from_serial(text: str) -> str:
    found = DAY_NUMBER.fullmatch(text.strip())
    return (found and _as_iso(float(found[0].replace(",", ".")) - _SERIAL_OF_EPOCH)) or text


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _formatted(text: str, date_format: str | None) -> datetime | None:
    if not date_format:
        return None
    with suppress(ValueError):
        return datetime.strptime(text, date_format)
    if "%b" in date_format.lower():
        english = _MONTH.sub(lambda found: str(found.lastgroup), text)
        with suppress(ValueError):
            return datetime.strptime(english, date_format.replace("%B", "%b"))
    return None
