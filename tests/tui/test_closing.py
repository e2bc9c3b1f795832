"""Closed terminals and signals, on real pseudo-terminals."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from qbc_labeling import Session
from qbc_tui.signals import Stopped, unwinding

termios = pytest.importorskip("termios")
from benchmarks.screen_terminal import QBC, Terminal  # noqa: E402

EXAMPLE = Path(__file__).parents[2] / "examples" / "screen_digits.py"
LABEL = [*QBC, "label", "things.csv", "--classes", "fruit,tool"]
# The command, with an export that stops in the middle of its draft until it is told to end.
STUCK_EXPORT = """
import sys, threading
from qbc_labeling.results import exporting
from qbc_storage.files.atomic import atomic_path
from qbc_tui.cli import main

def export_rows(view, target, *_, progress, **__):
    with view.read(), atomic_path(target):
        print("drafting", flush=True)
        while not threading.Event().wait(0.01):
            progress(0.5)

exporting.export_rows = export_rows
sys.exit(main())
"""
NOTES_HANDLERS = """
import pathlib, runpy, signal, sys

signal.signal(signal.SIGTERM, lambda *_: None)
before = list(map(signal.getsignal, signal.Signals))
try:
    runpy.run_path(sys.argv[1], run_name="__main__")
finally:
    pathlib.Path("same").write_text(str(before == list(map(signal.getsignal, signal.Signals))))
"""


@pytest.fixture
def imported(originals, things):
    """Resuming takes a third of the time of importing, as it loads no scikit-learn."""
    shutil.copy(originals / "new.qbc", things.with_suffix(".qbc"))


def end(terminal, how):
    """Close the terminal or send SIGTERM, and check what every way of ending shares."""
    children = psutil.Process(terminal.process.pid).children()
    if how == "close":
        terminal.close()
        assert terminal.process.wait(60) == 128 + signal.SIGHUP
    else:
        terminal.process.terminate()
        terminal.wait_for_exit()
        assert terminal.process.poll() == 128 + signal.SIGTERM
        assert terminal.echoes
        assert b"\x1b[?1049l" in terminal.output
        assert b"Traceback" not in terminal.output
    assert not [child for child in children if child.is_running()]


def labels_in_the_file_alone(path):
    assert [other.name for other in path.parent.glob("*.qbc*")] == [path.name]
    with Session.open(shutil.copy(path, path.with_name("alone.qbc"))) as session:
        return session.status().labelled


@pytest.mark.parametrize(
    ("how", "before"), [("close", []), ("terminate", []), ("close", ["sh", "-c"])]
)
def test_the_file_alone_holds_every_label(things, how, before, request):
    if how == "terminate" or before:
        request.getfixturevalue("imported")
    # With the hang-up ignored, only the failing reads and writes tell of it.
    command = [*before, 'trap "" HUP; exec "$@"', "sh", *LABEL] if before else LABEL
    with Terminal(command, cwd=things.parent) as terminal:
        terminal.wait_for(lambda text: "0 of 120" in text)
        terminal.send("12" * 10)
        terminal.wait_for(lambda text: "20 of 120" in text)
        if how == "close":
            terminal.send("?\x1b" * 20)  # so that it is drawing
        end(terminal, how)
    assert labels_in_the_file_alone(things.with_suffix(".qbc")) == 20


@pytest.mark.usefixtures("imported")
def test_sigterm_does_not_wait_for_a_terminal_that_has_stopped_reading(things):
    with Terminal(LABEL, cwd=things.parent) as terminal:
        terminal.wait_for(lambda text: "0 of 120" in text)
        terminal.send("12")
        terminal.wait_for(lambda text: "2 of 120" in text)
        terminal.stall()
        terminal.process.terminate()
        assert terminal.process.wait(60) == 128 + signal.SIGTERM
    assert labels_in_the_file_alone(things.with_suffix(".qbc")) == 2


@pytest.mark.parametrize("how", ["close", "terminate"])
def test_the_first_run_leaves_nothing(things, how):
    with Terminal(LABEL[:-2], cwd=things.parent) as terminal:
        terminal.wait_for(lambda text: "What are the classes?" in text)
        end(terminal, how)
    assert list(things.parent.iterdir()) == [things]


def test_an_export_on_the_screen_leaves_no_draft(things):
    command = [sys.executable, "-c", STUCK_EXPORT, *LABEL[len(QBC) : -2]]
    with Terminal(command, cwd=things.parent) as terminal:
        terminal.wait_for(lambda text: "What are the classes?" in text)
        terminal.send("fruit,tool\r12e\r\r")
        terminal.wait_for(lambda text: "50%" in text and "Writing" in text)
        end(terminal, "close")
    assert labels_in_the_file_alone(things.with_suffix(".qbc")) == 2


def test_the_demo_closes_its_session(tmp_path):
    with Terminal([*QBC, "demo"], cwd=tmp_path) as terminal:
        terminal.wait_for(lambda text: "q quit" in text)
        terminal.send("12")
        terminal.wait_for(lambda text: "2 of 1,797" in text)
        end(terminal, "close")
    assert labels_in_the_file_alone(tmp_path / "qbc-demo.qbc") == 2


def test_the_example_gets_its_handlers_back_and_resumes_with_its_learner_taught(tmp_path):
    with Terminal([sys.executable, "-c", NOTES_HANDLERS, EXAMPLE], cwd=tmp_path) as terminal:
        terminal.wait_for(lambda text: "q quit" in text)
        assert "▓" in terminal.text
        terminal.send("01u23")
        terminal.wait_for(lambda text: " 3 of " in text)
        end(terminal, "terminate")
    assert (tmp_path / "same").read_text() == "True"
    assert labels_in_the_file_alone(next(tmp_path.glob("*.qbc"))) == 3
    with Terminal([sys.executable, EXAMPLE], cwd=tmp_path) as terminal:
        terminal.wait_for(lambda text: "q quit" in text)
        terminal.send("u45q")
        terminal.wait_for_exit()
    assert re.search(r"Taught 4 labels: \d+% right", terminal.output.decode())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_another_command_leaves_no_draft(session, tmp_path, number):
    session.close()
    command = [sys.executable, "-c", STUCK_EXPORT, "export", "s0.qbc", "-o", "out.csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed_hang_ups, **pipes) as process:
        assert process.stdout.readline() == b"drafting\n"
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert not list(tmp_path.glob(".qbc-draft*")) + list(tmp_path.glob("out*"))


def heed_hang_ups():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup


def test_a_second_signal_does_not_cut_the_tidying_short():
    tidied = []

    def work():
        try:
            os.kill(os.getpid(), signal.SIGTERM)
        finally:
            os.kill(os.getpid(), signal.SIGTERM)
            tidied.append(True)

    with pytest.raises(Stopped), unwinding():
        work()
    assert tidied
