"""qbc add"""

from pathlib import Path
from typing import Annotated

import typer

from qbc_labeling.intake.import_options import ImportOptions
from qbc_plugin.errors import QbcError
from qbc_tui.cli.arguments import SessionArgument, option
from qbc_tui.cli.import_options import FILE_HELP, MATCH_OPTIONS, import_options
from qbc_tui.output import progress, say_notices, show


@import_options(only=("label_column", "blank_is_no_tags", "id_column", *MATCH_OPTIONS))
def add(
    session: SessionArgument,
    options: ImportOptions,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help=FILE_HELP, readable=False)
    ] = None,
    take_edits: Annotated[
        bool, option("--take-edits", "Let the file overrule answers, flags and notes given here.")
    ] = False,
    new_rows: Annotated[
        bool, option("--new-rows", "Rows that match nothing are new, even in an export.")
    ] = False,
    undo: Annotated[bool, option("--undo", "Take back the last addition instead.")] = False,
) -> None:
    """Add new rows, or labels made elsewhere. Known rows are matched by id or by content."""
    from qbc_labeling import Session

    if undo == (file is not None):
        raise QbcError("Name a file to add, or pass --undo alone to take back the last one.")
    with Session.open(session) as opened:
        if file is None:
            show(opened.undo_add())
            return
        with progress(f"Adding {file.name}") as advance:
            added = opened.add(
                file,
                progress=lambda _, done: advance(done),
                new_rows=new_rows,
                take_edits=take_edits,
                **vars(options),
            )
    show(added.describe())
    say_notices(added.notices, added.warnings)
