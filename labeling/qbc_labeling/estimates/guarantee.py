"""What the draws prove of each set of frozen predictions. No model's opinion enters here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qbc_labeling.estimates.betting import Bets
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.draws import all_draws
from qbc_labeling.ledger.freezes import Frozen, load_frozen, row_copies, why_lapsed
from qbc_labeling.ledger.states import codes_of_originals
from qbc_storage.records import Draw, Freeze
from qbc_storage.store import Transaction


class Check(NamedTuple):
    freeze: Freeze
    frozen: Frozen
    bets: Bets
    unchecked: int  # rows that have lost a label, of which the draws say nothing
    most_wrong: int  # of all unlabelled rows, the unchecked ones included


class Proof(NamedTuple):
    checks: list[Check]  # of the freezes that have not lapsed, oldest first
    unlabelled: int
    lapsed: str | None  # what has changed under an earlier freeze, until a later one proves more

    @property
    def best(self) -> Check | None:
        """The newest of those with the least bound."""
        return min(reversed(self.checks), key=lambda check: check.most_wrong, default=None)

    @property
    def most_wrong(self) -> int:
        return self.best.most_wrong if self.best else self.unlabelled


def prove(tx: Transaction) -> Proof:
    copies, classes, states = row_copies(tx), ClassSet(tx), tx.states.labelled()
    labels = codes_of_originals(states, classes)
    by_people = codes_of_originals((s for s in states if s.source == "human"), classes)
    unlabelled = int(copies.sum() - copies[list(labels)].sum())
    draws, checks, lapsed = all_draws(tx), [], None
    for freeze in tx.freezes.all():
        if reason := why_lapsed(tx, freeze, copies):
            lapsed = reason
            continue
        frozen, answered = load_frozen(tx, freeze), _first_answers(tx, freeze)
        later = [draw for draw in draws if draw.id > freeze.detail["after_draw"]]
        bets = _bets(freeze, frozen, later, answered, by_people)
        untouched = frozen.weights > 0
        untouched[[*answered, *labels]] = False
        rows = int(copies[untouched].sum())
        most = bets.most_errors(rows, freeze.detail["risk"]) + unlabelled - rows
        checks.append(Check(freeze, frozen, bets, unlabelled - rows, most))
    proven = any(check.most_wrong < unlabelled for check in checks)
    return Proof(checks, unlabelled, None if proven else lapsed)


def _first_answers(tx: Transaction, freeze: Freeze) -> dict[int, int]:
    """The event at which each original first got a label after the freeze, undone or not."""
    events = tx.events.find(["label", "import", "settle", "redo"], after=freeze.revision)
    events = [event for event in events if event.item_id is not None]
    originals = tx.items.originals(event.item_id or 0 for event in events)
    return {originals[event.item_id or 0]: event.id for event in reversed(events)}


def _bets(
    freeze: Freeze,
    frozen: Frozen,
    draws: Sequence[Draw],
    answered: Mapping[int, int],
    labels: Mapping[int, int],
) -> Bets:
    """In doubt, a drawn row counts as wrong and any row as not mended. Both lower the wealth."""
    codes, seen = frozen.codes, []
    for draw in draws:
        row = draw.item_id
        counts = frozen.weights[row] > 0 and answered.get(row, np.inf) > draw.revision
        wrong = draw.answer != codes[row] or labels.get(row, draw.answer) != codes[row]
        seen.append(frozen.copies[row] / draw.probability if counts and wrong else 0.0)
    confirmed = {draw.item_id for draw in draws if draw.answer == codes[draw.item_id]}
    mended = sorted(
        (event, frozen.copies[row])
        for row, event in answered.items()
        if frozen.weights[row]
        and labels.get(row, codes[row]) != codes[row]
        and row not in confirmed
    )
    events, rows = np.array(mended, dtype=np.int64).reshape(-1, 2).T
    from_here_on = np.append(np.cumsum(rows[::-1])[::-1], 0)
    reach = np.array([draw.reach or draw.population for draw in draws], dtype=float)
    return Bets(
        reach,
        np.minimum(seen, reach),  # which only rounding could exceed
        from_here_on[np.searchsorted(events, [draw.revision for draw in draws], side="right")],
        np.array(freeze.detail["stakes"]),
        np.array(freeze.detail["funds"]),
    )
