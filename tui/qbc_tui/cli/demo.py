"""qbc demo"""

from typing import Annotated

import typer

from qbc_tui.cli.label import label_session
from qbc_tui.output import progress


def demo(
    session: Annotated[
        str, typer.Option(metavar="SESSION", help="Where the demo's session is kept.")
    ] = "qbc-demo.qbc",
) -> None:
    """Label scikit-learn's handwritten digits, drawn in the terminal. Nothing is downloaded."""
    from qbc_labeling.session import Session
    from qbc_storage.store import session_exists
    from qbc_tui.running import require_terminal

    require_terminal("see `qbc --help` for the commands that need none")
    if not session_exists(session):
        with progress("Loading the digits"):
            create_demo(session)
    with Session.open(session) as opened:
        label_session(opened, [])


def create_demo(where: str) -> None:
    from sklearn.datasets import load_digits

    from qbc_labeling.intake.import_options import ImportOptions
    from qbc_labeling.intake.importing import create_session
    from qbc_labeling.intake.planning import plan_import

    pixels = load_digits(as_frame=True).data.astype(int)
    kinds = dict.fromkeys(pixels.columns, "number")
    options = ImportOptions(classes=list("0123456789"), kinds=kinds)
    create_session(where, plan_import(pixels, options), name="digits", picture=(8, 8))
