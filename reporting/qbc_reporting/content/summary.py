"""The sentences that open a report, and those on what it can't tell."""

from collections.abc import Iterator

from qbc_reporting.analysis.diagnosis import shared_audit
from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT
from qbc_reporting.analysis.refits import FEWEST_TO_RESAMPLE
from qbc_reporting.analysis.scope import FEWEST_HELD_OUT
from qbc_reporting.content.words import counted, listed, number, percent, with_interval
from qbc_reporting.findings import Findings

_WIDE_INTERVAL = 0.15
_OVERLAP = "`qbc label SESSION --overlap 0.1`"
_AUDIT = "`qbc label SESSION --audit 50`"


def summary(findings: Findings) -> list[str]:
    """The accuracy, what limits it, and what to do."""
    paragraphs = (_accuracy(findings), _limit(findings), _action(findings))
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def unknowns(findings: Findings) -> list[str]:
    return [*_unknowns(findings)]


def _accuracy(findings: Findings) -> Iterator[str]:
    overview, latest = findings.overview, findings.latest
    rows = counted(overview.unlabelled, "unlabelled row")
    if latest is None:
        alike = ", all of one class" * (sum(c.labelled > 0 for c in findings.classes) == 1)
        labels = counted(overview.labelled, "label") + alike * (overview.labelled > 1)
        yield f"With {labels}, it is too early to tell the accuracy."
        return
    if overview.accuracy and overview.unlabelled:
        share = with_interval(overview.accuracy, f" of the {rows}")
        yield f"The committee is right on about {share}."
        if overview.baseline is not None:
            yield f"Guessing the commonest class would score {percent(overview.baseline)}."
    elif overview.unlabelled:
        yield f"The accuracy on the {rows} is not known."
        yield (
            f"Held-out votes match {with_interval(latest.accuracy, ' of the labels')}, but the "
            "labelled items may be easier or harder than the rest."
        )
    else:
        yield "Every row is labelled."
        yield f"Held-out votes match {with_interval(latest.accuracy, ' of the labels')}."
    if overview.labels_since:
        yield f"The figures are {counted(overview.labels_since, 'label')} old."
    elif overview.retrained:
        yield "The session had no round on these labels, so the report trained its own."
    if overview.stale:
        yield "The accuracy is stale: classes or rows have changed since it was audited."


def _limit(findings: Findings) -> Iterator[str]:
    latest, diagnosis = findings.latest, findings.diagnosis
    if latest is None:
        return
    error = 1 - latest.accuracy.estimate
    variance = latest.resampling.variance.estimate if latest.resampling else None
    part = f"about {_points(variance or 0)} of its {_points(error)} points of error"
    match diagnosis.limit:
        case "noise" if shared := shared_audit(findings.team):
            yield (
                f"Noise in the labels limits it: annotators agree on "
                f"{percent(shared.agreement.estimate)} of {shared.items:,} shared audit items, so "
                f"even a perfect model would miss {percent(shared.noise.estimate)} of the answers."
            )
        case "noise":
            yield (
                f"Wrong labels probably limit it: they go against {latest.doubts.sure_disputed:,} "
                f"of its {latest.doubts.sure:,} surest held-out votes, too many for hard items."
            )
        case "variance":
            part = part if (variance or 0) < 0.9 * error else "most of its errors"
            yield f"Variance limits it: {part} depend on which items happened to be labelled."
        case "bias" if diagnosis.more_labels_help is not False:
            yield f"Bias limits it most: only {part} depend on which items were labelled."
            yield "The rest are items that the committee can't yet tell apart, and wrong labels."
        case "bias":
            yield f"Bias limits it: the {_points(error)} points of error that remain are mostly"
            yield "items that the features don't tell apart, and any wrong labels."
        case None if diagnosis.more_labels_help and latest.measured_on == "unlabelled":
            yield "The number of labels still limits it."
        case "little":
            yield "Little error is left to remove."


def _action(findings: Findings) -> Iterator[str]:
    overview, diagnosis = findings.overview, findings.diagnosis
    if overview.unlabelled and not overview.accuracy and diagnosis.action != "label":
        yield f"To measure the accuracy, label some random items: {_AUDIT}."
    elif overview.unlabelled:
        yield overview.advice.text
    match diagnosis.action:
        case "label" if diagnosis.limit == "bias":
            yield "Better features may well gain more."
        case "fix_labels" if shared_audit(findings.team):
            yield "First fix labels: agree on what the classes mean, and settle the conflicts."
        case "fix_labels":
            yield "First fix labels: begin with the doubtful ones below."
        case "better_features":
            yield "To do better, find better features, and check the doubtful labels."
        case "export":
            doubts = findings.latest and findings.latest.doubts.worst
            yield "Look over the doubtful labels, and export." if doubts else "Export the result."
    accuracy = overview.accuracy if findings.latest else None
    if accuracy and overview.unlabelled and accuracy.high - accuracy.low > _WIDE_INTERVAL:
        yield f"Random items would narrow the interval: {_AUDIT}."


def _points(share: float) -> str:
    return number(100 * share, 0 if share >= 0.03 else 1)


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
        yield f"Agreement and noise: no item has two answers. {_OVERLAP} asks for some."
    if any(not trials for trials in findings.experiments.values()):
        yield f"The experiments: they need {FEWEST_TO_EXPERIMENT} labels, in two classes or more."
