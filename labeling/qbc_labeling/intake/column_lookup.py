"""Finding the column that an option names."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from qbc_labeling.columns import ADDED_PREFIX, Column, Role
from qbc_labeling.intake.import_options import ImportOptions, OneOrMore, as_list
from qbc_labeling.kinds import KINDS
from qbc_labeling.spelling import loose_key
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import short_list


class Named(Protocol):
    """A source, or the columns that a session has from one."""

    names: list[str]
    unnamed: set[str]

    @property
    def title(self) -> str: ...


class SessionColumns:
    title = "the session"

    def __init__(self, view: SessionView) -> None:
        self.names, self.unnamed = [column.name for column in view.settings.columns], set[str]()


def asked_uses(options: ImportOptions, source: Named) -> dict[str, tuple[Role, str | None]]:
    """By column: the role, and any kind, that the options ask for."""
    uses: dict[str, tuple[Role, str | None]] = {}
    for names, role, kind in options.column_uses():
        for name in find_columns(names, source):
            if (other := uses.get(name, (role,))[0]) != role:
                raise QbcError(
                    f"The column {name!r} is given two uses, {other} and {role}; choose one."
                )
            check_use(name, role, kind)
            uses[name] = role, kind
    return uses


def check_use(name: str, role: Role | None, kind: str | None) -> None:
    if role == "feature" and name.startswith(ADDED_PREFIX):
        raise QbcError(f"{name!r} comes from an export and cannot be a feature; leave it out.")
    if kind is not None and kind not in KINDS:
        raise QbcError(f"{kind!r} is not a kind; use {', '.join(KINDS)}.")


def check_features(understood: Mapping[str, Any], columns: Sequence[Column]) -> None:
    """In a folder of images, the names of files and subfolders often hold the answer."""
    for column in columns if understood.get("format") == "images" else ():
        if column.role == "feature" and (column.name, column.kind) != ("file", "image"):
            raise QbcError(
                "The names of images and of their subfolders are never learned from; use "
                "--label-column folder to take them as labels, or --vote-column folder to check "
                "them."
            )


def find_columns(names: OneOrMore, source: Named) -> list[str]:
    """Each entry is a column, or several with commas between them. A * stands for any text."""
    entries = as_list(names)
    parts = [
        p for entry in entries for p in ([entry] if entry in source.names else entry.split(","))
    ]
    return [name for part in parts for name in _like(part, source) or [find_column(part, source)]]


def _like(pattern: str, source: Named) -> list[str]:
    if pattern in source.names or "*" not in pattern:
        return []
    wanted = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern.strip()))))
    return [*filter(wanted.fullmatch, source.names)]


def find_column(name: str, source: Named) -> str:
    """A column by its name, in any case, or by its number from 1 where some have no name."""
    name = str(name)  # a DataFrame's columns may be numbers
    if name in source.names:
        return name
    alike = [other for other in source.names if loose_key(other) == loose_key(name)]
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


def asked_confidences(options: ImportOptions, source: Named) -> dict[str, str]:
    """By column of confidences: its vote column."""
    pairs = options.vote_confidence.items()
    found = {find_column(stated, source): find_column(voter, source) for voter, stated in pairs}
    if len(found) < len(pairs):
        raise QbcError("Two voters are given one column of confidences; give each its own.")
    return found
