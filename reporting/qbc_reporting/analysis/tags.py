"""The figures of a session with tags: for each tag, and for the latest round."""

from dataclasses import replace

import numpy as np

from qbc_labeling.answers.tags import Tags
from qbc_labeling.estimates.accuracy import estimate_accuracy
from qbc_labeling.estimates.f1 import Tally, tag_votes
from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_labeling.model.reliability import Posterior, Prior
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_reporting.analysis.error_terms import ambiguity, decompose, estimate_terms
from qbc_reporting.analysis.members import pruning
from qbc_reporting.analysis.people import krippendorff_alpha, pairs_agreeing, side_by_side
from qbc_reporting.analysis.per_class import thresholds
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.session_data import SessionData
from qbc_reporting.analysis.tag_samples import as_decisions, of_each_tag, tags_given
from qbc_reporting.findings import ClassFigures, RoundFigures, TagFigures
from qbc_reporting.terms import summarise

# All tags share one calibration, from which a single tag may well stray.
_PRIOR = Prior(shift=0, slope=1, shift_scale=0.7, slope_scale=0.2, degrees=4)
_CHOSEN_WORTH, _MOST_WORTH = 0.5, 150  # of the labels that are no random draws: each, and in all
_DRAWS = 400


def tag_results(
    data: SessionData, sample: RoundSample | None
) -> tuple[list[ClassFigures], list[TagFigures]]:
    samples, classes, tags = of_each_tag(sample) if sample else {}, [], []
    for tag, name in data.classes.items():
        figures, unknown, terms = ClassFigures(name, data.labelled[tag], None, None, None), 0, None
        if sample and (own := samples.get(tag)):
            unknown = int(np.sum(own.labels == NO_CLASS))
            summary = summarise(own.votes.votes, own.labels[:, None], own.weights)
            terms = estimate_terms(summary, own.mean)
            figures = _on_labels(figures, own)
            if sample.audited and data.overview.unlabelled:
                figures = _on_pool(figures, data, sample, tag)
        if not (data.overview.unlabelled or unknown):
            figures = figures._replace(total=Estimate(*[data.covered[tag]] * 3))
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
        thresholds=thresholds(replace(sample, accuracy=all_right), all_right),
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


def _on_pool(
    figures: ClassFigures, data: SessionData, sample: RoundSample, tag: int
) -> ClassFigures:
    """Draws how far the probabilities are off, on each side of the cut, and then the counts."""
    assert sample.audited is not None
    by_tag, rng, drawn = tag_votes(sample.votes), np.random.default_rng(0), sample.audited.drawn
    place = by_tag.tags.tolist().index(tag)
    held_out, given = by_tag.held_out[:, place], tags_given(sample)[:, place]
    chosen = min(_CHOSEN_WORTH, _MOST_WORTH / max(int(np.sum((drawn == 0) & (given >= 0))), 1))
    worth = np.where(drawn > 0, drawn, chosen) * (given >= 0)

    def with_tag(chances: Floats, rows: Floats, predicted: bool) -> Ints:
        """Among the ``rows`` on one side of the cut."""
        seen, side = ((each > by_tag.cuts[place]) == predicted for each in (held_out, chances))
        claims, later = (each if predicted else 1 - each for each in (held_out, chances))
        belief = Posterior(_PRIOR, claims, given == predicted, worth * seen)
        count = float(rows @ side)
        right = belief.accuracies(later, rows * side / max(count, 1e-9), rng.random(_DRAWS))
        return rng.binomial(round(count), np.clip(right if predicted else 1 - right, 0, 1))

    pool, rows = by_tag.pool[:, place], sample.audited.pool_shares * data.overview.unlabelled
    found, missed = with_tag(pool, rows, True), with_tag(pool, rows, False)
    unasked = sum(with_tag(held_out, 1.0 * (given < 0), side) for side in (True, False))
    said = round(float(rows @ (pool > by_tag.cuts[place])))
    return figures._replace(
        precision=_middle(found / said) if said else None,
        recall=_middle(np.where(found + missed, found / np.maximum(found + missed, 1), 1)),
        total=_middle(data.covered[tag] + found + missed + unasked),
    )


def _middle(draws: Floats | Ints) -> Estimate:
    return Estimate(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())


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
