"""What a report needs of a session, read in one transaction."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from qbc_labeling.goals.base import Status
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.round_votes import Votes
from qbc_labeling.ledger.states import answers
from qbc_labeling.results.class_counts import ClassCount, counts_after
from qbc_labeling.results.latest_round import RoundWithVotes, own_learner
from qbc_labeling.results.source_rows import source_rows
from qbc_labeling.view import SessionView
from qbc_reporting.analysis.doubts import doubts
from qbc_reporting.analysis.round_sample import saved_votes
from qbc_reporting.analysis.signs import signs_and_leaks
from qbc_reporting.findings import DoubtfulLabels, Leak, Overview, Signs
from qbc_storage.records import Draw, Event, Round


class ItemAnswers(NamedTuple):
    original: int
    by_person: dict[str, int]  # codes
    unknown: dict[str, set[int]]  # by person: the classes added since their answer


class SessionData(NamedTuple):
    status: Status
    overview: Overview
    classes: dict[int, str]
    labelled: Counter[int]  # by class: rows with a label of their own
    counts: list[ClassCount]
    imported: int
    events: list[Event]  # labels and skips, undone ones too
    answers: list[ItemAnswers]
    audit: list[Draw]
    rounds: list[Round]
    voted: list[RoundWithVotes]  # oldest first
    signs: list[Signs]
    leaks: list[Leak]
    doubts: DoubtfulLabels


def read_session(
    session: SessionView, fresh: RoundWithVotes | None, second_opinion: Votes | None
) -> SessionData:
    """``fresh`` is a round that was never saved, to be taken as the latest.

    Labels are doubted by the ``second_opinion`` if there is one, and else by the latest round.
    """
    with session.at_one_moment() as view:
        classes, states = view.classes(), view.labelled()
        rounds = view.rounds() + ([fresh.record] if fresh else [])
        voted = saved_votes(view, rounds) + ([fresh] if fresh else [])
        status = view.status(fresh.record if fresh else None)
        events = [event for event in view.events(["label", "skip"]) if event.annotator]
        labelled = Counter(class_id for state in states for class_id in state.answer or ())
        copies = view.copies()
        rows = sum(copies.get(original, 1) for original in {state.original for state in states})
        signs, leaks = signs_and_leaks(view)
        return SessionData(
            status=status,
            overview=_overview(view, status, rows, rounds, bool(fresh)),
            classes={stored.id: stored.name for stored in classes.active},
            labelled=labelled,
            counts=counts_after(view, fresh),
            imported=sum(state.source == "imported" for state in states),
            events=events,
            answers=_answers(view, events, classes),
            audit=view.draws(),
            rounds=rounds,
            voted=voted,
            signs=signs,
            leaks=leaks,
            doubts=doubts(view, second_opinion or (voted[-1].votes if voted else None), signs),
        )


def _overview(
    view: SessionView, status: Status, covered: int, rounds: Sequence[Round], retrained: bool
) -> Overview:
    earlier = bisect_left(rounds, True, key=lambda r: not view.regrouped_since(r.revision))
    in_file = source_rows(view)
    return Overview(
        name=view.settings.name,
        location=str(view.location),
        items=status.items,
        labelled=status.labelled,
        unlabelled=status.items - covered,
        audited=status.audited,
        learner=own_learner(rounds[-1] if rounds else None),
        retrained=retrained,
        labels_since=status.labels_since,
        regrouped_at=rounds[earlier - 1].labels if earlier else None,
        stale=status.stale,
        accuracy=status.accuracy,
        baseline=status.baseline,
        advice=status.advice,
        measure=status.measure,
        sampled=in_file != [*range(len(in_file))],
    )


def _answers(view: SessionView, events: Sequence[Event], classes: ClassSet) -> list[ItemAnswers]:
    by_item = defaultdict(list)
    for event in events:
        # A label that the committee put in doubt was picked for it, and seen: no fair second one.
        if event.item_id is not None and not event.undone and event.reason != "doubtful":
            by_item[event.item_id].append(event)
    originals = view.originals(by_item)
    code = classes.answer_type.code
    return [
        ItemAnswers(
            originals[item],
            {who: code(answer) for who, answer in answers(given, classes).items()},
            {e.annotator or "": classes.unknown_at(e.id) for e in given if e.kind == "label"},
        )
        for item, given in by_item.items()
    ]
