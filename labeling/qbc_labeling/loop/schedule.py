"""When a round is due, and the lock that keeps it the only one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from qbc_labeling.goals.base import Goal
from qbc_labeling.ledger.class_changes import regrouped_since
from qbc_labeling.ledger.voters import NEW_VOTES, VOTER_CHANGES
from qbc_plugin.errors import QbcError
from qbc_storage.store import Store, Transaction

LOCK_SECONDS = 8.0
_FEWEST_WAITING = 15


def round_is_due(tx: Transaction, goal: Goal) -> bool:
    latest = tx.rounds.latest()
    if latest is None or latest.item_count != tx.items.count() or not goal.spacing(latest):
        return True
    if tx.events.revision() == latest.revision:
        return False
    changes = tx.counts.since_round(["label", "import", "settle", "undo", "redo"])
    return (
        changes >= goal.spacing(latest)
        or tx.queue.waiting() < _FEWEST_WAITING
        or regrouped_since(tx, latest.revision)
        or tx.events.last_change([*VOTER_CHANGES, NEW_VOTES]) > latest.revision
        or goal.is_urgent(tx, latest)
    )


@contextmanager
def round_lock(store: Store, holder: str) -> Iterator[bool]:
    """Hold the lock for a round's length. Gives False if another process has it."""

    def take() -> bool:
        with store.write() as tx:
            return tx.locks.take("round", holder, LOCK_SECONDS)

    def keep() -> None:
        while not ended.wait(LOCK_SECONDS / 4):
            # A failure here shows again when the round is saved.
            with suppress(QbcError):
                take()

    if not take():
        yield False
        return
    ended = threading.Event()
    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield True
    finally:
        ended.set()
        keeper.join()
        # If it can't be released it expires.
        with suppress(QbcError), store.write() as tx:
            tx.locks.release(holder)
