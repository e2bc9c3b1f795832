"""A cell as text, and the patterns that several kinds share."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|hash|idx|index)$|^(?:id[\W_]|unnamed: 0)"
    r"|nummer$|[\W_]nr\.?$|^(?:n[°º]|№|номер|编号|序号|番号|번호)$"
    r"|^(?:no\.?|nr\.?|#|row|serial|file|filename)$|(?:code|row|serial)[ _]?(?:number|no)$)"
    r"|[a-z](?:Id|ID)$"
)
DAY_NUMBER = re.compile(r"[1-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's, from 1927 to 2091
INTEGER = re.compile(r"-?\d{1,30}")
PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(?:\.\d*)?")
# A spreadsheet's errors, which it saves in its own language. The first is that of a failed look-up.
NOT_AVAILABLE = {"#n/a", "#nv", "#n/d", "#n/b", "#н/д", "#saknas!"}
FORMULA_ERRORS = {
    *("#div/0!", "#¡div/0!", "#deel/0!", "#dziel/0!", "#дел/0!", "#null!"),
    *("#value!", "#wert!", "#valeur!", "#¡valor!", "#valor!", "#valore!", "#waarde!", "#arg!"),
    *("#знач!", "#ref!", "#bezug!", "#¡ref!", "#rif!", "#verw!", "#adr!", "#ссылка!"),
    *("#num!", "#zahl!", "#nombre!", "#¡num!", "#núm!", "#getal!", "#liczba!", "#число!"),
    *("#name?", "#nom?", "#¿nombre?", "#nome?", "#naam?", "#nazwa?", "#имя?"),
}
LONGEST = 100  # of a number or a date; it keeps the patterns off long texts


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


def as_name(cell: Any) -> str:
    """An id, the same whether it was saved as 7 or as 7.0."""
    text = as_text(cell).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text
