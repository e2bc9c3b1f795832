"""qbc copy"""

from typing import Annotated

import typer

from qbc_tui.cli.arguments import Force, SessionArgument
from qbc_tui.output import say


def copy(
    session: SessionArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A new .qbc file or a URL.")],
    force: Force = False,
) -> None:
    """Copy a session, even one in use, between files and PostgreSQL."""
    from qbc_storage import copy_session
    from qbc_storage.location import locate

    copy_session(session, target, force=force)
    say(f"Copied {locate(session)} to {locate(target)}.")
