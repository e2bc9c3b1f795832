"""qbc status"""

from __future__ import annotations

import shutil
import sys
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TextIO

from qbc_labeling.display import visible
from qbc_tui.cli.arguments import AsJson, SessionArgument
from qbc_tui.cli.output import show, show_json

if TYPE_CHECKING:
    from qbc_labeling.goals.base import Status


def status(session: SessionArgument, as_json: AsJson = False) -> None:
    """Show a session's progress and accuracy, without training."""
    from qbc_labeling import Session

    with Session.open(session, read_only=True) as opened:
        found, name = opened.status(), str(opened.view.location)
        sentences = opened.view.sentences(found)
    if as_json:
        show_json(_as_json(found))
    else:
        show(wrapped_lines(status_lines(name, found, sentences), sys.stdout))


def status_lines(name: str, status: Status, sentences: list[str]) -> list[str]:
    from rich.cells import cell_len

    others = {"skipped": status.skipped, "flagged": status.flagged, "in conflict": status.conflicts}
    parts = [f"{status.labelled:,} of {status.items:,} labelled"]
    parts += [f"{count:,} {what}" for what, count in others.items() if count]
    names = [visible(name, one_line=True) for name in status.classes]
    width = max(map(cell_len, names), default=0)
    return [
        f"{visible(name, one_line=True)}: {', '.join(parts)}",
        *(
            f"  {name}{' ' * (width - cell_len(name))}  {count:>{len(f'{status.labelled:,}')},}"
            for name, count in zip(names, status.classes.values(), strict=True)
        ),
        *sentences,
    ]


def wrapped_lines(lines: list[str], stream: TextIO) -> str:
    """Broken between words, where the stream is a terminal."""
    width = shutil.get_terminal_size().columns
    if stream.isatty():
        lines = [textwrap.fill(line, width, break_long_words=False) for line in lines]
    return "\n".join(lines)


def _as_json(status: Status) -> dict[str, Any]:
    accuracy = status.accuracy._asdict() if status.accuracy else None
    return asdict(status) | {"accuracy": accuracy, "advice": status.advice._asdict()}
