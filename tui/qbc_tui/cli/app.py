"""The commands' list, and the edge at which errors become sentences."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from qbc_plugin.errors import QbcError
from qbc_tui.cli.add import add
from qbc_tui.cli.ask import ask
from qbc_tui.cli.columns import columns
from qbc_tui.cli.copy import copy
from qbc_tui.cli.demo import demo
from qbc_tui.cli.export import export
from qbc_tui.cli.init import init
from qbc_tui.cli.label import label
from qbc_tui.cli.predict import predict
from qbc_tui.cli.report import report
from qbc_tui.cli.simulate import simulate
from qbc_tui.cli.status import status
from qbc_tui.cli.topics import topics
from qbc_tui.cli.voters import voters
from qbc_tui.output import say, show
from qbc_tui.signals import Stopped, unwinding

_PASSWORD = re.compile(r"(?<=:/)(/?[^/:@\s]*):\S*@|([?&]\w*password=)[^&\s]*")

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    demo,
    label,
    init,
    add,
    columns,
    ask,
    topics,
    status,
    voters,
    export,
    predict,
    report,
    simulate,
    copy,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def qbc(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Classify a file with the fewest human labels. Try `qbc demo`, then `qbc label FILE`."""
    if version:
        from importlib import metadata

        show(f"qbc {metadata.version('qbc-plugin')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        show(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with unwinding(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(message)
            code = app(arguments, prog_name="qbc", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "qbc")
        message = error.format_message().rstrip(".")
        _complain(message if message.endswith("?") else f"{message}; see `{command} --help`.")
        return 2
    except QbcError as error:
        _complain(error)
        return 1
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except Stopped as stop:
        return stop.exit_code
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        _complain(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.")
        return 1
    return code if isinstance(code, int) else 0


def _complain(message: object) -> None:
    # A URL given where a file or nothing was expected is quoted back, so hide its password.
    say("qbc: " + _PASSWORD.sub(lambda m: f"{m[2]}***" if m[2] else f"{m[1]}@", str(message)))
