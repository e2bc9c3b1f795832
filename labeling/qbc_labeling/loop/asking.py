"""Which item a person gets next."""

from random import Random

from qbc_labeling.goals import goal_of
from qbc_labeling.goals.base import last_incomplete
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.draws import random_original
from qbc_labeling.ledger.history import Person
from qbc_labeling.ledger.items import Item, make_items
from qbc_labeling.settings import Settings
from qbc_storage.records import Ask
from qbc_storage.store import Transaction

_LOOKED_AHEAD = 3


def next_item(tx: Transaction, person: Person, settings: Settings, audit_only: bool) -> Item | None:
    """The item that the person holds, or else a new one, which is then leased to them."""
    too_old = last_incomplete(goal_of(settings), ClassSet(tx))
    held = _held(tx, person, too_old)
    ask = (
        held
        or _incomplete(tx, too_old)
        or _audit(tx, settings, audit_only)
        or _second_opinion(tx, person)
        or tx.queue.first()
        or _any(tx, settings)
    )
    if ask is None:
        return None
    (item,) = make_items(tx, [ask], settings, person.name)
    if held:
        tx.leases.renew(person.name, person.lease_seconds)
    else:
        tx.leases.push(person.name, ask, person.lease_seconds)
    return item


def likely_next(tx: Transaction, settings: Settings) -> list[Ask]:
    """What `next_item` may give after one more answer. The seed tells the random ones too."""
    asks = tx.queue.first_few(_LOOKED_AHEAD) or [*filter(None, [_any(tx, settings, answers=1)])]
    last, count = tx.draws.last(), tx.items.count()
    if (population := count - tx.counts.covered_rows()) > 0:
        rng = Random(f"audit {settings.seed} {last.id + 1 if last else 1}")
        asks.insert(
            1, Ask(random_original(tx.queue.unlabelled_among, population, count, rng), "audit")
        )
    return asks


def make_way_for_audit(tx: Transaction, person: Person) -> None:
    for held in tx.leases.held_by(person.name):
        if held.reason != "audit":
            tx.leases.release(person.name, held.item_id)


def _held(tx: Transaction, person: Person, too_old: int) -> Ask | None:
    for held in tx.leases.held_by(person.name):
        if _still_wanted(tx, held, too_old):
            return held
        tx.leases.release(person.name, held.item_id)
    return None


def _still_wanted(tx: Transaction, ask: Ask, too_old: int) -> bool:
    states = tx.states.of_copies([ask.item_id])
    if ask.reason == "overlap":
        return any(state.agreement == "awaited" for state in states)
    if ask.reason == "incomplete":
        return all(state.answer is None or state.event_id <= too_old for state in states)
    return not any(state.skipped or state.answer is not None for state in states)


def _incomplete(tx: Transaction, too_old: int) -> Ask | None:
    item = tx.queue.first_answered_by(too_old) if too_old else None
    return None if item is None else Ask(item, "incomplete")


def _audit(tx: Transaction, settings: Settings, requested: bool) -> Ask | None:
    item = tx.draws.first_open()
    if item is None:
        item = goal_of(settings).draw(tx, requested)
    return None if item is None else Ask(item, "audit")


def _second_opinion(tx: Transaction, person: Person) -> Ask | None:
    item = tx.queue.first_awaiting(person.name)
    return None if item is None else Ask(item, "overlap")


def _any(tx: Transaction, settings: Settings, answers: int = 0) -> Ask | None:
    """For a person who has outrun the rounds. At random, since files are often sorted."""
    if not (free := tx.queue.free_rows()):
        return None
    rng = Random(f"{settings.seed} {tx.events.revision() + answers}")
    return Ask(random_original(tx.queue.free_among, free, tx.items.count(), rng), "random")
