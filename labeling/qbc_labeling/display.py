"""Users' text, made safe for a terminal. What is stored stays as it was."""

import re

# Controls, bidi overrides, line separators and stray surrogates: all but the line feed and tab.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def visible(value: object, *, one_line: bool = False) -> str:
    """The text with each character that a terminal would obey replaced by a picture of it."""
    text = _UNSAFE.sub(_picture, str(value).replace("\r\n", "\n"))
    return text.replace("\n", "␊").replace("\t", " ") if one_line else text.expandtabs(4)


def _picture(match: re.Match[str]) -> str:
    code = ord(match.group())
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"
