"""Data goes to stdout; messages and progress go to stderr."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from qbc_labeling.display import visible
from qbc_labeling.encoders.progress import watching

if TYPE_CHECKING:
    from qbc_labeling.goals.base import Status


def show(text: object = "") -> None:
    print(visible(text))


def show_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def say(text: object = "") -> None:
    print(visible(text), file=sys.stderr)


def quoted(argument: object) -> str:
    """An argument as a command that we suggest must spell it."""
    text = str(argument)
    if os.name == "nt":
        return f'"{text}"' if " " in text or "&" in text else text
    return shlex.quote(f"./{text}" if text.startswith("-") else text)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """A bar, where stderr is a terminal. Call the result with the share done."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    hidden = not console.is_terminal
    with Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as bar:
        task = bar.add_task(visible(title, one_line=True), total=1)
        encoding = bar.add_task("Encoding", visible=False)

        def show_encoding(done: int, total: int) -> None:
            bar.update(encoding, completed=done, total=total, visible=done < total)

        with watching(show_encoding):
            yield lambda share: bar.update(task, completed=share)


def say_notices(notices: Iterable[str], warnings: Iterable[object] = ()) -> None:
    for notice in notices:
        say(f"Note: {notice}")
    for warning in warnings:
        say(f"Warning: {warning}")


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
