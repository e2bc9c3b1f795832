"""Arguments and options that several commands take."""

from typing import Annotated

import typer

# A string, since a Path would take a slash out of a URL.
SessionArgument = Annotated[
    str, typer.Argument(metavar="SESSION", help="A .qbc file or a PostgreSQL URL.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
