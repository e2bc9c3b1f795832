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
    from qbc_labeling.status import Status


def status(session: SessionArgument, as_json: AsJson = False) -> None:
    """Show a session's progress and accuracy, without training."""
    from qbc_labeling import Session

    with Session.open(session, read_only=True) as opened:
        found, name = opened.status(), str(opened.store.location)
    if as_json:
        show_json(_as_json(found))
    else:
        show(wrapped_lines(status_lines(name, found), sys.stdout))


def status_lines(name: str, status: Status) -> list[str]:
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
        *figure_sentences(status),
    ]


def percent(estimate: float) -> str:
    """An estimate is never sure enough to be called 100%."""
    return ">99%" if estimate >= 0.995 else f"{estimate:.0%}"


def wrapped_lines(lines: list[str], stream: TextIO) -> str:
    """Broken between words, where the stream is a terminal."""
    width = shutil.get_terminal_size().columns
    if stream.isatty():
        lines = [textwrap.fill(line, width, break_long_words=False) for line in lines]
    return "\n".join(lines)


def figure_sentences(status: Status) -> list[str]:
    return [accuracy_sentence(status)] * (not status.complete) + [status.advice.text]


def accuracy_sentence(status: Status) -> str:
    if status.accuracy is None:
        return "Accuracy on the unlabelled rows: not known."
    estimate, low, high = status.accuracy
    text = f"Accuracy on the unlabelled rows: {percent(estimate)}"
    text += f" (95% interval {min(low, 0.99):.0%} to {high:.0%})"
    if status.baseline is not None:
        text += f"; guessing the commonest class scores {status.baseline:.0%}"
    if status.labels_since:
        plural = "s" * (status.labels_since != 1)
        text += f". The figure is {status.labels_since:,} label{plural} old"
    return text + (". It is stale: classes or rows have changed." if status.stale else ".")


def _as_json(status: Status) -> dict[str, Any]:
    accuracy = status.accuracy._asdict() if status.accuracy else None
    return asdict(status) | {"accuracy": accuracy, "advice": status.advice._asdict()}
