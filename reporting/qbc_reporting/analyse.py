"""A session's findings, put together."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from qbc_labeling import Session
from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.results.latest_round import fresh_round
from qbc_plugin.errors import QbcError
from qbc_reporting.analysis.diagnosis import diagnose
from qbc_reporting.analysis.error_terms import ambiguity, decompose
from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT, experiments
from qbc_reporting.analysis.members import pruning
from qbc_reporting.analysis.people import pace, team
from qbc_reporting.analysis.per_class import class_results, most_confused, thresholds
from qbc_reporting.analysis.refits import Refitter
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.analysis.session_data import SessionData, read_session
from qbc_reporting.analysis.tags import tag_results, tag_round
from qbc_reporting.by_round import decompose_rounds
from qbc_reporting.content.goals import GOALS
from qbc_reporting.findings import (
    ClassFigures,
    Confusion,
    CurvePoint,
    Diagnosis,
    ExperimentResult,
    Findings,
    RoundFigures,
    TagFigures,
    Team,
)
from qbc_storage.location import Where

Progress = Callable[[float], None]


class _AboutAnswers(NamedTuple):
    """The findings that depend on what an answer is."""

    classes: list[ClassFigures]
    tags: list[TagFigures]
    latest: RoundFigures | None
    team: Team | None
    diagnosis: Diagnosis
    experiments: dict[str, list[ExperimentResult]]


def analyse(where: Where, wanted: Collection[str], progress: Progress) -> Findings:
    """Open a session read-only, and find all there is. ``wanted`` names the experiments."""
    # On matrices this small, threads gain little, and lose much when someone is labeling too.
    with Session.open(where, read_only=True) as session, threadpool_limits(1):
        refitter = Refitter(session.view)
        data = read_session(session.view, fresh_round(session.view), refitter.second_opinion())
        progress(0.1)
        found = _BY_ANSWER_TYPE[session.settings.answer_type](data, refitter, wanted, progress)
    return Findings(
        status=data.status,
        overview=data.overview,
        learning_curve=_learning_curve(data),
        by_round=decompose_rounds(data.voted, data.audit),
        signs=data.signs,
        leaks=data.leaks,
        pace=pace(data),
        **found._asdict(),
    )


def _of_classes(
    data: SessionData, refitter: Refitter, wanted: Collection[str], progress: Progress
) -> _AboutAnswers:
    sample = _latest_sample(data) if len(data.labelled) > 1 else None
    classes, confusion = class_results(data, sample)
    latest = _figures(data, sample, confusion, refitter) if sample else None
    progress(0.2)
    results: dict[str, list[ExperimentResult]] = {name: [] for name in wanted}
    if wanted and sample and sample.held_out.sum() >= FEWEST_TO_EXPERIMENT:
        features = refitter.features(sample.votes.items)
        results = experiments(sample, features, wanted, lambda done: progress(0.2 + 0.8 * done))
    people = team(data, sample)
    return _AboutAnswers(classes, [], latest, people, _diagnosis(data, latest, people), results)


def _of_tags(
    data: SessionData, refitter: Refitter, wanted: Collection[str], progress: Progress
) -> _AboutAnswers:
    if wanted:
        raise QbcError("The experiments need one class for each item, and this session has tags.")
    sample, people = _latest_sample(data), team(data, None)
    latest = tag_round(data, sample) if sample else None
    # The signs of what limits a model were measured on classes alone, so none is named.
    diagnosis = _diagnosis(data, None, people)
    return _AboutAnswers(*tag_results(data, sample), latest, people, diagnosis, {})


_BY_ANSWER_TYPE = {"one_class": _of_classes, "tags": _of_tags}


def _diagnosis(data: SessionData, latest: RoundFigures | None, people: Team | None) -> Diagnosis:
    helps = GOALS[data.status.goal.kind].more_labels_help(data.overview)
    if latest and data.status.voters:  # refits share their votes, which hides what labels add
        latest = latest._replace(resampling=None)
    return diagnose(data.overview, latest, people, len(data.labelled), helps)


def _latest_sample(data: SessionData) -> RoundSample | None:
    if not data.voted:
        return None
    # Once every row has a label, there is nothing left to correct the figures for.
    return RoundSample.of(*data.voted[-1], data.audit if data.overview.unlabelled else [])


def _figures(
    data: SessionData, sample: RoundSample, confusion: list[Confusion], refitter: Refitter
) -> RoundFigures | None:
    record = data.voted[-1].record
    accuracy = sample.accuracy or sample.mean(sample.right(sample.votes.predicted))
    terms = decompose(sample, record.labels)
    if accuracy is None or terms is None:
        return None
    resampling, last_doubling = refitter.on_halves(sample)
    return RoundFigures(
        measured_on=sample.basis,
        held_out=int(sample.held_out.sum()),
        accuracy=accuracy,
        decompositions=terms,
        ambiguity=ambiguity(terms),
        resampling=resampling,
        last_doubling=last_doubling,
        pruning=pruning(sample, [member["name"] for member in record.committee["members"]]),
        confusion=confusion,
        thresholds=thresholds(sample, accuracy, data.overview.baseline),
        doubts=data.doubts,
        most_confused=most_confused(confusion),
    )


def _learning_curve(data: SessionData) -> list[CurvePoint]:
    by_labels = {record.labels: Estimate.saved(record.figures) for record in data.rounds}
    return sorted(CurvePoint(labels, found) for labels, found in by_labels.items() if found)
