"""The options that spread a command's work over processes or machines."""

from typing import Annotated

import typer

Jobs = Annotated[
    int,
    typer.Option("--jobs", metavar="N", help="Local processes to use; -1 is one for each core."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
]
