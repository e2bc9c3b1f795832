"""The sections on pace and on a team's agreement."""

from collections.abc import Iterator

from qbc_reporting.content.blocks import Block, Cell, Paragraph, Rows, Table
from qbc_reporting.content.formatting import (
    UNKNOWN,
    listed,
    number,
    number_cell,
    percent,
    share_cell,
)
from qbc_reporting.findings import Agreement, AnswerCounts, Findings
from qbc_storage.phrases import counted

_FASTEST_PERSON = 0.1  # seconds for an answer
_WORK = ["labels", "skips", "median seconds"]


def sources(findings: Findings) -> str:
    """Who gave the labels, as the end of a sentence. Empty where there is nothing to say."""
    found, labelled = findings.pace, findings.overview.labelled
    if found.imported == labelled:
        return ", all imported"
    who = f" by {len(findings.team.annotators)} people" if findings.team else ""
    time = f" in {counted(max(round(found.minutes), 1), 'minute')}" if _timed(found.all) else ""
    if found.imported:
        return f": {found.imported:,} imported, and {labelled - found.imported:,} given{who}{time}"
    return f", given{who}{time}" if who or time else ""


def pace(findings: Findings) -> Iterator[Block]:
    found = findings.pace
    work = found.all
    if not (work.labels or work.skips):
        return
    skips = counted(work.skips, "skip") if work.skips else "no skips"
    counts = [counted(work.labels, "answer"), skips]
    text = listed(counts + [f"{found.undone:,} undone"] * bool(found.undone))
    if timed := _timed(work):
        minutes = counted(max(round(found.minutes), 1), "minute")
        text += f" in {minutes}: {number(work.labels / found.minutes, 1)} labels a minute."
    else:
        text += ". They came from a program, so there is no pace to give." if work.labels else "."
    if found.imported:
        text += f" Imported labels: {found.imported:,}."
    yield Paragraph(text)
    columns = 3 if timed else 2
    rows: Rows = [
        [why.replace("_", " "), *_work(w)[:columns]] for why, w in found.by_reason.items()
    ]
    yield Table(["why asked", *_WORK[:columns]], rows)


def agreement(findings: Findings) -> Iterator[Block]:
    if (team := findings.team) is None:
        return
    groups = {"random items": team.audit, "chosen items": team.queried}
    columns = {name: _agreement(found) for name, found in groups.items() if found}
    if not columns:
        return
    rows: Rows = [
        [what, *(c[what] for c in columns.values())] for what in next(iter(columns.values()))
    ]
    yield Paragraph(
        "These are the items that several people answered. Those drawn at random stand for the "
        "file, and the chosen ones are harder. Krippendorff's alpha is 1 for full agreement and 0 "
        "for chance. Noise is the share of answers that differ from their item's commonest."
    )
    yield Table(["", *columns], rows)


def annotators(findings: Findings) -> Iterator[Block]:
    if (team := findings.team) is None:
        return
    yield Table(["annotator", *_WORK], [[p.name, *_work(p.work)] for p in team.annotators])
    rows: Rows = [
        [
            person.name,
            kind,
            number(group.labels),
            number(group.shared),
            percent(group.agrees_with_others),
            percent(group.agrees_with_committee),
        ]
        for person in team.annotators
        for kind, group in (("random", person.audit), ("chosen", person.queried))
        if group.labels
    ]
    header = ["annotator", "items", "labels", "shared", "with others", "with model"]
    yield Table(header, rows, text_columns=(0, 1))
    yield Paragraph(
        "The last two columns say how often a person agrees with the others who answered a "
        "shared item, and with the model when that label is hidden from it.",
        "note",
    )


def _timed(work: AnswerCounts) -> bool:
    return (work.median_seconds or 0) >= _FASTEST_PERSON


def _work(work: AnswerCounts) -> list[str]:
    seconds = number(work.median_seconds or 0, 1) if _timed(work) else UNKNOWN
    return [number(work.labels), number(work.skips), seconds]


def _agreement(found: Agreement) -> dict[str, Cell]:
    terms = found.definitions["tibshirani"] if found.definitions else None
    return {
        "items": Cell(number(found.items)),
        "pairs of answers that agree": share_cell(found.agreement, 0),
        "Krippendorff's alpha": number_cell(found.alpha, 2),
        "noise": share_cell(found.noise),
        "members' bias (Tibshirani)": share_cell(terms.bias if terms else None),
        "members' variance (Tibshirani)": share_cell(terms.variance if terms else None),
    }
