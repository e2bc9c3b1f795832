"""What the screen says about items and actions."""

import time
from collections.abc import Mapping
from typing import Any

from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.history import Action
from qbc_labeling.ledger.items import Item
from qbc_labeling.model.voter import with_class
from qbc_labeling.voting import Tally
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted, short_list

TITLES = ("title", "article title", "document title")  # as columns' names
_SNIPPET_LENGTH = 200
_REASONS = {
    "audit": "it was drawn at random, to learn what the unlabelled rows hold",
    "cold_start": "it stands for a part of the pool that had no label yet",
    "disagreement": "the committee was split on it",
    "explore": "it is unlike the items labelled so far",
    "likely": "it was the likeliest to be of the class that you are looking for",
    "random": "it was picked at random, as no round had a better one ready",
    "strategy": "your query strategy chose it",
    "overlap": "it was drawn for a second opinion",
    "incomplete": "its answer was older than a tag",
    "search": "you searched for it",
    "skipped": "you came back to the skipped items",
    "predicted": "you were checking a predicted class",
    "doubtful": "the committee doubted its label",
    "nearest": "it is near another class",
    "conflict": "people gave it different labels",
}
_ACTIONS = {
    "label": "the label {name} on {row}",
    "settle": "settling {row} as {name}",
    "skip": "skipping {row}",
    "flag": "the flag change on {row}",
    "note": "the note on {row}",
    "add_class": "adding {name}",
    "rename_class": "the renaming; the class is now {name}",
    "describe_class": "the description of {name}",
    "merge_class": "merging {name}",
    "remove_class": "removing {name}",
    "add_voter": "adding a voter",
    "remove_voter": "removing a voter",
}

VOTER_HEADINGS = {"rows": 14, "agrees": 10, "accuracy": 13, "wrong": 7, "voter": 0}  # and widths


def voter_cells(tally: Tally, rows: int) -> list[str]:
    """Under `VOTER_HEADINGS`."""
    voter, hits, figures, label = tally
    share = "<1%" if 0 < hits < rows / 100 else f"{hits / rows:.0%}"
    cells = [
        f"{hits:,} ({share})",
        "–",
        "–",
        "–",
        with_class(voter.name, label) if label else voter.name,
    ]
    if figures and figures.checked:
        cells[1] = f"{figures.agreed:,} of {figures.checked:,}"
    if figures and figures.accuracy:
        estimate, low, high = figures.accuracy
        cells[2:4] = f"{estimate:.0%} ({100 * low:.0f}–{100 * high:.0f})", f"~{figures.wrong:,}"
    return cells


def row_name(row: int) -> str:
    """People count rows from 1."""
    return f"row {row + 1:,}"


def ago(when: float) -> str:
    seconds = time.time() - when
    for unit, length in (("day", 86_400), ("hour", 3_600), ("min", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def snippet(values: Mapping[str, Any]) -> str:
    """Enough of an item to recognise it by: its title, its text, or else its first cells."""
    cells = [as_text(cell)[:_SNIPPET_LENGTH] for cell in values.values()]
    titles = (cell for name, cell in zip(values, cells, strict=True) if name.lower() in TITLES)
    if title := " ".join(next(titles, "").split()):
        return title
    longest = max(cells, key=len, default="")
    text = longest if len(longest.split()) > 3 else ", ".join(filter(None, cells))
    return " ".join(text[:_SNIPPET_LENGTH].split())


def example_line(values: Mapping[str, Any], telling: Mapping[str, str]) -> str:
    """A topic's example. A table's bare cells say little, so they are named."""
    cells = {name: as_text(cell)[:_SNIPPET_LENGTH] for name, cell in values.items()}
    if len(cells) == 1 or any(len(cell.split()) > 3 for cell in cells.values()):
        line = snippet(values)
    else:
        # A telling category would only repeat itself in each example.
        first = [name for name, how in telling.items() if name in cells and how[0] != "="]
        line = ", ".join(f"{name}: {cells[name]}" for name in dict.fromkeys([*first, *cells]))
    return line if len(line) < _SNIPPET_LENGTH else f"{line[: _SNIPPET_LENGTH - 1]}…"


def why_asked(item: Item, split_over: str = "") -> str:
    reason = _REASONS.get(item.reason, "you chose it")
    if item.reason == "disagreement":
        reason += split_over
    if item.reason == "strategy" and item.score is not None:
        reason += f" (score {item.score:.3g})"
    return f"{row_name(item.row).capitalize()} was asked because {reason}."


def describe_votes(votes: Mapping[str, Any]) -> str:
    said = [with_class(who, name) for who, name in votes.items()]
    return f" Its votes were {short_list(said, 4)}." if votes else ""


def describe_action(action: Action) -> str:
    return _ACTIONS[action.kind].format(name=action.class_name, row=row_name(action.row or 0))


def describe_error(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot use {error.filename or 'a file'}: {error.strerror}."
    return str(error) if isinstance(error, QbcError) else f"{type(error).__name__}: {error}"
