"""The loop that runs rounds as they fall due, in a process or a thread of its own."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import connection

from qbc_labeling.loop.rounds import RoundRunner
from qbc_labeling.loop.schedule import round_is_due
from qbc_labeling.loop.updates import Update
from qbc_plugin.errors import QbcError
from qbc_storage.errors import ConnectionLostError
from qbc_storage.store import Store

# How soon a worker notices what other people have labelled.
_IDLE_SECONDS = 1.0


class Worker:
    def __init__(self, store: Store, rounds: RoundRunner, send: Callable[[Update], None]) -> None:
        self._store = store
        self._rounds = rounds
        self._send = send
        self._failed_at: int | None = None
        self._just_started = True

    def work(self, poked: threading.Event, stopped: threading.Event) -> None:
        while not stopped.is_set():
            poked.clear()
            try:
                busy = self._run_round() or self._embed()
            except QbcError as error:
                # The screen reports a lost connection itself, and it may come back.
                if not isinstance(error, ConnectionLostError) and not stopped.is_set():
                    self._send(Update("failed", str(error)))
                    poked.wait()
                busy = False
            if not busy:
                poked.wait(_IDLE_SECONDS)

    def _run_round(self) -> bool:
        with self._store.read() as tx:
            revision, latest = tx.events.revision(), tx.rounds.latest()
            due = round_is_due(tx, self._rounds.snapshots.goal)
        plan = self._rounds.snapshots.embeddings
        newly_embedded = plan and plan.ready and latest and not latest.committee.get("embedded")
        # The figure on show must be of the learner that an export from this screen would use.
        due |= bool(self._just_started and latest and not self._rounds.made(latest))
        self._just_started = False
        if revision == self._failed_at or not (due or newly_embedded):
            return False
        self._send(Update("started"))
        try:
            saved = self._rounds.run(wait=False)
        except Exception as error:  # noqa: BLE001 (any learner may fail, and labeling must go on)
            if not isinstance(error, ConnectionLostError):
                self._failed_at = revision
            cause = error if isinstance(error, QbcError) else f"{type(error).__name__}: {error}"
            self._send(Update("failed", f"The round failed. {cause}"))
            return False
        self._send(Update("finished"))
        return saved is not None

    def _embed(self) -> bool:
        self._rounds.snapshots.follow_session()
        plan = self._rounds.snapshots.embeddings
        if plan is None or plan.finished:
            return False
        was_ready = plan.ready
        self._rounds.snapshots.embed_more()
        if self._rounds.snapshots.embeddings and not was_ready:
            self._send(Update("embedding", done=min(plan.done, plan.needed), total=plan.needed))
        return True


def main() -> None:
    """Serve the parent, which sends the session's address and then a message for each poke."""
    parent = getattr(connection, "PipeConnection", connection.Connection)(int(sys.argv[1]))
    address, holder = parent.recv()
    poked, send = threading.Event(), parent.send

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                parent.recv()
                poked.set()
        # The parent is gone. A round is saved whole or not at all, so stopping here is safe.
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        # Only the start can fail so: once at work, the worker waits for the server itself.
        with suppress(ConnectionLostError), Store(address) as store:
            rounds = RoundRunner(store, holder=holder, notify=lambda t: send(Update("notice", t)))
            Worker(store, rounds, send).work(poked, threading.Event())
        time.sleep(_IDLE_SECONDS)


if __name__ == "__main__":
    main()
