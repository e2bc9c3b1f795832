"""The loop that runs rounds as they fall due, in a process or a thread of its own."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import connection

from qbc_labeling.encoders.progress import watching
from qbc_labeling.loop.rounds import RoundRunner
from qbc_labeling.loop.schedule import round_is_due
from qbc_labeling.loop.updates import Update
from qbc_plugin.errors import QbcError
from qbc_storage.errors import ConnectionLostError
from qbc_storage.records import Round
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
        self._vectors_seen: object = None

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
        if self._rounds.snapshots.awaits_vectors:
            return False
        newly_embedded = self._has_new_vectors(latest)
        # The figure on show must be of the learner that an export from this screen would use.
        due |= bool(self._just_started and latest and not self._rounds.made(latest))
        self._just_started = False
        if revision == self._failed_at or not (due or newly_embedded):
            return False
        self._send(Update("started"))
        try:
            with watching(self._show_progress):
                saved = self._rounds.run(wait=False)
        except Exception as error:  # noqa: BLE001 (any learner may fail, and labeling must go on)
            if not isinstance(error, ConnectionLostError):
                self._failed_at = revision
            cause = error if isinstance(error, QbcError) else f"{type(error).__name__}: {error}"
            self._send(Update("failed", f"The round failed. {cause}"))
            return False
        self._send(Update("finished"))
        return saved is not None

    def _has_new_vectors(self, latest: Round | None) -> bool:
        plan = self._rounds.snapshots.embeddings
        if not (plan and plan.usable and latest):
            return False
        # Once for each step, lest two people with different encoders keep overruling each other.
        if self._vectors_seen == (plan, plan.usable):
            return False
        used, keys = latest.committee, [*(self._rounds.snapshots.pool.embed_model or ())]
        grown = plan.usable > (used.get("encoded_rows") or plan.needed)
        if not used.get("embedded") or used.get("encoders", keys) != keys or grown:
            return True
        self._vectors_seen = plan, plan.usable
        return False

    def _embed(self) -> bool:
        snapshots = self._rounds.snapshots
        snapshots.follow_session()
        plan = snapshots.embeddings
        if plan is None or plan.finished:
            return False
        if shown := not plan.ready:  # before the step, since the first one loads the model
            self._show_progress(*plan.progress)
        snapshots.embed_more()
        if shown and (plan.ready or snapshots.embeddings is not plan):
            self._show_progress(1, 1)
        return True

    def _show_progress(self, done: int, total: int) -> None:
        self._send(Update("embedding", done=done, total=total))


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
