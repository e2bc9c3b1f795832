"""The report's part for the goal "accuracy": the best model for few labels."""

from collections.abc import Iterator
from typing import Any

from qbc_reporting.content.blocks import Block
from qbc_reporting.content.formatting import command, percent, with_interval
from qbc_reporting.findings import Findings, Overview
from qbc_storage.phrases import counted

_WIDE_INTERVAL = 0.15

ABOUT_THE_COMMITTEE = True


def sections(findings: Findings) -> dict[str, list[Block]]:
    return {}


def more_labels_help(overview: Overview) -> bool | None:
    return {"go_on": True, "stop": False}.get(overview.advice.state)


def to_json(findings: Findings) -> dict[str, Any]:
    return {}  # its figure is in the overview, which every report has


def headline(findings: Findings) -> Iterator[str]:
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
        yield "No saved round fits today's labels and classes, so the report trained its own."
    if overview.stale:
        yield "The accuracy is stale: classes or rows have changed since it was audited."


def advice(findings: Findings) -> Iterator[str]:
    overview, diagnosis, latest = findings.overview, findings.diagnosis, findings.latest
    audit = command(findings, "label", "--audit 50")
    if overview.unlabelled and not overview.accuracy and diagnosis.action != "label":
        yield f"To measure the accuracy, label some random items: {audit}."
    elif overview.unlabelled and (diagnosis.limit != "noise" or diagnosis.more_labels_help):
        yield overview.advice.text
    match diagnosis.action:
        case "label" if not overview.unlabelled:
            yield "The file is ready to export. For a better model, add rows and label them."
        case "label" if diagnosis.limit == "bias":
            yield "Better features may well gain more."
        case "better_features":
            yield "To do better, find better features, and check the doubtful labels."
        case "export":
            doubts = latest and latest.doubts.worst
            yield "Look over the doubtful labels, and export." if doubts else "Export the result."
    accuracy = overview.accuracy if latest else None
    if accuracy and overview.unlabelled and accuracy.high - accuracy.low > _WIDE_INTERVAL:
        yield f"Random items would narrow the interval: {audit}."
