"""The pace of labeling, and how far annotators agree."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median

import numpy as np

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.analysis.error_terms import estimate_terms
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.session_data import ItemAnswers, SessionData
from qbc_reporting.findings import Agreement, Annotator, AnnotatorGroup, AnswerCounts, Pace, Team
from qbc_reporting.terms import answer_shares, summarise, tally
from qbc_storage.records import Event

LONGEST_ANSWER = 300.0  # seconds; anything longer was a break


def pace(data: SessionData) -> Pace:
    standing = [event for event in data.events if not event.undone]
    by_reason = _grouped(standing, lambda event: event.reason or "manual")
    return Pace(
        imported=data.imported,
        undone=len(data.events) - len(standing),
        minutes=sum(min(event.seconds or 0, LONGEST_ANSWER) for event in data.events) / 60,
        all=_work(standing),
        by_reason={reason: _work(events) for reason, events in by_reason.items()},
    )


def team(data: SessionData, sample: RoundSample | None) -> Team | None:
    """None unless several people have answered."""
    by_person = _grouped([e for e in data.events if not e.undone], lambda e: e.annotator or "")
    if len(by_person) < 2:
        return None
    drawn = {draw.item_id for draw in data.audit}
    audit = [item for item in data.answers if item.original in drawn]
    queried = [item for item in data.answers if item.original not in drawn]
    pairs = zip(sample.votes.items, sample.votes.predicted, strict=True) if sample else ()
    voted = {int(item): int(vote) for item, vote in pairs}
    people = [
        Annotator(name, _work(events), _group(name, audit, voted), _group(name, queried, voted))
        for name, events in sorted(by_person.items())
    ]
    return Team(
        data.status.conflicts, _agreement(audit, sample), _agreement(queried, sample), people
    )


def _grouped(values: Sequence[Event], key: Callable[[Event], str]) -> dict[str, list[Event]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _work(events: Sequence[Event]) -> AnswerCounts:
    labels = [event for event in events if event.kind == "label"]
    seconds = [event.seconds for event in labels if event.seconds is not None]
    return AnswerCounts(
        len(labels), len(events) - len(labels), median(seconds) if seconds else None
    )


def _group(name: str, items: Sequence[ItemAnswers], voted: Mapping[int, int]) -> AnnotatorGroup:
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


def _agreement(items: Sequence[ItemAnswers], sample: RoundSample | None) -> Agreement | None:
    shared = [item for item in items if len(item.by_person) > 1]
    if not shared:
        return None
    answers = np.full((len(shared), max(len(item.by_person) for item in shared)), NO_CLASS)
    for row, item in zip(answers, shared, strict=True):
        row[: len(item.by_person)] = [*item.by_person.values()]
    share, p, _ = answer_shares(answers)
    count = (answers != NO_CLASS).sum(axis=1)
    pairs_agreeing: Floats = ((share * p).sum(axis=1) * count - 1) / (count - 1)
    agreement, noise = plain_mean(pairs_agreeing), plain_mean(1 - p.max(axis=1))
    assert agreement is not None
    assert noise is not None
    definitions = None
    if sample:
        summary = summarise(_votes_on(shared, sample), answers, sample.weights)
        definitions = estimate_terms(summary, plain_mean, noise=True)
    return Agreement(len(shared), agreement, krippendorff_alpha(answers), definitions, noise)


def _votes_on(items: Sequence[ItemAnswers], sample: RoundSample) -> Ints:
    places = {item: place for place, item in enumerate(sample.votes.items.tolist())}
    with_blank = np.vstack([sample.votes.votes, np.full(len(sample.weights), NO_CLASS)])
    return with_blank[[places.get(item.original, -1) for item in items]]


def krippendorff_alpha(answers: Ints) -> Estimate | None:
    """1 − observed / expected disagreement; None where all answers are of one class.

    ``answers`` has shape (n_items, n_answers), with gaps, and at least two answers in each row.
    The interval is Wilson's for the observed disagreement. Unlike a bootstrap's, it stays wide
    when a few items all agree.
    """
    counts = tally(answers, 1 + int(answers.max()))
    per_item, per_class = counts.sum(axis=1), counts.sum(axis=0)
    total = int(per_item.sum())
    expected = (total**2 - int(per_class @ per_class)) / (total * (total - 1))
    if not expected:
        return None
    unequal_pairs = per_item**2 - (counts**2).sum(axis=1)
    observed = min(float(np.sum(unequal_pairs / (per_item - 1))) / total, 1.0)
    least, most = wilson(observed, len(answers))
    return Estimate(*(max(1 - share / expected, -1.0) for share in (observed, most, least)))
