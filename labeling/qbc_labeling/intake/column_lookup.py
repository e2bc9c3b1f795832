"""Finding the column that an option names."""

import difflib

from qbc_labeling.intake.import_options import OneOrMore, as_list
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import Source
from qbc_storage.phrases import short_list


def find_columns(names: OneOrMore, source: Source) -> list[str]:
    """Each entry is a column, or several with commas between them."""
    entries = as_list(names)
    parts = [
        p for entry in entries for p in ([entry] if entry in source.names else entry.split(","))
    ]
    return [find_column(part, source) for part in parts]


def find_column(name: str, source: Source) -> str:
    """A column by its name, in any case, or by its number from 1 where some have no name."""
    name = str(name)  # a DataFrame's columns may be numbers
    if name in source.names:
        return name
    alike = [other for other in source.names if class_key(other) == class_key(name)]
    if len(alike) == 1:
        return alike[0]
    if name.isdecimal() and 1 <= int(name) <= len(source.names) and source.unnamed:
        return source.names[int(name) - 1]
    close = difflib.get_close_matches(name, source.names, 1)
    advice = (
        f"did you mean {close[0]!r}?"
        if close
        else f"use {short_list(map(repr, source.names), 20)}."
    )
    raise QbcError(f"There is no column {name!r} in {source.title}; {advice}")
