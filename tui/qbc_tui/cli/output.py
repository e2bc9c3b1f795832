"""Data goes to stdout; messages and progress go to stderr."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from qbc_labeling.display import visible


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
        yield lambda share: bar.update(task, completed=share)
