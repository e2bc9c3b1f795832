"""What an import understood, in words."""

from collections.abc import Sequence

from qbc_labeling.columns import Column, LeftOut
from qbc_labeling.kinds import KINDS
from qbc_storage.files import Source
from qbc_storage.phrases import short_list

_FORMATS = {
    "csv": "delimited text", "lines": "lines of text", "json": "JSON", "jsonl": "JSON Lines",
    "parquet": "Parquet", "excel": "a spreadsheet", "arff": "ARFF", "ris": "RIS",
    "folder": "a folder of text files", "images": "a folder of images", "dataframe": "a table",
}  # fmt: skip
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "": "one column"}
_ROLES = {
    "label": "Labels",
    "id": "Id",
    "show": "Shown, not learned",
    "ignore": "Ignored",
    "vote": "Votes",
    "confidence": "Voters' confidence",
}
_REASONS: dict[LeftOut, str] = {
    "id": "id-like",
    "constant": "constant",
    "empty": "empty",
    "nested": "lists of records",
    "spill": "unnamed and nearly empty",
    "bookkeeping": "filled only on labelled rows",
    "tool": "a labeling tool's own records",
    "labels": "part of the labels",
}


def describe_format(source: Source) -> str:
    understood = source.understood
    parts = [_FORMATS[understood["format"]]]
    if "sheet" in understood:
        parts.append(
            f"{'key' if understood['format'] == 'json' else 'sheet'} {understood['sheet']!r}"
        )
    if "encoding" in understood:
        parts.append(understood["encoding"])
    if understood["format"] == "csv":
        delimiter = understood["delimiter"]
        parts.append(_DELIMITERS.get(delimiter, f"delimiter {delimiter!r}"))
        parts.append(f"{understood['line_end'].upper()} line ends")
    if understood["format"] in ("csv", "excel"):
        parts.append("a header" if understood["header"] else "no header")
    return f"Read {source.title} as {', '.join(parts)}."


def describe_columns(columns: Sequence[Column]) -> list[str]:
    features = [column for column in columns if column.role == "feature"]
    groups = {kind.title: [c.name for c in features if c.kind == n] for n, kind in KINDS.items()}
    groups |= {title: [c.name for c in columns if c.role == role] for role, title in _ROLES.items()}
    groups["Decimal commas in"] = [c.name for c in features if c.decimal == ","]
    groups["Date formats"] = sorted({c.date_format for c in features if c.date_format})
    groups["Gap markers"] = sorted({repr(gap) for c in features for gap in c.gaps})
    return [f"{title}: {short_list(names, 12)}" for title, names in groups.items() if names]


def left_out_notices(columns: Sequence[Column]) -> list[str]:
    return [
        f"Left out of the model as {words}: {short_list(names)} "
        "(--kind NAME=KIND puts a column in)."
        for reason, words in _REASONS.items()
        if (names := [repr(column.name) for column in columns if column.left_out == reason])
    ]
