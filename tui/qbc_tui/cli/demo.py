"""qbc demo"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from qbc_tui.cli.label import label_session
from qbc_tui.output import progress, quoted, say, wrapped_lines

if TYPE_CHECKING:
    from qbc_labeling.session import Session

_SESSION, _NAME, _PICTURE = "qbc-demo.qbc", "digits", (8, 8)


def demo(
    session: Annotated[
        str, typer.Option(metavar="SESSION", help="Where the demo's session is kept.")
    ] = _SESSION,
) -> None:
    """Label scikit-learn's handwritten digits, drawn in the terminal. Nothing is downloaded."""
    from qbc_labeling.session import Session
    from qbc_storage.store import session_exists
    from qbc_tui.running import require_terminal
    from qbc_tui.session_warnings import about_session

    require_terminal("see `qbc --help` for the commands that need none")
    if not session_exists(session):
        with progress("Loading the digits"):
            create_demo(session)
    with Session.open(session) as opened:
        if (opened.settings.name, opened.settings.picture) == (_NAME, _PICTURE):
            _run_demo(opened)
            return
        warning = (
            f"{opened.view.location} is not the demo's session, and your answers are saved in it. "
            "For the demo, quit and give --session a new name."
        )
        label_session(opened, [warning, *about_session(opened)])


def _run_demo(session: "Session") -> None:
    from qbc_tui.app import LabelApp
    from qbc_tui.demo_result import describe_result
    from qbc_tui.running import file_warnings, run
    from qbc_tui.screens.demo import DemoScreen

    app = LabelApp(session, screen_type=DemoScreen)
    run(app)
    warnings = file_warnings(app)
    with progress("Checking against the true digits"):
        result = wrapped_lines(describe_result(session), sys.stderr)
    place = quoted(session.view.location)
    resume = "qbc demo" if place == _SESSION else f"qbc demo --session {place}"
    lines = [result, "", f"The session is in {place}.", *warnings]
    lines += [f"  go on            {resume}"] * (not session.status().complete)
    lines += [f"  analyse          qbc report {place}"] * bool(session.status().accuracy)
    lines += ["  try your own     qbc label FILE   (CSV, Excel, JSON, Parquet or text)"]
    say("\n".join(lines))


def create_demo(where: str) -> None:
    from sklearn.datasets import load_digits

    from qbc_labeling.intake.import_options import ImportOptions
    from qbc_labeling.intake.importing import create_session
    from qbc_labeling.intake.planning import plan_import

    pixels = load_digits(as_frame=True).data.astype(int)
    kinds = dict.fromkeys(pixels.columns, "number")
    options = ImportOptions(classes=list("0123456789"), kinds=kinds)
    create_session(where, plan_import(pixels, options), name=_NAME, picture=_PICTURE)
