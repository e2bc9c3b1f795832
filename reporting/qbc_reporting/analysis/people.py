"""The pace of labeling, and how far annotators agree."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

import numpy as np

from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.analysis.agreement import krippendorff_alpha
from qbc_reporting.analysis.error_terms import estimate_terms
from qbc_reporting.analysis.reading import Answers, Facts
from qbc_reporting.analysis.scope import Scope, plain_mean
from qbc_reporting.findings import Agreement, Annotator, AnnotatorGroup, Pace, Team, Work
from qbc_reporting.terms import MISSING, answer_shares, summarise
from qbc_storage.records import Event

LONGEST_ANSWER = 300.0  # seconds; anything longer was a break

_T = TypeVar("_T")


def pace(facts: Facts) -> Pace:
    standing = [event for event in facts.events if not event.undone]
    by_reason = _grouped(standing, lambda event: event.reason or "manual")
    return Pace(
        imported=facts.imported,
        undone=len(facts.events) - len(standing),
        minutes=sum(min(event.seconds or 0, LONGEST_ANSWER) for event in facts.events) / 60,
        all=_work(standing),
        by_reason={reason: _work(events) for reason, events in by_reason.items()},
    )


def team(facts: Facts, scope: Scope | None) -> Team | None:
    """None unless several people have answered."""
    by_person = _grouped([e for e in facts.events if not e.undone], lambda e: e.annotator or "")
    if len(by_person) < 2:
        return None
    drawn = {draw.item_id for draw in facts.audit}
    audit = [item for item in facts.answers if item.original in drawn]
    queried = [item for item in facts.answers if item.original not in drawn]
    voted = {}
    if scope:
        voted = dict(zip(scope.votes.items.tolist(), scope.votes.predicted.tolist(), strict=True))
    people = [
        Annotator(name, _work(events), _group(name, audit, voted), _group(name, queried, voted))
        for name, events in sorted(by_person.items())
    ]
    return Team(facts.conflicts, _agreement(audit, scope), _agreement(queried, scope), people)


def _grouped(values: Sequence[_T], key: Callable[[_T], str]) -> dict[str, list[_T]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _work(events: Sequence[Event]) -> Work:
    labels = [event for event in events if event.kind == "label"]
    seconds = [event.seconds for event in labels if event.seconds is not None]
    return Work(len(labels), len(events) - len(labels), median(seconds) if seconds else None)


def _group(name: str, items: Sequence[Answers], voted: Mapping[int, int]) -> AnnotatorGroup:
    own = [item for item in items if name in item.by_person]
    with_others = [
        ([*item.by_person.values()].count(item.by_person[name]) - 1) / (len(item.by_person) - 1)
        for item in own
        if len(item.by_person) > 1
    ]
    with_committee = [
        voted[item.original] == item.by_person[name]
        for item in own
        if voted.get(item.original, NO_CLASS) != NO_CLASS
    ]
    shares = (float(np.mean(part)) if part else None for part in (with_others, with_committee))
    return AnnotatorGroup(len(own), len(with_others), *shares)


def _agreement(items: Sequence[Answers], scope: Scope | None) -> Agreement | None:
    shared = [item for item in items if len(item.by_person) > 1]
    if not shared:
        return None
    answers = np.full((len(shared), max(len(item.by_person) for item in shared)), MISSING)
    for row, item in zip(answers, shared, strict=True):
        row[: len(item.by_person)] = [*item.by_person.values()]
    share, p, _ = answer_shares(answers)
    count = (answers != MISSING).sum(axis=1)
    pairs_agreeing: Floats = ((share * p).sum(axis=1) * count - 1) / (count - 1)
    agreement, noise = plain_mean(pairs_agreeing), plain_mean(1 - p.max(axis=1))
    assert agreement is not None
    assert noise is not None
    definitions = None
    if scope:
        summary = summarise(_votes_on(shared, scope), answers, scope.weights)
        definitions = estimate_terms(summary, plain_mean, noise=True)
    return Agreement(len(shared), agreement, krippendorff_alpha(answers), definitions, noise)


def _votes_on(items: Sequence[Answers], scope: Scope) -> Ints:
    places = {item: place for place, item in enumerate(scope.votes.items.tolist())}
    with_blank = np.vstack([scope.votes.votes, np.full(len(scope.weights), NO_CLASS)])
    return with_blank[[places.get(item.original, -1) for item in items]]
