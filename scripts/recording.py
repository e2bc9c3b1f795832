"""Record the real `qbc demo` for the README: python -m scripts.recording

The digits' true classes give the answers. Each waits for its round, as a person's pace would
allow, and the recording leaves the waits out.
"""

import tempfile

import pyte
from PIL import Image
from sklearn.datasets import load_digits

from benchmarks.common import IMAGES
from benchmarks.screen_terminal import QBC, Terminal
from scripts.screenshots import picture, row_on

SIZE, ANSWERS, COLOURS = (80, 24), 40, 64
PROMPT = b"$ qbc demo\r\n"
BACK_TO_SHELL = b"\x1b[?1049l"
# Milliseconds by the answers given, with time to read where the guide's words change.
PAUSES, USUAL_PAUSE, LAST_PAUSE = {0: 3500, 1: 900, 2: 700, 12: 3000, ANSWERS: 3000}, 300, 7000


def record(terminal):
    """Yields each frame, and how long it shows."""
    truth = load_digits().target
    for done in range(ANSWERS + 1):
        terminal.wait_for(lambda text, done=done: f" {done} of " in text and "q quit" in text)
        terminal.wait_for(lambda text: "running" not in text, listen=1)
        yield picture(terminal.screen), PAUSES.get(done, USUAL_PAUSE)
        terminal.send(str(truth[row_on(terminal.text)]) if done < ANSWERS else "q")
    terminal.wait_for_exit()
    # pyte has no second screen to come back from.
    shell = pyte.Screen(*SIZE)
    pyte.ByteStream(shell).feed(PROMPT + terminal.output.rpartition(BACK_TO_SHELL)[2])
    yield picture(shell), LAST_PAUSE


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Terminal([*QBC, "demo"], SIZE, folder) as terminal,
    ):
        frames, pauses = zip(*record(terminal), strict=True)
    # With one palette, a frame holds only the pixels that have changed.
    palette = frames[-2].quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / "demo.gif", save_all=True, append_images=rest, duration=pauses, loop=0)


if __name__ == "__main__":
    main()
