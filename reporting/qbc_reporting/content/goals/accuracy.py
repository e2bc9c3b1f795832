"""The report's part for the goal "accuracy": the best model for few labels."""

from collections.abc import Iterator
from typing import Any

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.goals.accuracy import GUESSES
from qbc_reporting.content.blocks import Block
from qbc_reporting.content.formatting import command, percent
from qbc_reporting.content.measures import words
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
    said, measure = words(findings), overview.measure
    if latest is None:
        alike = ", all of one class" * (sum(c.labelled > 0 for c in findings.classes) == 1)
        labels = counted(overview.labelled, "label") + alike * (overview.labelled > 1)
        yield f"With {labels}, it is too early to tell the {measure}."
        return
    held_out = said.on_the_labels.format(**_parts(latest.accuracy))
    if overview.accuracy and overview.unlabelled:
        yield said.on_the_rest.format(rows=rows, **_parts(overview.accuracy))
        if overview.baseline is not None:
            yield f"Guessing {GUESSES[measure]} would score {percent(overview.baseline)}."
    elif overview.unlabelled:
        yield f"The {measure} on the {rows} is not known."
        yield f"{held_out}, but the labelled items may be easier or harder than the rest."
    else:
        yield "Every row is labelled."
        yield f"{held_out}."
    if overview.labels_since:
        yield f"The figures are {counted(overview.labels_since, 'label')} old."
    elif overview.retrained:
        yield "No saved round fits today's labels and classes, so the report trained its own."
    if overview.stale:
        yield f"The {measure} is stale: classes or rows have changed since it was audited."


def _parts(figure: Estimate) -> dict[str, str]:
    estimate, low, high = map(percent, figure)
    return {"figure": estimate, "interval": f"(95% interval {low} to {high})"}


def advice(findings: Findings) -> Iterator[str]:
    overview, diagnosis, latest = findings.overview, findings.diagnosis, findings.latest
    audit = command(findings, "label", "--audit 50")
    if overview.unlabelled and not overview.accuracy and diagnosis.action != "label":
        yield f"To measure the {overview.measure}, label some random items: {audit}."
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
