"""Audit items: unlabelled rows drawn at random, on which the accuracy figure rests.

A draw is made when its turn comes and not in advance, so no new queue can displace it.
"""

from dataclasses import dataclass
from random import Random

from qbc_labeling.classes import ClassSet
from qbc_labeling.settings import Settings
from qbc_storage.records import Draw
from qbc_storage.store import Transaction

COLD_START_LABELS = 10
QUEUED_REASONS = ("cold_start", "disagreement", "explore", "random", "strategy")
_GUESSES = 30


@dataclass(frozen=True)
class AuditItem:
    item: int
    probability: float  # of this draw landing on the item or a copy of it
    population: int  # unlabelled rows at the time, copies included
    item_count: int  # all rows at the time; later rows could not be drawn
    revision: int
    answer: int | None  # the first blind answer; None if it was skipped


def audit_is_due(tx: Transaction, share: float) -> bool:
    if share <= 0:
        return False
    last = tx.draws.last()
    if last is None:
        return sum(tx.states.class_counts().values()) >= COLD_START_LABELS
    between = (1 - share) / share
    gap = round(last.id * between) - round((last.id - 1) * between)
    return tx.events.count_asked(QUEUED_REASONS, after=last.revision) >= gap


def draw_item(tx: Transaction, settings: Settings) -> int | None:
    """Draw an unlabelled row and return its original, unless that one can't be shown.

    Skipped rows are drawn like any others, since the figure speaks of them too. Such a draw is
    saved without an answer, and the item stays away.
    """
    last = tx.draws.last()
    number = last.id + 1 if last else 1
    item_count = tx.items.count()
    population = item_count - tx.states.covered_rows()
    if population <= 0:
        return None
    revision = tx.events.revision()
    item = _random_unlabelled(tx, item_count, Random(f"audit {settings.seed} {number}"))
    copies = tx.items.get([item])[item].copies
    tx.draws.add(Draw(number, item, copies / population, population, item_count, revision))
    return item if tx.queue.first_free_item(item) == item else None


def _random_unlabelled(tx: Transaction, item_count: int, rng: Random) -> int:
    for _ in range(_GUESSES):
        (original,) = tx.items.originals([rng.randrange(item_count)]).values()
        if all(state.class_id is None for state in tx.states.of_copies([original])):
            return original
    # Nearly all is labelled, so guessing is slower than listing what is left.
    labelled = {state.original for state in tx.states.labelled()}
    originals = tx.items.originals(range(item_count)).values()
    return rng.choice(sorted(original for original in originals if original not in labelled))


def audit_items(tx: Transaction) -> list[AuditItem]:
    """The draws that have been answered or passed over, with today's class ids."""
    classes = ClassSet(tx)
    draws = tx.draws.all()
    given = tx.events.get(draw.answer_id for draw in draws if draw.answer_id is not None)
    passed = {
        state.original
        for state in tx.states.of_copies(d.item_id for d in draws if d.answer_id is None)
        if state.skipped or state.class_id is not None
    }
    found = []
    for draw in draws:
        answer = None if draw.answer_id is None else classes.current(given[draw.answer_id].class_id)
        if answer is not None or draw.item_id in passed:
            found.append(
                AuditItem(
                    draw.item_id,
                    draw.probability,
                    draw.population,
                    draw.item_count,
                    draw.revision,
                    answer,
                )
            )
    return found
