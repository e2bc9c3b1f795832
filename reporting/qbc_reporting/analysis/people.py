"""The pace of labeling, and how far annotators agree."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median

import numpy as np

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.estimates.pool_means import plain_mean
from qbc_plugin.arrays import NO_CLASS, Ints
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
    """None unless several people have answered. ``sample`` adds the members' terms."""
    by_person = _grouped([e for e in data.events if not e.undone], lambda e: e.annotator or "")
    if len(by_person) < 2:
        return None
    drawn = {draw.item_id for draw in data.audit}
    audit = [item for item in data.answers if item.original in drawn]
    queried = [item for item in data.answers if item.original not in drawn]
    votes = data.voted[-1].votes if data.voted else None
    pairs = zip(votes.items, votes.predicted, strict=True) if votes else ()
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
    given = [[*item.by_person.values()] for item in shared]
    if sample is None:  # only which answers are equal matters, and codes may be huge
        numbers = {code: n for n, code in enumerate({code for row in given for code in row})}
        given = [[numbers[code] for code in row] for row in given]
    answers = side_by_side(given)
    agreement, noise = (
        pairs_agreeing(answers),
        plain_mean(1 - answer_shares(answers)[1].max(axis=1)),
    )
    assert noise is not None
    definitions = None
    if sample:
        summary = summarise(_votes_on(shared, sample), answers, sample.weights)
        definitions = estimate_terms(summary, plain_mean, noise=True)
    return Agreement(len(shared), agreement, krippendorff_alpha(answers), definitions, noise)


def side_by_side(given: Sequence[Sequence[int]]) -> Ints:
    """Each item's answers in a row, with gaps."""
    answers = np.full((len(given), max(map(len, given))), NO_CLASS)
    for row, own in zip(answers, given, strict=True):
        row[: len(own)] = own
    return answers


def pairs_agreeing(answers: Ints) -> Estimate:
    share, p, _ = answer_shares(answers)
    count = (answers != NO_CLASS).sum(axis=1)
    found = plain_mean(((share * p).sum(axis=1) * count - 1) / (count - 1))
    assert found is not None
    return found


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
