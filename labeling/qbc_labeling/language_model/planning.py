"""Which rows a language model is asked about, in what order, and which serve as examples."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from qbc_labeling.kinds import need_vectors
from qbc_labeling.language_model.prompt import Prompt
from qbc_labeling.ledger.classes import ClassSet, storable
from qbc_labeling.ledger.round_votes import Votes, load_votes
from qbc_labeling.ledger.states import CONFLICTS, codes_of_originals
from qbc_labeling.ledger.voters import read_voters, saved_votes, spellings
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.records import State

_UNLABELLED_PER_LABELLED = 3


@dataclass(frozen=True)
class Plan:
    voter: str
    prompt: Prompt
    spellings: Mapping[str, int]
    rows: Ints  # the originals to ask about now, in order
    labelled: int  # how many of them have a label
    later: int  # rows that the limit leaves for another run
    earlier: int  # rows that the voter has answered already


def make_plan(
    view: SessionView, voter: str, *, limit: int | None, examples: int, max_chars: int
) -> Plan:
    seed, columns = view.settings.seed, view.settings.columns
    if not storable(voter, "A voter's name").strip():
        raise QbcError("The model's name is empty; give the one that the server knows it by.")
    if need_vectors(columns):
        raise QbcError("Images are never sent to a language model, and the rows hold nothing else.")
    with view.read() as tx:
        classes = ClassSet(tx)
        if len(classes.active) + classes.answer_type.several < 2:
            raise QbcError("A model needs two classes or more to choose from; add them first.")
        for other in read_voters(tx, columns).each:
            if other.name == voter and other.kind != "model":
                raise QbcError(f"A {other.kind} votes as {voter!r}; give the model another name.")
        states, known = tx.states.labelled(), spellings(tx)
        labels, answered = codes_of_originals(states, classes), saved_votes(tx, voter)
        drawn = set(tx.items.originals(draw.item_id for draw in tx.draws.all()).values())
        shown = _examples(states, labels, drawn, examples, seed)
        cells = tx.items.get(shown)
        copies = [row for row, count in tx.items.with_copies() if not count]
        is_open = np.ones(tx.items.count(), bool)
        votes = None if view.is_ranked else load_votes(tx)
    if votes is None and len(set(labels.values())) > 1:
        votes = view.current_round(embed=False).fit.votes

    rng = np.random.default_rng(seed)
    shuffled, is_taught = rng.permutation(len(is_open)), np.zeros_like(is_open)
    # A draw stands for the pool, so it waits its turn there. If the draws had votes more often
    # than the pool has, the accuracy figure would be too high.
    is_taught[list(labels.keys() - drawn)] = True
    margins = _margins(votes, len(is_open), len(is_open) - len(copies) - len(labels), drawn, rng)
    is_open[[*copies, *answered, *shown]] = False
    pool, taught = (shuffled[(is_open & part)[shuffled]] for part in (~is_taught, is_taught))
    order = _mixed(pool[np.argsort(margins[pool], kind="stable")], taught)

    pairs = [(cells[row].cells, str(classes.label_of_code(labels[row]))) for row in shown]
    prompt = Prompt(classes.active, columns, pairs, max_chars, classes.answer_type.name)
    rows = order[:limit]
    labelled = int(np.isin(rows, list(labels)).sum())
    return Plan(voter, prompt, known, rows, labelled, len(order) - len(rows), len(answered))


def _examples(
    states: Sequence[State], labels: Mapping[int, int], drawn: set[int], most: int, seed: int
) -> list[int]:
    """The classes take turns, and people's answers go before imported ones.

    An example gets no vote, so half of the labels at least are left to judge the model by.
    """
    human = {state.original for state in states if state.source == "human"}
    contested = {state.original for state in states if state.agreement in CONFLICTS}
    usable = labels.keys() - drawn - contested
    turns: dict[int, int] = {}
    taken: Counter[int] = Counter()
    # A row's lot does not depend on the other rows, so a few new labels change few examples.
    for row in sorted(usable, key=lambda row: (row not in human, hash((seed, row)))):
        turns[row] = taken[labels[row]]
        taken[labels[row]] += 1
    chosen = sorted(turns, key=turns.__getitem__)[: min(most, len(usable) // 2)]
    Random(seed).shuffle(chosen)  # a model would carry on a pattern in the classes' order
    return chosen


def _margins(
    votes: Votes | None,
    rows: int,
    unlabelled: int,
    drawn: Collection[int],
    rng: np.random.Generator,
) -> Floats:
    """By row. One that the round did not score is taken to be as disputed as the median."""
    if votes is None or not len(votes.pool):
        return np.zeros(rows)
    margins = np.full(rows, np.median(votes.pool_margin))
    # A large pool is only sampled, and a draw has the same chance to count as scored.
    sampled = rng.random(len(votes.items)) * unlabelled < len(votes.pool)
    scored = np.isin(votes.items, list(drawn)) & sampled
    margins[votes.items[scored]] = votes.margin[scored]
    margins[votes.pool] = votes.pool_margin
    return margins


def _mixed(disputed: Ints, labelled: Ints) -> Ints:
    """The committee weighs a voter by its votes on labelled rows, so some of those come early."""
    places = _UNLABELLED_PER_LABELLED * np.arange(1, len(labelled) + 1)
    return np.insert(disputed, np.minimum(places, len(disputed)), labelled)
