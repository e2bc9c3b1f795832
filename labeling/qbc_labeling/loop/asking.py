"""Which item a person gets next."""

from random import Random

from qbc_labeling.goals import goal_of
from qbc_labeling.ledger.history import Person
from qbc_labeling.settings import Settings
from qbc_storage.records import Ask
from qbc_storage.store import Transaction


def next_ask(tx: Transaction, person: Person, settings: Settings, audit_only: bool) -> Ask | None:
    """The item that the person holds, or else a new one, which is then leased to them."""
    for held in tx.leases.held_by(person.name):
        if _still_wanted(tx, held):
            tx.leases.renew(person.name, person.lease_seconds)
            return held
        tx.leases.release(person.name, held.item_id)
    ask = _audit(tx, settings, audit_only) or _second_opinion(tx, person) or _queued(tx, settings)
    if ask is not None:
        tx.leases.push(person.name, ask, person.lease_seconds)
    return ask


def make_way_for_audit(tx: Transaction, person: Person) -> None:
    for held in tx.leases.held_by(person.name):
        if held.reason != "audit":
            tx.leases.release(person.name, held.item_id)


def _still_wanted(tx: Transaction, ask: Ask) -> bool:
    states = tx.states.of_copies([ask.item_id])
    if ask.reason == "overlap":
        return any(state.agreement == "awaited" for state in states)
    return not any(state.skipped or state.answer is not None for state in states)


def _audit(tx: Transaction, settings: Settings, requested: bool) -> Ask | None:
    item = tx.draws.first_open()
    if item is None:
        item = goal_of(settings).draw(tx, requested)
    return None if item is None else Ask(item, "audit")


def _second_opinion(tx: Transaction, person: Person) -> Ask | None:
    item = tx.queue.first_awaiting(person.name)
    return None if item is None else Ask(item, "overlap")


def _queued(tx: Transaction, settings: Settings) -> Ask | None:
    if ask := tx.queue.first():
        return ask
    # The person has outrun the rounds. Files are often sorted, so start anywhere.
    start = Random(f"{settings.seed} {tx.events.revision()}").randrange(max(tx.items.count(), 1))
    item = tx.queue.first_free_item(start)
    if item is None:
        item = tx.queue.first_free_item(0)
    return None if item is None else Ask(item, "random")
