"""A closed terminal and SIGTERM unwind the program, so that its ``with`` blocks tidy up."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

HANG_UP = getattr(signal, "SIGHUP", signal.SIGTERM)  # Windows has none
STOPS = (signal.SIGTERM, HANG_UP)
_PATIENCE_SECONDS = 0.5


class Stopped(SystemExit):
    """Ends the program with the code that a shell gives for the signal."""

    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number
        super().__init__(self.exit_code)


class Terminal:
    """The standard streams that are on a terminal now, which may be closed later."""

    def __init__(self) -> None:
        self._streams = [stream for stream in (0, 1, 2) if os.isatty(stream)]

    @property
    def closed(self) -> bool:
        return not all(map(os.isatty, self._streams))

    def discard_output(self) -> None:
        """Send what is still printed nowhere, since an error would cut the tidying short."""
        for stream in self._streams:
            if not os.isatty(stream):
                with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
                    os.dup2(nowhere.fileno(), stream)

    @contextmanager
    def draining(self, in_a_hurry: Callable[[], object]) -> Iterator[None]:
        """Discard the output that a stalled link does not take, since a write would wait for it."""
        ended = threading.Event()

        def drain() -> None:
            import termios

            while not ended.wait(_PATIENCE_SECONDS):
                if in_a_hurry() and not ended.wait(_PATIENCE_SECONDS):
                    with suppress(termios.error):
                        termios.tcflush(2, termios.TCOFLUSH)
                        for action in (termios.TCOOFF, termios.TCOON):  # which wakes the writer
                            termios.tcflow(2, action)

        if sys.platform != "win32":
            threading.Thread(target=drain, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


@contextmanager
def unwinding() -> Iterator[None]:
    """Raise `Stopped` at the first signal to stop."""
    terminal = Terminal()

    def stop(number: int) -> None:
        terminal.discard_output()
        # A hang-up comes twice, from the shell and from the kernel.
        if not _is_stopping(sys.exception()):
            raise Stopped(number)

    with handling(STOPS, stop):
        yield


def _is_stopping(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, Stopped) or _is_stopping(error.__context__))


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Signals that are ignored, as under nohup, stay so."""
    numbers = [n for n in numbers if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    with restoring(numbers) as kept:
        for number in kept:
            signal.signal(number, lambda received, _: handler(received))
        yield


@contextmanager
def restoring(numbers: Iterable[int]) -> Iterator[list[int]]:
    """Put these signals' handlers back afterwards. Only the main thread has any."""
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in numbers if main}
    try:
        yield list(before)
    finally:
        for number, handler in before.items():
            if handler is not None:
                signal.signal(number, handler)
