"""Named topics. Each is a voter that gives one class to its rows, and no row has two."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from qbc_labeling.browsing.topics import Topic
from qbc_labeling.ledger.class_changes import add_class
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.voters import read_voters, remove_voter, save_votes, saved_votes
from qbc_labeling.model.voter import Voter
from qbc_labeling.settings import Settings
from qbc_storage.store import Store, Transaction


class Naming(NamedTuple):
    label: str
    share: float  # of the group's rows that vote for it: less than 1 after a merge


def name_topic(store: Store, annotator: str, topic: Topic, label: str) -> int:
    """Make a group vote for a class, which may be new. Returns how many undos take it back."""
    with store.write() as tx:
        steps = 1
        if ClassSet(tx).find(label) is None:
            add_class(tx, annotator, label)
            steps += 1
        rows = set(tx.items.originals(topic.rows).values())
        for voter, voted in _topic_voters(tx).items():
            if voted & rows:
                remove_voter(tx, annotator, voter.name)
                steps += 1
                if rest := voted - rows:
                    _save(tx, annotator, voter.name, rest, voter.class_id)
                    steps += 1
        about = ", ".join([*topic.words, *topic.columns][:3]) or label
        _save(tx, annotator, f"topic: {about}", rows, ClassSet(tx).get(label).id)
    return steps


def namings(store: Store, topics: Sequence[Topic]) -> dict[Topic, Naming]:
    """The class that most of each group's votes go to, for the groups that have any."""
    with store.read() as tx:
        classes, voters = ClassSet(tx), _topic_voters(tx)
        copies = dict(tx.items.with_copies())
    found = {}
    for topic in topics:
        votes = Counter[int]()
        for voter, voted in voters.items():
            assert voter.class_id is not None
            votes[voter.class_id] += sum(copies.get(row, 1) for row in voted & {*topic.rows})
        for class_id, rows in (+votes).most_common(1):
            found[topic] = Naming(classes.by_id[class_id].name, rows / topic.size)
    return found


def _topic_voters(tx: Transaction) -> dict[Voter, set[int]]:
    voters = read_voters(tx, Settings.load(tx).columns).each
    return {
        v: set(saved_votes(tx, v.name))
        for v in voters
        if v.kind == "topic" and v.class_id is not None
    }


def _save(
    tx: Transaction, annotator: str, name: str, rows: Iterable[int], class_id: int | None
) -> None:
    # An earlier voter of this name would lose its votes, which an undo may yet need.
    taken = {event.detail["name"] for event in tx.events.find(["add_voter"])}
    numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
    voter = Voter(next(each for each in numbered if each not in taken), "topic", class_id)
    save_votes(tx, annotator, voter, dict.fromkeys(rows, None if class_id is None else (class_id,)))
