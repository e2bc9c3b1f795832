"""A program in a pseudo-terminal, with its screen read as a terminal would show it."""

import fcntl
import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pyte

QBC = [sys.executable, "-m", "qbc_tui"]


class Terminal:
    def __init__(self, command, size=(80, 24), cwd=None):
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._fd, child = pty.openpty()
        termios.tcsetwinsize(child, size[::-1])
        env = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PYTHONUTF8": "1"}
        self.output = b""
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=child,
            stdout=child,
            stderr=child,
            cwd=cwd,
            env=env,
            start_new_session=True,
            # As its own terminal, so that the program is hung up on when this one ends.
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self._name = os.ttyname(child)
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self):
        """As when the window is closed, or an SSH link drops."""
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def stall(self):
        """Fill the terminal's buffer, as a link that has stopped reading does."""
        filler = os.open(self._name, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
        while select.select([], [filler], [], 0.2)[1]:
            with suppress(BlockingIOError):
                while True:
                    os.write(filler, b" ")
        os.close(filler)

    @property
    def echoes(self):
        """False while a program has the terminal in raw mode."""
        return bool(termios.tcgetattr(self._fd)[3] & termios.ECHO)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def send(self, keys):
        """Type, and return the time."""
        now = time.perf_counter()
        os.write(self._fd, keys.encode())
        return now

    def wait_for(self, shows, *, listen=0.0, timeout=60):
        """The time at which the bytes arrived that made ``shows(text)`` true.

        Nothing is parsed for the first ``listen`` seconds, so that parsing delays no reading.
        """
        deadline, found = time.perf_counter() + timeout, None
        if not listen and shows(self.text):
            return time.perf_counter()
        chunks = self._read(listen)
        while True:
            for arrived, chunk in chunks:
                self._stream.feed(chunk)
                found = found or (arrived if shows(self.text) else None)
            if found or shows(self.text):
                return found or time.perf_counter()
            if time.perf_counter() > deadline or (not chunks and self.process.poll() is not None):
                raise TimeoutError(f"The screen never showed it:\n{self.text}")
            chunks = self._read(0.02)

    def wait_for_exit(self, timeout=60):
        """The time at which the program ended."""
        deadline = time.perf_counter() + timeout
        chunks = []
        while self.process.poll() is None and time.perf_counter() < deadline:
            chunks += self._read(0.005)
        ended = time.perf_counter()
        for _, chunk in chunks + self._read(0.05):
            self._stream.feed(chunk)
        return ended

    def _read(self, seconds):
        chunks, end = [], time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._fd], [], [], left)[0]:
                try:
                    chunk = os.read(self._fd, 1 << 16)
                except OSError:  # the program has closed its side
                    break
                chunks.append((time.perf_counter(), chunk))
                self.output += chunk
        return chunks
