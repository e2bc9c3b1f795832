"""The sentences that open a report, and those on what it can't tell."""

from collections.abc import Iterator

from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT
from qbc_reporting.analysis.refits import FEWEST_TO_RESAMPLE
from qbc_reporting.analysis.scope import FEWEST_HELD_OUT
from qbc_reporting.content.words import counted, listed, number, percent, with_interval
from qbc_reporting.findings import Findings

_WIDE_INTERVAL = 0.15


def summary(findings: Findings) -> list[str]:
    """The accuracy, what limits it, and what to do."""
    paragraphs = (_accuracy(findings), _limit(findings), _action(findings))
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def unknowns(findings: Findings) -> list[str]:
    return [*_unknowns(findings)]


def _accuracy(findings: Findings) -> Iterator[str]:
    overview, latest = findings.overview, findings.latest
    rows = counted(overview.unlabelled, "unlabelled row")
    if overview.accuracy and overview.unlabelled:
        yield f"The committee is right on about {with_interval(overview.accuracy, f' of the {rows}')}."
        if overview.baseline is not None:
            yield f"Guessing the commonest class would score {percent(overview.baseline)}."
    elif latest is None:
        yield f"With {counted(overview.labelled, 'label')}, it is too early to tell the accuracy."
        return
    elif overview.unlabelled:
        yield f"The accuracy on the {rows} is not known."
        yield (
            f"Held-out votes match {with_interval(latest.accuracy, ' of the labels')}, but the "
            "labelled items may be easier or harder than the rest."
        )
    else:
        yield f"Every row is labelled. Held-out votes match {with_interval(latest.accuracy, ' of the labels')}."
    if overview.labels_since:
        yield f"The figures are {counted(overview.labels_since, 'label')} old."
    elif overview.retrained:
        yield "The session had no round on these labels, so the report trained its own."
    if overview.stale:
        yield "They are stale: the classes have changed."


def _limit(findings: Findings) -> Iterator[str]:
    latest, limit = findings.latest, findings.diagnosis.limit
    if latest is None:
        return
    error = 1 - latest.accuracy.estimate
    if limit == "noise" and findings.team and (shared := findings.team.audit):
        yield (
            f"Noise in the labels limits it: annotators agree on {percent(shared.agreement.estimate)} "
            f"of {counted(shared.items, 'shared audit item')}, so even a perfect model would miss "
            f"{percent(shared.noise.estimate)} of their answers."
        )
    elif limit and latest.resampling:
        variance = latest.resampling.variance.estimate
        part = f"about {number(100 * variance, 1)} of its {number(100 * error, 1)} points of error"
        if limit == "bias":
            yield f"Bias limits it: only {part} depend on which items were labelled."
            yield "The rest are items that the features can't tell apart, and any wrong labels."
        else:
            part = part if variance < error else "about all of its error"
            yield f"Variance limits it: {part} would fall on other items with another set of labels."


def _action(findings: Findings) -> Iterator[str]:
    overview, latest, diagnosis = findings.overview, findings.latest, findings.diagnosis
    match diagnosis.action:
        case "label":
            yield "Label more." if diagnosis.more_labels_help else "Go on labeling."
        case "audit":
            yield "Label some random items, with `qbc label --audit 50`, to measure it."
        case "fix_labels":
            yield "Fix labels first: agree on what the classes mean, and settle the conflicts."
        case "better_features":
            yield "To do better, find better features and check the doubtful labels; else export."
        case "export":
            yield (
                "Export the result."
                if overview.unlabelled
                else "Check the doubtful ones, and export."
            )
    if diagnosis.action != "audit" and latest and overview.unlabelled:
        yield overview.advice.text
    accuracy = overview.accuracy
    if accuracy and overview.unlabelled and accuracy.high - accuracy.low > _WIDE_INTERVAL:
        yield "`qbc label --audit 50` would narrow the interval."


def _unknowns(findings: Findings) -> Iterator[str]:
    overview, latest = findings.overview, findings.latest
    if latest is None:
        yield (
            "Bias, variance, confusions and doubtful labels: they need a round with at least "
            f"{FEWEST_HELD_OUT} labels, in two classes or more."
        )
    if overview.unlabelled and not (latest and latest.measured_on == "unlabelled"):
        yield (
            "Accuracy on the unlabelled rows, class totals and the learning curve: they need "
            f"more audit items, which are drawn at random. There are {overview.audited or 'none'}."
        )
    if latest and overview.unlabelled and latest.resampling is None:
        why = f"it needs {FEWEST_TO_RESAMPLE} labels, and two classes"
        if overview.learner:
            why = "the learner is not saved in the session. `bias_variance` can refit it for you"
        yield f"The whole committee's variance over resampled labels: {why}."
    if latest and (missing := [c.name for c in findings.classes if not c.labelled]):
        yield f"How well it finds {listed(missing)}: there is no example yet."
    if findings.team and not (findings.team.audit or findings.team.queried):
        yield "Agreement and noise: no item has two answers. `qbc label --overlap 0.1` asks for some."
    if any(not trials for trials in findings.experiments.values()):
        yield f"The experiments: they need {FEWEST_TO_EXPERIMENT} labels, in two classes or more."
