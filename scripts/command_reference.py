"""Write docs/commands.md from the commands themselves."""

import inspect
from pathlib import Path

from typer.main import get_command

from qbc_tui.cli.app import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
OPENING = """# Commands

Generated from the commands by `python -m scripts.command_reference`.

Data goes to stdout, and messages and progress to stderr. A mistake gives one sentence and exit code
1, or 2 if it is in the command line. No command replaces a file without `--force`. A `SESSION` is a
`.qbc` file or a [PostgreSQL URL](teams.md#postgresql).

A command that is stopped tidies up first. Its exit code is then 130 for `ctrl+c`, 129 for a closed
terminal, and 143 for SIGTERM. On the labeling screen, `ctrl+c` is an ordinary way to quit.
"""


def reference():
    root = get_command(app)
    parent = root.context_class(root, info_name="qbc")
    sections = [OPENING]
    for name, command in root.commands.items():
        context = command.context_class(command, info_name=name, parent=parent)
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        rows = [f"| `{cell(flags)}` | {cell(text)} |" for flags, text in records]
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        sections.append(
            f"## qbc {name}\n\n`{usage}`\n\n{inspect.cleandoc(command.help)}\n\n"
            + "\n".join(["| | |", "|---|---|", *rows, ""])
        )
    return "\n".join(sections)


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
