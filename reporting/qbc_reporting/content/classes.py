"""The sections on classes, confidence and doubtful labels."""

from collections.abc import Iterator
from itertools import pairwise

from qbc_reporting.content.blocks import Block, Lines, Matrix, Paragraph, Rows, Table
from qbc_reporting.content.formatting import (
    line,
    measured_on,
    number,
    number_cell,
    percent,
    share_cell,
)
from qbc_reporting.content.images import doubtful_images
from qbc_reporting.content.measures import words
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

_LARGEST_MATRIX = 15
_WORST_CONFUSIONS = 12


def per_class(findings: Findings) -> Iterator[Block]:
    classes, latest = findings.classes, findings.latest
    if not classes:
        return
    if many := len(classes) > _LARGEST_MATRIX:
        classes = sorted(classes, key=lambda c: (c.recall or (0,), c.labelled))
    totals = any(c.total for c in classes)
    header = [
        words(findings).noun,
        "labels",
        *["precision", "recall"] * bool(latest),
        *["in the file"] * totals,
    ]
    rows: Rows = [
        [
            c.name,
            number(c.labelled),
            *[share_cell(c.precision, 0), share_cell(c.recall, 0)] * bool(latest),
            *[number_cell(c.total)] * totals,
        ]
        for c in classes
    ]
    yield Table(header, rows, short=many)
    if latest:
        more = (
            "The last column is the labelled rows plus the predicted ones, corrected for the "
            f"committee's errors. {words(findings).caveat}"
        ) * bool(totals and findings.overview.unlabelled)
        yield measured_on(findings, more=more + "Lowest recall first." * many)


def confusion(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or not (cells := findings.latest.confusion):
        return
    names = [c.name for c in findings.classes]
    errors = [c for c in cells if c.label != c.predicted and round(c.rows)]
    worst = sorted(errors, key=lambda c: -c.rows)[:_WORST_CONFUSIONS]
    if len(names) <= _LARGEST_MATRIX:
        counts = {(c.label, c.predicted): round(c.rows) for c in cells}
        if worst and len(names) > 2:
            yield Paragraph(f"Most often, {worst[0].label} is taken for {worst[0].predicted}.")
        yield Matrix(names, [[counts.get((a, b), 0) for b in names] for a in names])
    else:
        yield Paragraph(f"The commonest errors among {len(names)} classes; the JSON has them all.")
        rows = [[c.label, c.predicted, number(c.rows)] for c in worst]
        yield Table(["label", "taken for", "rows"], rows, text_columns=(0, 1))
    estimated = findings.latest.measured_on == "unlabelled"
    yield measured_on(findings, more="Expected numbers of rows; small ones are rough." * estimated)


def confidence(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or len(levels := findings.latest.thresholds) < 2:
        return
    yield Paragraph(
        "Accept only the predictions above some confidence, and check the rest by hand."
    )
    cells = [share_cell(t.accuracy) for t in levels]
    # A level of which the audit says nothing more has the interval of the one before.
    repeated = [False, *(a.interval == b.interval for a, b in pairwise(cells))]
    rows: Rows = [
        [
            percent(t.confidence) if t.confidence else "any",
            percent(t.coverage),
            cell.text,
            "" if again else cell.interval.strip("()"),
        ]
        for t, cell, again in zip(levels, cells, repeated, strict=True)
    ]
    if len(known := [(t.coverage, t.accuracy) for t in reversed(levels) if t.accuracy]) > 3:
        series = line("accuracy", [100 * share for share, _ in known], [a for _, a in known])
        yield Lines("Accuracy of the accepted predictions", "coverage (%)", [series])
    yield Table(["confidence at least", "coverage", "accuracy", "95% interval"], rows)
    more = "The rise follows the committee's own confidence. " * (
        findings.latest.measured_on == "unlabelled"
    )
    more += "Where no interval is given, it is no narrower than the one above." * any(repeated)
    yield measured_on(findings, more=words(findings).right + more)


def doubtful(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or not (worst := findings.latest.doubts.worst):
        return
    yield Paragraph(
        f"The held-out vote goes against {counted(findings.latest.doubts.disputed, 'label')}. "
        "Many such items are only hard, or lie where classes overlap. The surest votes come first:"
    )
    yield from doubtful_images(worst)
    rows: Rows = [
        [number(d.row + 1), str(d.label), str(d.predicted), percent(d.confidence), d.text]
        for d in worst
    ]
    yield Table(["row", "label", "vote", "sure", "item"], rows, text_columns=(1, 2, 4), short=True)
