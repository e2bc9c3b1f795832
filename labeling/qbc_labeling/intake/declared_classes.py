"""Classes as users declare them: in an option, or in a file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from qbc_labeling.intake.import_options import ImportOptions, OneOrMore
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.classes import MAX_CLASSES
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.files.streams import TextFile

_DASH_RULE = (
    "In {}, what follows ' - ' describes the class, so {!r} is the class {!r}; to keep a dash in "
    "a name, end the name with a colon or a tab."
)
_NAME_KEYS = ("name", "text", "label", "class", "value")


def declared_classes(options: ImportOptions, notices: list[str] | None = None) -> dict[str, str]:
    """Name → description, from ``classes`` and then ``classes_file``."""
    pairs = _pairs(options.classes) if options.classes is not None else []
    if options.classes_file is not None:
        pairs += _read_classes(Path(options.classes_file), [] if notices is None else notices)
    names: dict[str, str] = {}
    for name, _ in pairs:
        if not name:
            raise QbcError("A class has no name; list the classes as in --classes ham,spam.")
        if class_key(name) in names:
            raise QbcError(f"{names[class_key(name)]!r} and {name!r} are one class; list it once.")
        names[class_key(name)] = name
    if len(pairs) > MAX_CLASSES:
        raise QbcError(f"{len(pairs):,} classes are over the limit of {MAX_CLASSES:,}; use fewer.")
    return dict(pairs)


def _pairs(classes: OneOrMore | Mapping[str, str]) -> list[tuple[str, str]]:
    if isinstance(classes, Mapping):
        return [(as_text(name).strip(), text) for name, text in classes.items()]
    names = classes.strip(", ").split(",") if isinstance(classes, str) else classes
    return [(as_text(name).strip(), "") for name in names]


def _read_classes(path: Path, notices: list[str]) -> list[tuple[str, str]]:
    text = TextFile(path, None).whole()
    try:
        pairs = _from_json(orjson.loads(text), path)
    except orjson.JSONDecodeError:
        if path.suffix.lower() == ".json":
            raise QbcError(f'{path} is not valid JSON; write it as in ["ham", "spam"].') from None
        pairs = _from_lines(text, path, notices)
    if not pairs:
        raise QbcError(f"{path} lists no class; put one on each line.")
    return [(as_text(name).strip(), as_text(about).strip()) for name, about in pairs]


def _from_lines(text: str, path: Path, notices: list[str]) -> list[tuple[Any, Any]]:
    """One class a line, with any description after a tab, ": " or " - "."""
    pairs, cut = [], {}
    for line in filter(str.strip, text.splitlines()):
        line = line.lstrip().rstrip(" ")
        ended = re.search(r"\t|:$", line) and re.search(r"\t|:\s|:$", line)
        mark = ended or re.search(r":\s|\s[-–—]\s|$", line)
        assert mark is not None
        name = line[: mark.start()].strip()
        if mark[0].strip() not in ("", ":"):
            if class_key(name) in cut:
                raise QbcError(_DASH_RULE.format(path, line, name))
            cut[class_key(name)] = _DASH_RULE.format(path, line, name)
        pairs.append((name, line[mark.end() :]))
    notices += [*cut.values()][:1]
    return pairs


def _from_json(document: Any, path: Path) -> list[tuple[Any, Any]]:
    """A list of names or of records, an object that holds one, or an object by name or number."""
    if isinstance(document, dict):
        values = list(document.values())
        if lists := [value for value in values if isinstance(value, list)]:
            return _from_json(lists[0], path)
        if all(key.isdecimal() for key in document):
            return _from_json(values, path)
        return [(key, value if isinstance(value, str) else "") for key, value in document.items()]
    pairs = []
    for entry in document if isinstance(document, list) else [document]:
        record = entry if isinstance(entry, dict) else {"name": entry}
        if not (names := [record[key] for key in _NAME_KEYS if key in record]):
            raise QbcError(f'A class in {path} has no name; give each one the key "name".')
        pairs.append((names[0], record.get("description")))
    return pairs
