"""Arguments and options that several commands take."""

from typing import Annotated, Any

import typer


def option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar)


# A string, since a Path would take a slash out of a URL.
SessionArgument = Annotated[
    str, typer.Argument(metavar="SESSION", help="A .qbc file or a PostgreSQL URL.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int, option("--jobs", "Local processes to use; -1 is one for each core.", "N")]
Scheduler = Annotated[
    str | None, option("--scheduler", "Run on this Dask scheduler's workers.", "ADDRESS")
]
OUTPUT = typer.Option(
    "--output",
    "-o",
    metavar="OUT",
    help="Ends in .csv, .tsv, .jsonl, .json (each also with .gz), .parquet, .xlsx or .ris.",
)
Bom = Annotated[bool, typer.Option("--bom", help="Start CSV with the byte-order mark for Excel.")]
Raw = Annotated[bool, typer.Option("--raw", help="Don't guard cells that would run as formulas.")]
TagColumns = Annotated[
    bool, option("--tag-columns", "With tags: add a column of 0 and 1 for each.")
]
