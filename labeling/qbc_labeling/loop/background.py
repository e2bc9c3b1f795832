"""Rounds beside a screen, which never waits for them."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import TYPE_CHECKING, Any, Protocol
from uuid import uuid4

import psutil

from qbc_labeling.loop.updates import Update
from qbc_plugin.errors import QbcError
from qbc_storage.store import Store

if TYPE_CHECKING:
    from qbc_labeling.learners.base import Learner, Pool

_RESTARTS = 3


class OpenSession(Protocol):
    store: Store
    lease_seconds: float
    make_learner: Callable[[Pool], Learner] | None

    def keep_alive(self) -> None: ...


class BackgroundRounds:
    """Runs a session's rounds and keeps its leases alive. ``notify`` is called from a thread.

    Rounds get a process, which shares no interpreter lock with the screen and can be stopped
    at once. A user's own learner lives in this process, so it gets a thread.
    """

    def __init__(self, session: OpenSession, notify: Callable[[Update], None]) -> None:
        self._session = session
        self._notify = notify
        self._holder = uuid4().hex
        self._poked = threading.Event()
        self._stopped = threading.Event()
        self._guard = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        run = self._run_here if self._session.make_learner else self._run_apart
        for target in (run, self._keep_leases):
            threading.Thread(target=target, daemon=True).start()

    def poke(self) -> None:
        """Say that something has changed, so that a round may be due."""
        self._poked.set()

    def stop(self) -> None:
        """Drop any round under way, at once."""
        with self._guard:
            self._stopped.set()
        self._poked.set()
        if self._process:
            self._process.kill()
            self._process.wait()
        with suppress(QbcError), self._session.store.write() as tx:
            tx.locks.release(self._holder)

    def _send(self, update: Update) -> None:
        if not self._stopped.is_set():
            self._notify(update)

    def _run_here(self) -> None:
        from qbc_labeling.loop.rounds import RoundRunner
        from qbc_labeling.loop.worker import Worker

        store = self._session.store
        try:
            rounds = RoundRunner(store, self._session.make_learner, holder=self._holder)
        except QbcError as error:
            self._send(Update("failed", str(error)))
        else:
            Worker(store, rounds, self._send).work(self._poked, self._stopped)

    def _run_apart(self) -> None:
        store, left = self._session.store, _RESTARTS
        while left:
            address = store.location.address
            with self._guard:
                if self._stopped.is_set():
                    return
                ours, theirs = Pipe()
                with theirs:
                    process = self._process = _spawn(theirs.fileno())
            with process, suppress(EOFError, OSError):
                # The address goes by pipe, since any user can read a command line.
                ours.send((address, self._holder))
                threading.Thread(target=self._pass_pokes, args=[ours.send], daemon=True).start()
                while True:
                    self._send(ours.recv())
            with suppress(QbcError):
                store.check_place()
            if store.location.address != address:
                continue  # the file was moved before the worker had opened it
            left -= 1
            then = "starting it again" if left else "items now come in random order"
            self._send(Update("failed", f"The process that trains has stopped; {then}."))
            self._stopped.wait(1)

    def _pass_pokes(self, send: Callable[[None], None]) -> None:
        """In a thread, because a send waits while the worker is not reading."""
        with suppress(OSError):
            while not self._stopped.is_set() and self._poked.wait():
                self._poked.clear()
                send(None)

    def _keep_leases(self) -> None:
        while not self._stopped.wait(self._session.lease_seconds / 4):
            # The next key press reports a database that is away.
            with suppress(QbcError):
                self._session.keep_alive()


def _spawn(pipe: int) -> subprocess.Popen[bytes]:
    """Not a multiprocessing.Process, which would run the user's main script again."""
    # One core is left to the screen.
    threads = str(max(1, min(4, (os.cpu_count() or 1) - 1)))
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads)
    options: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        os.set_handle_inheritable(pipe, True)
        options["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [pipe]})
    else:
        options["pass_fds"] = [pipe]
    # -P keeps the user's own scripts, such as a random.py, off the import path.
    command = [sys.executable, "-P", "-m", "qbc_labeling.loop.worker", str(pipe)]
    process = subprocess.Popen(command, env=limits | dict(os.environ), **options)
    with suppress(psutil.Error):
        psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    return process
