"""What the last round's votes say deserves a look."""

from dataclasses import replace

import numpy as np

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.round_votes import Votes, load_votes
from qbc_labeling.ledger.states import codes_of_originals
from qbc_labeling.model.voter import Voters
from qbc_plugin.arrays import NO_CLASS, Ints
from qbc_storage.records import Ask
from qbc_storage.store import Transaction


def least_confident(
    tx: Transaction, class_id: int, closed: set[int], limit: int, votes: Votes | None
) -> list[Ask]:
    votes = votes or load_votes(tx)
    if votes is None or not len(votes.pool):
        return []
    answers = ClassSet(tx).answer_type
    predicted = answers.holds(votes.pool_ranking[:, 0], class_id)
    places = np.flatnonzero(predicted & ~np.isin(votes.pool, [*closed]))
    places = places[np.lexsort((votes.pool_margin[places], votes.pool_confidence[places]))][:limit]
    return _predicted(answers, votes, places)


def most_doubted(tx: Transaction, limit: int, votes: Votes | None = None) -> list[Ask]:
    """Labels that the held-out vote goes against, but for those changed or confirmed since."""
    votes = votes or load_votes(tx)
    if votes is None:
        return []
    states = {state.original: state for state in tx.states.labelled()}
    labels = codes_of_originals(states.values(), classes := ClassSet(tx))
    looked_at = {e.item_id for e in tx.events.find(["label"], live=True) if e.reason == "doubtful"}
    asks = []
    for i in np.argsort(votes.support, kind="stable"):
        item, vote = int(votes.items[i]), int(votes.predicted[i])
        disputed = vote not in (NO_CLASS, votes.labels[i]) and labels.get(item) == votes.labels[i]
        if disputed and states[item].item_id not in looked_at:
            offer = classes.answer_type.offer([vote])
            asks.append(Ask(states[item].item_id, "doubtful", float(votes.support[i]), offer))
    return asks[:limit]


def overruled_votes(
    tx: Transaction, voters: Voters, name: str, closed: set[int], limit: int, votes: Votes | None
) -> list[Ask]:
    """Unlabelled items on which the committee goes against a voter, its surest first."""
    from qbc_labeling.ledger.vote_reader import VoteReader
    from qbc_labeling.model.vote_table import borne_out

    votes = votes or load_votes(tx)
    voters = replace(voters, each=tuple(voter for voter in voters.each if voter.name == name))
    if votes is None or not voters or not len(votes.pool):
        return []
    stored = tx.items.get(rows := votes.pool.tolist())
    said = VoteReader(tx, voters).on([stored[row] for row in rows]).votes
    (against,) = ((said != NO_CLASS) & ~borne_out(voters, said, votes.pool_ranking[:, 0])).T
    places = np.flatnonzero(against & ~np.isin(votes.pool, [*closed]))
    places = places[np.argsort(-votes.pool_margin[places], kind="stable")][:limit]
    return _predicted(voters.answers, votes, places)


def _predicted(answers: AnswerType, votes: Votes, places: Ints) -> list[Ask]:
    return [
        Ask(
            int(votes.pool[i]),
            "predicted",
            float(votes.pool_confidence[i]),
            answers.offer(votes.pool_ranking[i].tolist()),
        )
        for i in places
    ]
