"""Running the app in a terminal, and what is said when it ends."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted
from qbc_tui.cli.output import quoted, say
from qbc_tui.cli.status import status_lines, wrapped_lines

if TYPE_CHECKING:
    from qbc_tui.app import LabelApp

# Each call into the database gives up the interpreter lock. With a learner fitting in a thread,
# the usual 5 ms to get it back would add up to a pause at every key.
_SWITCH_SECONDS = 0.0001


def require_terminal(instead: str) -> None:
    # Textual draws on stderr.
    streams = sys.__stdin__, sys.__stderr__
    if os.environ.get("TERM") == "dumb" or not all(s and s.isatty() for s in streams):
        raise QbcError(f"Labeling needs a terminal; run this in one, or {instead}.")


def run(app: LabelApp) -> None:
    with _without_pauses():
        app.run()
    if isinstance(app.failure, QbcError):
        raise app.failure
    if app.return_code:
        raise QbcError("The screen stopped on the error above; every answer before it is saved.")


def summarise(app: LabelApp, resume: str = "") -> None:
    """Where the session is, how it stands, and what to run next."""
    from qbc_labeling.session import DEFAULT_ANNOTATOR
    from qbc_tui.screens.export import default_target

    if app.labeling is None:
        return
    desk, session = app.labeling.desk, app.labeling.session
    lines = status_lines(desk.name, desk.status)
    if desk.status.classes.keys() - {c.name for c in desk.classes if c.key}:
        del lines[1 : 1 + len(desk.status.classes)]  # too many for a short summary
    lines = [wrapped_lines(lines, sys.stderr)]
    labels = sum(answer.label is not None for answer in desk.answers)
    place = quoted(session.store.location)
    who = (
        ""
        if session.annotator == DEFAULT_ANNOTATOR
        else f" --annotator {quoted(session.annotator)}"
    )
    lines += ["", f"You gave {counted(labels, 'label')}. The session is in {place}."]
    if desk.unsaved:
        lines.append("Your last change was not saved.")
    export = f"  export   qbc export {place} -o {quoted(default_target(session))}"
    if not desk.status.complete:
        lines.append(f"  go on    {resume or f'qbc label {place}{who}'}")
        export += " --predictions"
    lines += [export, f"  analyse  qbc report {place}"]
    say("\n".join(lines))


@contextmanager
def _without_pauses() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # a full collection of all that has been imported would hold up a key
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual)
