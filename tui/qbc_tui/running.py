"""Running the app in a terminal, and what is said when it ends."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from qbc_labeling.session import DEFAULT_ANNOTATOR
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted
from qbc_tui.app import LabelApp
from qbc_tui.output import quoted, say, status_lines, wrapped_lines
from qbc_tui.screens.export import default_target
from qbc_tui.signals import HANG_UP, STOPS, Stopped, Terminal, handling, restoring
from qbc_tui.wording import row_name

# Each call into the database gives up the interpreter lock. With a learner fitting in a thread,
# the usual 5 ms to get it back would add up to a pause at every key.
_SWITCH_SECONDS = 0.0001
_WATCH_SECONDS = 0.1
_OWN_PREDICTIONS = "\n  predict  e on the screen, or the returned learner, gives its predictions"
_CHANGES = "\n  changes  where qbc_label differs from qbc_vote; sort by qbc_doubt to list them"
_TAKEN_BY_TEXTUAL = ("SIGTSTP", "SIGCONT", "SIGTTIN", "SIGTTOU", "SIGWINCH")


def require_terminal(instead: str) -> None:
    # Textual draws on stderr.
    streams = sys.__stdin__, sys.__stderr__
    if os.environ.get("TERM") == "dumb" or not all(s and s.isatty() for s in streams):
        raise QbcError(f"Labeling needs a terminal; run this in one, or {instead}.")


def run(app: LabelApp) -> None:
    """Raises `Stopped` after a signal or a closed terminal, once the screen has been put away."""
    app.choose_graphics()
    terminal, received = Terminal(), list[int]()

    async def watch() -> None:
        # No signal comes under nohup, or from a terminal that does not control this process.
        while not (received or terminal.closed):
            await asyncio.sleep(_WATCH_SECONDS)
        app.exit()

    async def serve() -> None:
        watching = asyncio.create_task(watch())
        try:
            await app.run_async()
        finally:
            watching.cancel()
            if app.labeling:
                app.labeling.rounds.stop()

    taken = [number for number in signal.Signals if number.name in _TAKEN_BY_TEXTUAL]
    with handling([*STOPS, signal.SIGINT], received.append), restoring(taken):
        try:
            with _without_pauses(), _ignoring_write_errors(), terminal.draining(lambda: received):
                # Unlike App.run, this waits for the threads that are still using the session.
                asyncio.run(serve())
        except OSError:
            if not terminal.closed:
                raise
    if received or terminal.closed:
        terminal.discard_output()
        raise Stopped(received[0] if received else HANG_UP)
    if isinstance(app.failure, QbcError):
        raise app.failure
    if app.return_code:
        raise QbcError("The screen stopped on the error above; every answer before it is saved.")


def summarise(app: LabelApp, resume: str = "") -> None:
    """Where the session is, how it stands, and what to run next."""
    if app.labeling is None:
        return
    state, session = app.labeling.state, app.labeling.session
    warnings = file_warnings(app)  # first, since it may find that the session has moved
    lines = status_lines(session.view.name, state.status, session.view.sentences(state.status))
    if state.status.classes.keys() - {c.name for c in state.classes if c.key}:
        del lines[1 : 1 + len(state.status.classes)]  # too many for a short summary
    lines = [wrapped_lines(lines, sys.stderr)]
    labels = sum(answer.label is not None for answer in state.answers)
    place = quoted(session.view.location)
    who = (
        ""
        if session.annotator == DEFAULT_ANNOTATOR
        else f" --annotator {quoted(session.annotator)}"
    )
    lines += ["", f"You gave {counted(labels, 'label')}. The session is in {place}."]
    lines += warnings
    export = f"  export   qbc export {place} -o {quoted(default_target(session))}"
    if not state.status.complete:
        lines.append(f"  go on    {resume or f'qbc label {place}{who}'}")
        # The command has no way to load a user's learner, and would predict with another model.
        option = " --ranked" if session.view.is_ranked else " --predictions"
        export += _OWN_PREDICTIONS if session.make_learner else option
    if any(voter.changed for voter in state.status.voters) and not session.make_learner:
        export += f" --votes{_CHANGES}"
    lines += [export, f"  analyse  qbc report {place}"]
    say("\n".join(lines))


def file_warnings(app: LabelApp) -> list[str]:
    """What has become of the session's file, and whether it lacks the last change."""
    if app.labeling is None:
        return []
    state = app.labeling.state
    state.take_file_notices()
    unsaved = ["Your last change was not saved."] * state.unsaved
    if state.item and state.input.clear():
        unsaved.append(f"Your tags on {row_name(state.item.row)} were not confirmed, nor saved.")
    return [f"Warning: {move}" for move in state.file_notices] + unsaved


class _ErrorIgnoringStream:
    """A failed write would end Textual's writing thread, and the app would wait for it for ever."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream: Any = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


@contextmanager
def _ignoring_write_errors() -> Iterator[None]:
    usual = sys.__stderr__
    vars(sys)["__stderr__"] = _ErrorIgnoringStream(usual)
    try:
        yield
    finally:
        vars(sys)["__stderr__"] = usual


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
