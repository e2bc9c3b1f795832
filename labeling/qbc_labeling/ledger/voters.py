"""A session's voters: its vote columns, and those that events have added."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from unicodedata import normalize

from qbc_labeling.columns import Column
from qbc_labeling.ledger.class_changes import names_ever
from qbc_labeling.ledger.classes import ClassSet, storable
from qbc_labeling.model.voter import NO_VOTERS, Voter, Voters
from qbc_labeling.spelling import class_key, vote_key
from qbc_plugin.errors import QbcError
from qbc_storage.records import Answer, Event
from qbc_storage.store import Transaction

VOTER_CHANGES = ("add_voter", "remove_voter")
NEW_VOTES = "add_votes"
MOST_VOTERS = 500


def read_voters(tx: Transaction, columns: tuple[Column, ...]) -> Voters:
    """A rule for a class that has been removed is left out."""
    each = [Voter(column.name, "column") for column in columns if column.role == "vote"]
    classes = ClassSet(tx)
    for voter in _added(tx).values():
        if voter.class_id is None or classes.current(voter.class_id) is not None:
            each.append(replace(voter, class_id=classes.current(voter.class_id)))
    if not each:
        return NO_VOTERS
    active, revision = tuple(c.id for c in classes.active), tx.events.last_change([NEW_VOTES])
    return Voters(tuple(each), columns, active, spellings(tx), revision, classes.answer_type.name)


def spellings(tx: Transaction) -> dict[str, int]:
    """The class that each spelling stands for. A loose one that fits several stands for none."""
    names = {name: today for name, today in names_ever(tx).items() if today is not None}
    loose = defaultdict(set)
    for name, class_id in names.items():
        loose[vote_key(name)].add(class_id)
    clear = {key: found.pop() for key, found in loose.items() if len(found) == 1}
    return clear | {class_key(name): class_id for name, class_id in names.items()}


def rule_voter(tx: Transaction, label: str, pattern: str, columns: tuple[Column, ...]) -> Voter:
    """Raises if the rule cannot be read."""
    from qbc_labeling.model.rules import Rule

    classes, known = ClassSet(tx), spellings(tx).get(class_key(str(label)))
    stored = classes.get(label) if known is None else classes.by_id[known]
    pattern = normalize("NFC", storable(pattern, "A rule")).strip()
    Rule(pattern, columns)
    return Voter(f"{stored.name}: {pattern}", "rule", stored.id, pattern)


def add_voter(tx: Transaction, annotator: str | None, voter: Voter) -> None:
    taken = [column["name"] for column in tx.settings.get("columns") if column["role"] == "vote"]
    taken += _added(tx)
    if storable(voter.name, "A voter's name") in taken:
        raise QbcError(f"{voter.name!r} votes already.")
    if len(taken) >= MOST_VOTERS:
        raise QbcError(f"A session has at most {MOST_VOTERS} voters; join some rules with |.")
    tx.given_votes.drop(voter.name)  # those of an earlier voter of this name
    _record(tx, "add_voter", annotator, voter)


def remove_voter(tx: Transaction, annotator: str, name: str) -> None:
    if name not in (added := _added(tx)):
        close = get_close_matches(name, added, 1)
        raise QbcError(
            f"No rule, topic or model is called {name!r}"
            + (f"; did you mean {close[0]!r}?" if close else ".")
        )
    _record(tx, "remove_voter", annotator, added[name])


def save_votes(
    tx: Transaction, annotator: str | None, voter: Voter, votes: Mapping[int, Answer | None]
) -> None:
    """Answers by row, where None abstains. A voter that is new is added."""
    if _added(tx).get(voter.name) != voter:
        add_voter(tx, annotator, voter)
    originals = tx.items.originals(votes)
    tx.given_votes.put(voter.name, {originals[row]: vote for row, vote in votes.items()})
    tx.events.append(Event(NEW_VOTES, detail={"name": voter.name, "rows": len(votes)}))


def saved_votes(tx: Transaction, name: str) -> dict[int, int | None]:
    """Codes by original, in today's classes. Empty for a voter that has been removed."""
    classes, saved = ClassSet(tx), tx.given_votes.of(name) if name in _added(tx) else {}
    today = {answer: classes.code(answer) for answer in set(saved.values())}
    return {row: today[answer] for row, answer in saved.items()}


def _record(tx: Transaction, kind: str, annotator: str | None, voter: Voter) -> None:
    answer = None if voter.class_id is None else (voter.class_id,)
    detail = {"name": voter.name, "kind": voter.kind, "pattern": voter.pattern}
    tx.events.append(Event(kind, annotator, answer=answer, detail=detail))


def _added(tx: Transaction) -> dict[str, Voter]:
    voters: dict[str, Voter] = {}
    for event in tx.events.find(VOTER_CHANGES, live=True):
        voters.pop(event.detail["name"], None)
        if event.kind == "add_voter":
            class_id = event.answer[0] if event.answer else None
            voters[event.detail["name"]] = Voter(**event.detail, class_id=class_id)
    return voters
