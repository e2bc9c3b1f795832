"""The sections on classes, confidence and doubtful labels."""

from collections.abc import Iterator

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.content.blocks import Block, Cell, Matrix, Paragraph, Rows, Table, rows_shown
from qbc_reporting.content.formatting import (
    answer_text,
    change_text,
    measured_on,
    number,
    number_cell,
    percent,
    quoted,
    share_cell,
)
from qbc_reporting.content.images import doubtful_images
from qbc_reporting.content.measures import words
from qbc_reporting.findings import Confusion, DoubtfulLabel, Findings, Signs
from qbc_storage.phrases import counted
from qbc_storage.phrases import percent as estimated_percent

_LARGEST_MATRIX = 15
_CLASSES_SHOWN = 8
_DOUBTS_SHOWN = 5
_WORST_CONFUSIONS = 12
_COLUMNS_SHOWN, _WORDS_SHOWN = 2, 4
_LEAST_STEP = 0.2  # in the share of rows kept, between the levels of confidence shown


def per_class(findings: Findings) -> Iterator[Block]:
    if findings.latest is None:
        return
    noun = words(findings).noun
    classes = sorted(findings.classes, key=lambda c: (c.recall or (0,), c.labelled))
    # The opening has room for a few totals only, and a print can't unfold the others there.
    many = len(classes) > rows_shown(_CLASSES_SHOWN, len(classes))
    totals = many and any(c.total for c in classes)
    header = [noun, "in the file" if totals else "labels", "precision", "recall"]
    rows: Rows = [
        [
            c.name,
            number_cell(c.total) if totals else number(c.labelled),
            share_cell(c.precision, 0),
            share_cell(c.recall, 0),
        ]
        for c in classes
    ]
    yield Paragraph(
        f"Precision is the share of the rows predicted as a {noun} that truly have it. Recall is "
        "the share of its rows that the model finds. The lowest recall comes first."
    )
    yield Table(header, rows, first=_CLASSES_SHOWN)
    pair = findings.latest.most_confused if len(rows) > 2 else None
    more = f"The model probably confuses {quoted(pair)} most often." if pair else ""
    yield measured_on(findings, more=more)


def telling_signs(findings: Findings) -> Iterator[Block]:
    if not (known := [signs for signs in findings.signs if signs.words or signs.columns]):
        return
    labelled = {c.name: c.labelled for c in findings.classes}
    leaking = {name for leak in findings.leaks for name in leak.classes}
    known.sort(key=lambda signs: (signs.name not in leaking, -labelled[signs.name]))
    rows = [[signs.name, _signs_text(findings, signs)] for signs in known]
    header = [words(findings).noun, "what marks its labelled rows"]
    yield Table(header, rows, text_columns=(0, 1), first=_CLASSES_SHOWN)
    notes = []
    if any(how.endswith(")") for signs in known for how in signs.columns.values()):
        notes.append("A typical value is in brackets.")
    if rest := [signs.name for signs in findings.signs if signs not in known]:
        notes.append(f"No word or column clearly marks {quoted(rest)}.")
    if notes:
        yield Paragraph(" ".join(notes), "note")


def _signs_text(findings: Findings, signs: Signs) -> str:
    leaks = {(leak.kind, leak.name) for leak in findings.leaks if signs.name in leak.classes}
    columns = {name: "" for kind, name in sorted(leaks) if kind == "column"}
    columns |= [*signs.columns.items()][:_COLUMNS_SHOWN]
    parts = [(f"{name} {how}".strip(), ("column", name)) for name, how in columns.items()]
    parts += [(f"“{word}”", ("word", word)) for word in signs.words[:_WORDS_SHOWN]]
    return ", ".join(text + " [leak?]" * (key in leaks) for text, key in parts)


def confusion(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or not (cells := findings.latest.confusion):
        return
    if len(names := [c.name for c in findings.classes]) <= _LARGEST_MATRIX:
        counts = {(c.label, c.predicted): round(c.rows) for c in cells}
        yield Matrix(names, [[counts.get((a, b), 0) for b in names] for a in names])
    else:
        yield Paragraph(
            f"Errors that the labels show among {len(names)} classes; the JSON has them all."
        )
        rows = [[c.label, c.predicted, number(c.rows)] for c in _errors_seen(cells)]
        yield Table(["label", "taken for", "rows"], rows[:_WORST_CONFUSIONS], text_columns=(0, 1))
    rough = (
        "The errors are shared out partly by the model's own doubts, so each number is rough, and "
        "two classes may be confused the other way round."
    )
    yield measured_on(findings, more=rough * (findings.latest.measured_on == "unlabelled"))


def _errors_seen(cells: list[Confusion]) -> list[Confusion]:
    errors = [c for c in cells if c.label != c.predicted and c.labelled and round(c.rows)]
    return sorted(errors, key=lambda cell: -cell.rows)


def confidence(findings: Findings) -> Iterator[Block]:
    if findings.latest is None:
        return
    first, *higher = findings.latest.thresholds
    if not higher:
        yield Paragraph("The report can't tell whether the surer predictions are more often right.")
        return
    levels = [first]
    for level in higher:
        if level.accuracy and level.coverage <= levels[-1].coverage - _LEAST_STEP:
            levels.append(level)
    yield Paragraph(
        "Each prediction has a confidence: the model's own chance that it is right. You can keep "
        "the surer ones, and check the rest by hand."
    )
    rows: Rows = [
        [
            percent(t.confidence) if t.confidence else "any",
            percent(t.coverage),
            _never_certain(t.accuracy),
        ]
        for t in (levels if levels[1:] else [first, higher[-1]])
    ]
    yield Table(["confidence at least", "rows kept", "of them right"], rows)
    leans = findings.latest.measured_on == "unlabelled"
    more = "How much better the surer rows do is taken from the model's own confidence. "
    yield measured_on(findings, more=more * leans + words(findings).right)


def _never_certain(figure: Estimate | None) -> Cell:
    cell = share_cell(figure, 0)
    return cell._replace(text=estimated_percent(figure.estimate)) if figure else cell


def shown_doubts(findings: Findings) -> list[DoubtfulLabel]:
    """The doubts of a model that guesses say nothing of the labels."""
    if findings.latest is None or findings.diagnosis.like_guessing:
        return []
    return findings.latest.doubts.worst


def doubtful(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or not (worst := shown_doubts(findings)):
        return
    yield Paragraph(
        "With each label hidden from it in turn, the model disagrees with "
        f"{counted(findings.latest.doubts.disputed, 'label')}. Many such rows are only hard. It is "
        "surest of these:"
    )
    yield from doubtful_images(worst)
    rows: Rows = [
        [number(d.row + 1), answer_text(d.label), change_text(d.label, d.predicted), d.text]
        for d in worst
    ]
    header = ["row", "label", "model says", "item"]
    yield Table(header, rows, text_columns=(1, 2, 3), first=_DOUBTS_SHOWN)
    note = "Rows count from 1 in the file, after its header."
    if findings.status.voters:
        note += " The model reads the votes, so it may repeat a wrong one that you have mended."
    yield Paragraph(note, "note")
