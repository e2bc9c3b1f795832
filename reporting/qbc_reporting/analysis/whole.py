"""A session's findings, put together."""

from collections.abc import Callable, Collection

from threadpoolctl import threadpool_limits

from qbc_labeling import Session
from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.analysis.diagnosis import diagnose
from qbc_reporting.analysis.error_terms import ambiguity, decompose
from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT, experiments
from qbc_reporting.analysis.members import pruning
from qbc_reporting.analysis.people import pace, team
from qbc_reporting.analysis.per_class import class_results, thresholds
from qbc_reporting.analysis.reading import Facts, read_facts
from qbc_reporting.analysis.refits import Refitter
from qbc_reporting.analysis.scope import Scope
from qbc_reporting.by_round import decompose_rounds
from qbc_reporting.findings import Confusion, Figures, Findings, Point, Trial
from qbc_storage.location import Where


def analyse(where: Where, wanted: Collection[str], progress: Callable[[float], None]) -> Findings:
    """Open a session read-only, and find all there is. ``wanted`` names the experiments."""
    # On matrices this small, threads gain little, and lose much when someone is labeling too.
    with Session.open(where, read_only=True) as session, threadpool_limits(1):
        refitter = Refitter(session.view)
        facts = read_facts(session.view, refitter.fresh_round())
        progress(0.1)
        scope = _latest_scope(facts)
        classes, confusion = class_results(facts, scope)
        latest = _figures(facts, scope, confusion, refitter) if scope else None
        progress(0.2)
        trials: dict[str, list[Trial]] = {name: [] for name in wanted}
        if wanted and scope and scope.held_out.sum() >= FEWEST_TO_EXPERIMENT:
            features = refitter.features(scope.votes.items)
            trials = experiments(scope, features, wanted, lambda done: progress(0.2 + 0.8 * done))
    people = team(facts, scope)
    return Findings(
        overview=facts.overview,
        diagnosis=diagnose(facts.overview, latest, people, len(facts.labelled)),
        learning_curve=_learning_curve(facts),
        latest=latest,
        by_round=decompose_rounds(facts.voted, facts.audit),
        classes=classes,
        pace=pace(facts),
        team=people,
        experiments=trials,
    )


def _latest_scope(facts: Facts) -> Scope | None:
    if not facts.voted or len(facts.labelled) < 2:
        return None
    # Once every row has a label, there is nothing left to correct the figures for.
    return Scope.of(*facts.voted[-1], facts.audit if facts.overview.unlabelled else [])


def _figures(
    facts: Facts, scope: Scope, confusion: list[Confusion], refitter: Refitter
) -> Figures | None:
    record = facts.voted[-1].record
    accuracy = scope.accuracy or scope.mean(scope.right(scope.votes.predicted))
    terms = decompose(scope, record.labels)
    if accuracy is None or terms is None:
        return None
    resampling, last_doubling = refitter.on_halves(scope)
    return Figures(
        measured_on=scope.basis,
        held_out=int(scope.held_out.sum()),
        accuracy=accuracy,
        decompositions=terms,
        ambiguity=ambiguity(terms),
        resampling=resampling,
        last_doubling=last_doubling,
        pruning=pruning(scope, [member["name"] for member in record.committee["members"]]),
        confusion=confusion,
        thresholds=thresholds(scope, accuracy),
        doubts=facts.doubts,
    )


def _learning_curve(facts: Facts) -> list[Point]:
    by_labels = {record.labels: Estimate.saved(record.figures) for record in facts.rounds}
    return [Point(labels, found) for labels in sorted(by_labels) if (found := by_labels[labels])]
