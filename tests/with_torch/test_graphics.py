"""Real pixels, in a pseudo-terminal that answers as one with Sixel or Kitty's protocol would."""

import re

import pytest

from benchmarks.screen_terminal import QBC, Terminal
from qbc_labeling import Session
from tests.images.helpers import COLOURS, make_photos

ANSWERS = {
    "sixel": {b"\x1b[c": "\x1b[?62;4c", b"\x1b[16t": "\x1b[6;16;8t"},
    "kitty": {b"\x1b[c": "\x1b[?62c", b"a=q": "\x1b_Gi=1;OK\x1b\\", b"\x1b[16t": "\x1b[6;16;8t"},
}
# Without the library's tenth of a second, the test depends on no timing.
PATIENT = """
import sys, textual_image._terminal as terminal
read, terminal.read = terminal.read, lambda fd, size, _: read(fd, size, 60)
from qbc_tui.cli import main
sys.exit(main())
"""


@pytest.fixture
def session(tmp_path):
    make_photos(tmp_path / "photos", 6)
    Session.create(tmp_path / "s.qbc", tmp_path / "photos", classes=list(COLOURS)).close()
    return tmp_path / "s.qbc"


def answer(terminal, answers):
    """Until the last question, which is where the cursor is."""
    waiting = dict(answers)

    def asked_last(_):
        for question in [question for question in waiting if question in terminal.output]:
            terminal.send(waiting.pop(question))
        return b"\x1b[6n" in terminal.output

    terminal.wait_for(asked_last)


@pytest.mark.parametrize(
    ("protocol", "image"), [("sixel", rb"\x1bP[\d;]*q.*?\x1b\\"), ("kitty", rb"\x1b_Ga=p,i=\d+")]
)
def test_each_item_is_sent_as_pixels(session, protocol, image):
    with Terminal([QBC[0], "-c", PATIENT, "label", session]) as terminal:
        answer(terminal, ANSWERS[protocol])
        terminal.send("\x1b[1;1R")
        terminal.wait_for(lambda _: re.search(image, terminal.output))
        terminal.send("1")
        terminal.wait_for(lambda _: len(set(re.findall(image, terminal.output))) > 1)
        assert "▀".encode() not in terminal.output
        if protocol == "sixel":  # each colour is chosen after it is defined, as xterm needs
            assert not re.search(rb"(#\d+);2;\d+;\d+;\d++(?!\1)", terminal.output)


def test_answers_that_come_late_label_nothing(session):
    with Terminal([*QBC, "label", session]) as terminal:
        answer(terminal, {})
        terminal.send("\x1b[?62;1;2;3c\x1b[6;21;12t\x1b[1;1R")
        terminal.wait_for(lambda text: "▀" in text)
        terminal.send("q")
        terminal.wait_for_exit()
        assert "You gave 0 labels" in terminal.text
