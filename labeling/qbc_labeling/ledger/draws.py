"""Unlabelled rows drawn at random, on which every figure about the pool rests.

A draw is made when its turn comes and not in advance, so no new queue can displace it.
"""

from collections.abc import Callable, Iterable
from random import Random

from qbc_labeling.ledger.classes import ClassSet
from qbc_storage.records import Draw
from qbc_storage.store import Transaction

_SPARE_GUESSES = 8  # times what a hit takes on average, so that one query nearly always does


def draw_item(tx: Transaction, seed: int, purpose: str = "audit") -> int | None:
    """Draw an unlabelled row, each as likely, and return its original unless that can't be shown.

    Skipped rows are drawn like any others, since the figure speaks of them too. Such a draw is
    saved without an answer, and the item stays away.
    """
    last = tx.draws.last()
    number = last.id + 1 if last else 1
    item_count = tx.items.count()
    population = item_count - tx.counts.covered_rows()
    if population <= 0:
        return None
    rng = Random(f"{purpose} {seed} {number}")
    item = random_original(tx.queue.unlabelled_among, population, item_count, rng)
    chance = tx.items.get([item])[item].copies / population
    revision = tx.events.revision()
    tx.draws.add(Draw(number, item, chance, population, item_count, revision, purpose=purpose))
    return item if tx.queue.free_among([item]) else None


def random_original(
    fitting: Callable[[Iterable[int]], dict[int, int]], fit: int, item_count: int, rng: Random
) -> int:
    """The original of one of the ``fit`` rows that ``fitting`` keeps, each row as likely."""
    guesses = _SPARE_GUESSES * item_count // fit
    if guesses < item_count:
        rows = [rng.randrange(item_count) for _ in range(guesses)]
        if found := fitting(rows):
            return next(found[row] for row in rows if row in found)
    return rng.choice(sorted(fitting(range(item_count)).values()))


def all_draws(tx: Transaction) -> list[Draw]:
    """Each with its first blind answer, if it has one."""
    classes, draws = ClassSet(tx), tx.draws.all()
    given = tx.events.get(draw.answer_id for draw in draws if draw.answer_id is not None)
    return [
        draw._replace(answer=classes.code(given[draw.answer_id].answer)) if draw.answer_id else draw
        for draw in draws
    ]


def settled_draws(tx: Transaction, purpose: str = "audit") -> list[Draw]:
    """The draws that have been answered or passed over."""
    draws = [draw for draw in all_draws(tx) if draw.purpose == purpose]
    passed = {
        state.original
        for state in tx.states.of_copies(d.item_id for d in draws if d.answer_id is None)
        if state.skipped or state.answer is not None
    }
    return [draw for draw in draws if draw.answer is not None or draw.item_id in passed]
