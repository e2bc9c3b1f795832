"""Encoding can start deep inside an export, a round or a saved model. Whoever waits can watch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[int, int], None]  # the rows done, and how many there are

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(done: int, total: int) -> None:
    if watcher := _watcher.get():
        watcher(done, total)


def in_steps(total: int, step: int) -> Iterator[slice]:
    """Work of one step is too short to be reported."""
    for start in range(0, total, step):
        yield slice(start, start + step)
        if total > step:
            report(min(start + step, total), total)
