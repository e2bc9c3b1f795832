"""The sentences that open a report, and those on what it can't tell."""

from collections.abc import Iterator
from itertools import chain

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.results.latest_round import FEWEST_HELD_OUT
from qbc_reporting.analysis.diagnosis import noisy_answers
from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT
from qbc_reporting.analysis.refits import FEWEST_TO_RESAMPLE
from qbc_reporting.content import tags, voters
from qbc_reporting.content.formatting import change_in_error, command, listed, percent, points
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.measures import words
from qbc_reporting.findings import Findings, RoundFigures
from qbc_storage.phrases import counted


def summary(findings: Findings) -> list[str]:
    """The goal's figure, what limits the model, and what to do."""
    goal = GOALS[findings.status.goal.kind]
    paragraphs = (
        goal.headline(findings),
        voters.headline(findings),
        chain(_limit(findings), _doubling(findings)) if goal.ABOUT_THE_COMMITTEE else (),
        _labels(findings),
        chain(_label_fixes(findings), goal.advice(findings)),
    )
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _limit(findings: Findings) -> Iterator[str]:
    latest, diagnosis = findings.latest, findings.diagnosis
    if latest is None:
        return
    error = f"{points(1 - latest.accuracy.estimate)} points of error"
    variance = latest.resampling.variance.estimate if latest.resampling else None
    match diagnosis.limit:
        case "noise":
            yield from _noise(findings, latest)
        case "variance" if variance is not None and findings.overview.unlabelled:
            yield (
                "The whole committee's variance limits it: trained on other labels, it would "
                f"change up to {percent(2 * variance)} of its predictions. That is a variance of "
                f"{points(variance)} points, beside {error}. The variance among its members, in "
                "the tables below, is another: voting already removes that."
            )
        case "variance":
            yield "The number of labels limits it."
        case "bias" if diagnosis.more_labels_help:
            yield f"Bias limits it most: only about {points(variance or 0)} of its {error} depend"
            yield "on which items were labelled."
            yield "The rest are items that the committee can't yet tell apart, or wrong labels."
        case "bias":
            yield f"Bias limits it: more labels gain little now, so its {error} are probably"
            yield "items that the features don't tell apart, or wrong labels."
        case "little":
            yield "Little error is left to remove."
        case None:
            yield _no_limit(findings, latest)


def _no_limit(findings: Findings, latest: RoundFigures) -> str:
    if findings.overview.unlabelled and latest.measured_on == "labelled":
        return "With too few audit items, the report can't tell what limits it."
    if findings.diagnosis.more_labels_help:
        return "The number of labels still limits it."
    return "The report can't tell whether the number of labels or the features limit it."


def _doubling(findings: Findings) -> Iterator[str]:
    gain = findings.latest.last_doubling if findings.latest else None
    if gain and findings.diagnosis.limit not in ("noise", "little"):
        change = change_in_error(Estimate(-gain.estimate, -gain.high, -gain.low))
        yield f"Going from half of these labels to all gives {change}."


def _noise(findings: Findings, latest: RoundFigures) -> Iterator[str]:
    if (shared := noisy_answers(latest, findings.team)) and findings.team:
        kind = "audit" if shared is findings.team.audit else "queried"
        yield (
            f"Noise in the labels limits it: annotators agree on "
            f"{percent(shared.agreement.estimate)} of {shared.items:,} shared {kind} items, so "
            f"even a perfect model would miss {percent(shared.noise.estimate)} of those answers."
        )
        if kind == "queried":
            yield "Such items are the hard ones, so the rest of the file may have less noise."
    else:
        yield f"Wrong labels probably limit it: they go against {_disputes(latest)}."
        yield "Classes that overlap can look the same, and only a second look tells which it is."


def _labels(findings: Findings) -> Iterator[str]:
    """Signs of wrong labels that fall short of being the limit."""
    latest, team, diagnosis = findings.latest, findings.team, findings.diagnosis
    if diagnosis.limit == "noise":
        return
    if latest and diagnosis.slips:
        yield f"The labels go against {_disputes(latest)}."
        yield "Those may be slips, or classes that overlap: the votes can't tell which."
    shared = [group for group in (team.audit, team.queried) if group] if team else []
    if any(group.agreement.estimate < 1 for group in shared):
        items = sum(group.items for group in shared)
        agreed = sum(group.items * group.agreement.estimate for group in shared) / items
        yield f"Annotators agree on {percent(agreed)} of {counted(items, 'shared item')}."


def _disputes(latest: RoundFigures) -> str:
    return f"{latest.doubts.sure_disputed:,} of its {latest.doubts.sure:,} surest held-out votes"


def _label_fixes(findings: Findings) -> Iterator[str]:
    latest, team = findings.latest, findings.team
    if findings.diagnosis.action == "fix_labels":
        shared = latest and noisy_answers(latest, team)
        how = "agree on what the classes mean" if shared else "begin with the doubtful ones below"
        yield f"First fix labels: {how}."
    if team and team.conflicts:
        yield f"Settle {counted(team.conflicts, 'open conflict')} between annotators."


def unknowns(findings: Findings) -> Iterator[str]:
    overview, latest = findings.overview, findings.latest
    if not GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE:
        return
    if latest is None:
        yield (
            "Bias, variance, confusions and doubtful labels: they need a round with at least "
            f"{FEWEST_HELD_OUT} labels, in two classes or more."
        )
    if overview.unlabelled and not (latest and latest.measured_on == "unlabelled"):
        yield (
            f"{overview.measure.capitalize()} on the unlabelled rows, {words(findings).noun} "
            "totals and the learning curve: they need more audit items, which are drawn at random. "
            f"The session has {overview.audited or 'none'} so far."
        )
    if latest and overview.unlabelled and latest.resampling is None:
        why = f"it needs {FEWEST_TO_RESAMPLE} labels, and two classes"
        if overview.learner:
            why = "the learner is not saved in the session. `bias_variance` can refit it for you"
        why = words(findings).no_refits or why
        yield f"The whole committee's variance over resampled labels: {why}."
    yield from tags.late(findings)
    if latest and (missing := [c.name for c in findings.classes if not c.labelled]):
        yield f"How well it finds {listed(missing)}: there is no example yet."
    if latest and (alone := [c.name for c in findings.classes if c.labelled == 1]):
        yield f"How well it finds {listed(alone)}: no held-out vote can judge a sole example."
    if findings.team and not (findings.team.audit or findings.team.queried):
        overlap = command(findings, "label", "--overlap 0.1")
        yield f"Agreement and noise: no item has two answers. To get some: {overlap}."
    if any(not results for results in findings.experiments.values()):
        yield f"The experiments: they need {FEWEST_TO_EXPERIMENT} labels, in two classes or more."
