"""The figures of a session with tags: for each tag, and for the latest round."""

from dataclasses import replace

import numpy as np

from qbc_labeling.answers.tags import Tags
from qbc_labeling.estimates.accuracy import estimate_accuracy
from qbc_labeling.estimates.f1 import Tally, tag_votes
from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_plugin.arrays import NO_CLASS
from qbc_reporting.analysis.error_terms import ambiguity, decompose, estimate_terms
from qbc_reporting.analysis.members import pruning
from qbc_reporting.analysis.people import krippendorff_alpha, pairs_agreeing, side_by_side
from qbc_reporting.analysis.per_class import thresholds
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.session_data import SessionData
from qbc_reporting.analysis.tag_samples import as_decisions, of_each_tag, tags_given
from qbc_reporting.findings import ClassFigures, RoundFigures, TagFigures
from qbc_reporting.terms import summarise


def tag_results(
    data: SessionData, sample: RoundSample | None
) -> tuple[list[ClassFigures], list[TagFigures]]:
    samples, classes, tags = of_each_tag(sample) if sample else {}, [], []
    for (tag, name), count in zip(data.classes.items(), data.counts, strict=True):
        figures = ClassFigures(name, data.labelled[tag], count.precision, count.recall, count.total)
        unknown, terms = 0, None
        if sample and (own := samples.get(tag)):
            unknown = int(np.sum(own.labels == NO_CLASS))
            summary = summarise(own.votes.votes, own.labels[:, None], own.weights)
            terms = estimate_terms(summary, own.mean)
            if not sample.audited:
                figures = _on_labels(figures, own)
        classes.append(figures)
        tags.append(TagFigures(name, unknown, terms, *_agreement(data, tag)))
    return classes, tags


def tag_round(data: SessionData, sample: RoundSample) -> RoundFigures | None:
    """Its ``accuracy`` is F1. Its errors are shares of the decisions, one for each tag of a row."""
    record, decisions = data.voted[-1].record, as_decisions(sample)
    terms = decompose(decisions, record.labels)
    all_right = sample.mean(sample.right(sample.votes.predicted))
    if sample.audited:
        all_right = estimate_accuracy(sample.audited, len(data.classes))
    if terms is None or all_right is None:
        return None
    return RoundFigures(
        measured_on=sample.basis,
        held_out=int(sample.held_out.sum()),
        accuracy=sample.accuracy or _held_out_f1(sample),
        decompositions=terms,
        ambiguity=ambiguity(terms),
        resampling=None,
        last_doubling=None,
        pruning=pruning(decisions, [member["name"] for member in record.committee["members"]]),
        confusion=[],
        thresholds=thresholds(replace(sample, accuracy=all_right), all_right, None),
        doubts=data.doubts,
    )


def _held_out_f1(sample: RoundSample) -> Estimate:
    by_tag, given = tag_votes(sample.votes), tags_given(sample)
    tally = Tally.of(1.0 * (by_tag.held_out > by_tag.cuts) * (given >= 0), 1.0 * (given > 0))
    f1 = tally.f1(np.ones(len(given)))
    variance = float(np.sum(tally.excess(f1) ** 2)) / max(float(tally.both.sum()), 1) ** 2
    count = f1 * (1 - f1) / variance if variance else max(int(np.count_nonzero(tally.both)), 1)
    return Estimate(f1, *wilson(f1, count))


def _on_labels(figures: ClassFigures, sample: RoundSample) -> ClassFigures:
    said, there = sample.votes.predicted == 1, sample.labels == 1
    precision, recall = (
        Estimate(float(right.mean()), *wilson(float(right.mean()), len(right)))
        if len(right)
        else None
        for right in (there[said], said[there])
    )
    return figures._replace(precision=precision, recall=recall)


def _agreement(data: SessionData, tag: int) -> tuple[int, Estimate | None, Estimate | None]:
    given = [
        [
            int(tag in Tags().answer(code))
            for who, code in item.by_person.items()
            if tag not in item.unknown[who]
        ]
        for item in data.answers
        if len(item.by_person) > 1
    ]
    if not (shared := [row for row in given if len(row) > 1]):
        return 0, None, None
    answers = side_by_side(shared)
    return len(shared), pairs_agreeing(answers), krippendorff_alpha(answers)
