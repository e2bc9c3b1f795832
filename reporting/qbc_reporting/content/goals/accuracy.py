"""The report's part for the goal "accuracy": the best model for few labels."""

from collections.abc import Iterator
from typing import Any

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.goals.accuracy import GUESSES
from qbc_reporting.content.blocks import Block
from qbc_reporting.content.formatting import command, export_command
from qbc_reporting.content.measures import words
from qbc_reporting.findings import Findings, Overview
from qbc_storage.phrases import counted, percent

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
    said, measure = words(findings), overview.measure
    if latest is None:
        alike = ", all of one class" * (sum(c.labelled > 0 for c in findings.classes) == 1)
        labels = counted(overview.labelled, "label") + alike * (overview.labelled > 1)
        yield f"With {labels}, it is too early to tell the {measure}."
        return
    if overview.accuracy and overview.unlabelled:
        yield said.on_the_rest.format(figure=_about(overview.accuracy))
        yield said.meaning
        yield f"That is an estimate, checked on {counted(overview.audited, 'random row')}."
        yield _interval(overview.accuracy)
        if overview.baseline is not None:
            yield f"Guessing {GUESSES[measure]} would score {overview.baseline:.0%}."
    else:
        unknown = f"The {measure} of the predictions is not known."
        yield unknown if overview.unlabelled else "Every row is labelled."
        yield said.on_the_labels.format(figure=_about(latest.accuracy))
        yield said.meaning
        yield (
            "The other rows may be easier or harder."
            if overview.unlabelled
            else _interval(latest.accuracy)
        )
    if since := overview.labels_since:
        last = counted(since, "label") if since > 1 else "label"
        yield f"These figures leave out the last {last}, so newer ones may differ a little."
    elif overview.retrained and overview.accuracy:
        yield "The saved figures were out of date, so the report worked out new ones."
    if overview.stale:
        yield "Classes or rows have changed since the random rows were checked, so it may be off."


def _about(figure: Estimate) -> str:
    return f"about {percent(figure.estimate)}".replace("about >", "over ")


def _interval(figure: Estimate) -> str:
    low, high = min(figure.low, 0.99), figure.high
    return f"The true figure is probably between {low:.0%} and {high:.0%} (its 95% interval)."


def advice(findings: Findings) -> Iterator[str]:
    overview, diagnosis = findings.overview, findings.diagnosis
    audit = command(findings, "label", "--audit 50")
    if not overview.labelled:
        yield f"Start labeling: {command(findings, 'label')}."
        return
    if diagnosis.like_guessing and diagnosis.action == "better_features":
        yield "Before labeling more, check that the classes are well defined, and that the file"
        yield "holds what it takes to tell them apart."
        return
    if overview.unlabelled and not overview.accuracy and diagnosis.action != "label":
        yield f"To measure the {overview.measure}, label some random rows: {audit}."
        return
    if overview.unlabelled and (diagnosis.action != "fix_labels" or diagnosis.more_labels_help):
        yield overview.advice.text
    if diagnosis.limit == "bias":
        yield "More for the model to read, such as further columns, may gain the most."
    if diagnosis.action == "fix_labels":
        return
    if not overview.unlabelled:
        yield "For a better model, add rows and label them." * (diagnosis.action == "label")
        yield f"Export the result: {export_command(findings)}."
    elif diagnosis.action != "label":
        yield f"Export the result: {export_command(findings, '--predictions')}."
    accuracy = overview.accuracy if findings.latest and overview.unlabelled else None
    if accuracy and accuracy.high - accuracy.low > _WIDE_INTERVAL:
        yield f"To narrow the interval, label more random rows: {audit}."
