"""RIS, in which reference managers exchange records. Labels travel in the notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rispy

from qbc_plugin.errors import QbcError
from qbc_storage.files.source import Field, ReadOptions, Row, Source

# A column's tags. The first is written. Every other tag is a column under its own name.
_TAGS = {
    "title": ("TI", "T1"),
    "abstract": ("AB", "N2"),
    "keywords": ("KW",),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1"),
    "journal": ("T2", "JF", "JO"),
    "doi": ("DO",),
}
_LEARNED = ("title", "abstract", "keywords")
# What stands between the lines of a tag, in a cell. For the others it is a line break.
_BETWEEN = {"title": " ", "abstract": " ", "journal": " ", "keywords": "; ", "authors": "; "}
_TAG = re.compile(r"[A-Z][A-Z0-9]")
# Also as a word processor leaves it. With one space, "UK - wide" may be a line of an abstract.
_USUAL = "|".join(["TY", "ER", *(tag for tags in _TAGS.values() for tag in tags)])
_TAGGED = re.compile(rf"\s*(?:({_TAG.pattern})\s\s[-–]|({_USUAL})\s[-–](?!\S))")
_OUR_NOTE = re.compile(r"(qbc_\w+): (.*)")
_ASREVIEW = {"ASReview_relevant": "relevant", "ASReview_irrelevant": "irrelevant"}


class _Parser(rispy.RisParser):  # type: ignore[misc]
    """It takes every tag for unknown, since of a known one rispy drops the repeats."""

    UNKNOWN_TAG = "tags"
    DEFAULT_MAPPING = {"TY": "TY", "tags": "tags"}  # noqa: RUF012


class _Writer(rispy.RisWriter):  # type: ignore[misc]
    def set_header(self, count: int) -> str:
        return ""  # a number before each record is no part of the format


class RisSource(Source):
    blank = ""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, "ris")
        self._file = self.open_text(path, options)
        names = dict.fromkeys(name for record in self._records() for name in record)
        if not names:
            raise QbcError(f"{self.title} has no line that starts 'TY  - '; check that it is RIS.")
        self.add_names(
            [name for name in _TAGS if name in names] + [n for n in names if n not in _TAGS]
        )
        self.roles = {name: "ignore" for name in names if _TAG.fullmatch(name)}
        self.roles |= {name: "feature" if name in _LEARNED else "show" for name in _TAGS}

    def _rows(self) -> Iterator[Row]:
        return ([record.get(name, "") for name in self.names] for record in self._records())

    def _records(self) -> Iterator[dict[str, str]]:
        """One at a time: rispy would pass over a record that lacks its first or its last line."""
        lines: list[str] = []
        for number, line in enumerate(self._file.lines(), 1):
            line = line.lstrip("\ufeff")  # exports are often joined end to end
            tag = None
            if found := _TAGGED.match(line):
                tag = found[1] or found[2]
                line = f"{tag}  - {line[found.end() :]}"
            elif not line.strip():
                continue
            elif len(lines) == 1:  # rispy would drop it
                raise QbcError(
                    f"Line {number:,} of {self.title} has no tag; start it as in 'TI  - '."
                )
            if lines and tag in ("TY", "ER"):
                yield _cells(lines)
                lines = []
            if lines or tag == "TY":
                lines.append(line)
            elif tag not in (None, "ER"):
                raise QbcError(
                    f"Line {number:,} of {self.title} is outside any record; start its record with "
                    "a line such as 'TY  - JOUR'."
                )
        if lines:
            self.note("cut", "The last record has no end; check that the file is whole.")
            yield _cells(lines)


def _cells(lines: list[str]) -> dict[str, str]:
    (record,) = _Parser().parse_lines(iter([*lines, "ER  - "]))
    tags = {tag: [*filter(None, parts)] for tag, parts in record.get("tags", {}).items() if tag}
    cells = {"TY": record["TY"]}
    for name, own in _TAGS.items():
        if tag := next((tag for tag in own if tags.get(tag)), None):
            cells[name] = _BETWEEN.get(name, "\n").join(tags.pop(tag))
    for note in tags.pop("N1", []):
        if ours := _OUR_NOTE.fullmatch(note):
            cells[ours[1]] = "\n".join(filter(None, [cells.get(ours[1]), ours[2]]))
        elif note in _ASREVIEW:
            cells["qbc_label"] = _ASREVIEW[note]
        else:
            tags.setdefault("N1", []).append(note)
    return cells | {tag: "\n".join(parts) for tag, parts in tags.items() if parts}


def write_ris(path: Path, fields: Sequence[Field], batches: Iterable[list[Row]]) -> None:
    """A column that RIS has no tag for becomes a note, as 'name: value'."""
    names = [field.name for field in fields]
    known = [name.lower() if name.lower() in _TAGS else name for name in names]
    if "text" in known and "abstract" not in known:
        known[known.index("text")] = "abstract"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for batch in batches:
            file.write(_Writer().formats([_record(known, row) for row in batch]) + "\n")


def _record(names: Sequence[str], row: Row) -> dict[str, Any]:
    tags: dict[str, list[str]] = {}
    for name, cell in zip(names, row, strict=True):
        lines = [] if cell is None else [*filter(str.strip, str(cell).splitlines())]
        if not lines:
            continue
        if name in _BETWEEN:
            whole = _BETWEEN[name].join(lines)
            lines = [whole] if _BETWEEN[name] == " " else whole.split(_BETWEEN[name])
        if name in _TAGS or (_TAG.fullmatch(name) and name != "ER"):
            tags.setdefault(_TAGS.get(name, (name,))[0], []).extend(lines)
        else:
            tags.setdefault("N1", []).extend(f"{' '.join(name.split())}: {line}" for line in lines)
    return {"type_of_reference": tags.pop("TY", ["JOUR"])[0], "unknown_tag": tags}
