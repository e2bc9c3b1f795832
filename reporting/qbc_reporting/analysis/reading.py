"""What a report needs of a session, read in one transaction."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qbc_labeling import Session
from qbc_labeling.audit import AuditItem, audit_items
from qbc_labeling.classes import ClassSet
from qbc_labeling.estimates.pool_means import Estimate
from qbc_labeling.loop.saved_votes import load_votes
from qbc_labeling.loop.training import Votes
from qbc_labeling.states import answers, labels_of_originals
from qbc_labeling.status import Status, read_status, regrouped_since
from qbc_reporting.analysis.doubts import doubts
from qbc_reporting.findings import Doubts, Overview
from qbc_storage.records import Event, Round, State
from qbc_storage.store import Transaction


class Voted(NamedTuple):
    record: Round
    votes: Votes | None


class Answers(NamedTuple):
    original: int
    by_person: dict[str, int]


@dataclass(frozen=True)
class Facts:
    overview: Overview
    classes: dict[int, str]
    labelled: Counter[int]  # by class: rows with a label of their own
    covered: Counter[int]  # and those that have one through a copy
    imported: int
    conflicts: int
    events: list[Event]  # labels and skips, undone ones too
    answers: list[Answers]
    audit: list[AuditItem]
    rounds: list[Round]
    voted: list[Voted]  # oldest first
    doubts: Doubts


def read_facts(session: Session, fresh: Voted | None = None) -> Facts:
    """``fresh`` is a round that was never saved, to be taken as the latest."""
    with session.store.read() as tx:
        classes, states = ClassSet(tx), tx.states.labelled()
        rounds = tx.rounds.all() + ([fresh.record] if fresh else [])
        voted = saved_votes(tx, rounds) + ([fresh] if fresh else [])
        events = tx.events.find(["label", "skip"])
        status = read_status(tx, fresh.record if fresh else None)
        covered = _covered(tx, states)
        overview = _overview(session, tx, status, covered.total(), rounds, fresh is not None)
        return Facts(
            overview=overview,
            classes={stored.id: stored.name for stored in classes.active},
            labelled=Counter(tx.states.class_counts()),
            covered=covered,
            imported=sum(state.source == "imported" for state in states),
            conflicts=status.conflicts,
            events=events,
            answers=_answers(tx, events, classes),
            audit=audit_items(tx),
            rounds=rounds,
            voted=voted,
            doubts=doubts(tx, session.settings, voted[-1].votes if voted else None),
        )


def saved_votes(tx: Transaction, rounds: Sequence[Round]) -> list[Voted]:
    kept = dict(tx.rounds.with_votes())
    return [Voted(record, load_votes(tx, record.id)) for record in rounds if record.id in kept]


def own_learner(rounds: Sequence[Round]) -> str | None:
    """The kind of learner that made the latest round, if it was the user's own."""
    name: str | None = rounds[-1].committee["recipe"].get("learner") if rounds else None
    return name


def _overview(
    session: Session,
    tx: Transaction,
    status: Status,
    covered: int,
    rounds: Sequence[Round],
    retrained: bool,
) -> Overview:
    earlier = bisect_left(rounds, True, key=lambda r: not regrouped_since(tx, r.revision))
    return Overview(
        name=session.settings.name,
        location=str(session.store.location),
        items=status.items,
        labelled=status.labelled,
        unlabelled=status.items - covered,
        audited=status.audited,
        learner=own_learner(rounds),
        retrained=retrained,
        labels_since=status.labels_since,
        regrouped_at=rounds[earlier - 1].labels if earlier else None,
        stale=status.stale,
        accuracy=Estimate(*status.accuracy) if status.accuracy else None,
        baseline=status.baseline,
        advice=status.advice,
    )


def _covered(tx: Transaction, states: Sequence[State]) -> Counter[int]:
    copies, answered = dict(tx.items.with_copies()), Counter(state.original for state in states)
    rows = Counter(state.class_id for state in states if state.class_id is not None)
    for original, label in labels_of_originals(states).items():
        rows[label] += copies.get(original, 1) - answered[original]
    return rows


def _answers(tx: Transaction, events: Sequence[Event], classes: ClassSet) -> list[Answers]:
    by_item = defaultdict(list)
    for event in events:
        # A label that the committee put in doubt was picked for it, and seen: no fair second one.
        if event.item_id is not None and not event.undone and event.reason != "doubtful":
            by_item[event.item_id].append(event)
    originals = tx.items.originals(by_item)
    return [Answers(originals[item], answers(given, classes)) for item, given in by_item.items()]
