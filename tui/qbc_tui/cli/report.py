"""qbc report"""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from qbc_plugin.errors import QbcError
from qbc_tui.cli.arguments import AsJson, Force
from qbc_tui.output import progress, say, show_json

Sessions = Annotated[
    list[str],
    typer.Argument(metavar="SESSION...", help=".qbc files or PostgreSQL URLs, to compare."),
]
Page = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="OUT.html", help="Write one HTML page.")
]
VaryFeatures = Annotated[
    bool, typer.Option("--vary-features", help="Add bias and variance by features per member.")
]
VaryMembers = Annotated[
    bool, typer.Option("--vary-members", help="Add bias and variance by number of members.")
]


def report(
    sessions: Sessions,
    output: Page = None,
    as_json: AsJson = False,
    vary_features: VaryFeatures = False,
    vary_members: VaryMembers = False,
    force: Force = False,
) -> None:
    """Say how good the result is, where its error comes from, and what to do next."""
    from qbc_storage.files.atomic import atomic_path, check_target

    if output is not None:
        # This also keeps a session, named by mistake, from being replaced.
        if output.suffix.lower() not in (".html", ".htm"):
            raise QbcError(f"-o writes a page, so end {output} in .html; for JSON, use --json.")
        check_target(output, force)

    # Searching all that is imported for cycles, again and again and at exit, takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from rich.console import Console

    from qbc_reporting import build_report

    experiments = ["features"] * vary_features + ["members"] * vary_members
    with progress("Analysing") as advance:
        found = build_report(*sessions, experiments=experiments, progress=advance)
    if output is not None:
        with atomic_path(output, force) as draft:
            draft.write_text(found.to_html(), encoding="utf-8")
        say(f"Wrote {output}.")
    if as_json:
        show_json(found.to_dict())
    elif output is None:
        Console().print(found)
