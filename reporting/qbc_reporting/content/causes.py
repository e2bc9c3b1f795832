"""The answer to "why isn't it better?": one sentence and one picture."""

from collections.abc import Iterator

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.analysis.diagnosis import lacks_random_rows, noisy_answers
from qbc_reporting.analysis.intervals import complement, negated
from qbc_reporting.content import errors
from qbc_reporting.content.blocks import Bar, Bars, Block, Cell, Paragraph
from qbc_reporting.content.formatting import change_in_error, percent, share_cell
from qbc_reporting.content.measures import words
from qbc_reporting.findings import ErrorParts, Findings, RoundFigures

_PARTS = {
    "variance": "too few labels (variance)",
    "noise": "wrong labels (noise)",
    "bias": "classes look alike (bias)",
}
_CAUSES = {
    "variance": "Most of the errors probably come from having few labels, so more should help.",
    "noise": "Wrong labels are probably the main cause of the errors.",
    "bias": "Most of the errors would probably stay with more labels: the model can't tell those "
    "rows apart from what the file holds.",
    "little": "Little error is left to remove.",
}
_ROUGH = 3  # an error that could be so many times its estimate


def why(findings: Findings) -> Iterator[Block]:
    if findings.latest is None:
        return
    yield Paragraph(" ".join(cause(findings)), "lead")
    if not has_picture(findings):
        yield from errors.learning_curve(findings)
        return
    parts = findings.diagnosis.parts
    assert parts is not None
    error = 1 - findings.latest.accuracy.estimate
    decimals = int(error < 0.05)
    named = findings.diagnosis.limit is not None
    yield Bars([_bar(_PARTS[n], p, decimals, named) for n, p in parts._asdict().items()])
    text = "A rough split of the wrong predictions, as shares of all predictions."
    if named and _overlap(parts):
        text += " The ranges overlap, so the cause is the likeliest one, and not proved."
    if gain := findings.latest.last_doubling:
        change = change_in_error(negated(gain))
        text += f" Going from half of these labels to all gives {change}."
    yield Paragraph(text, "note")


def _overlap(parts: ErrorParts) -> bool:
    *others, largest = sorted(parts)
    return any(other.high > largest.low for other in others)


def _bar(name: str, part: Estimate, decimals: int, named: bool) -> Bar:
    """Where no cause is named, a single figure would name one after all."""
    if named:
        return Bar(name, part, share_cell(part, decimals))
    ends = Cell(f"{percent(part.low)} to {percent(part.high)}")
    return Bar(name, part._replace(estimate=part.low), ends)


def has_picture(findings: Findings) -> bool:
    """Whether the error's parts are shown. Where they say little, the learning curve stands in."""
    diagnosis = findings.diagnosis
    if not diagnosis.parts or diagnosis.like_guessing or diagnosis.limit == "little":
        return False
    return diagnosis.limit is not None or len(findings.learning_curve) < 2


def cause(findings: Findings) -> Iterator[str]:
    latest, diagnosis, team = findings.latest, findings.diagnosis, findings.team
    if latest is None:
        return
    if diagnosis.limit == "noise" and team and (shared := noisy_answers(latest, team)):
        yield (
            "Annotators disagree, and that is a large part of the errors: even a perfect model "
            f"would miss {percent(shared.noise.estimate)} of their answers on the shared items."
        )
        if shared is team.queried:
            yield "Those were asked for being hard, so the rest of the file may fare better."
    else:
        yield _CAUSES[diagnosis.limit] if diagnosis.limit else _no_cause(findings, latest)


def _no_cause(findings: Findings, latest: RoundFigures) -> str:
    if findings.diagnosis.like_guessing:
        return (
            "The model is not clearly better than guessing. The report can't tell whether the file "
            "says too little about the classes, or the labels follow no rule."
        )
    if reason := words(findings).no_cause:
        return reason
    if lacks_random_rows(findings.overview, latest):
        return "The report can't tell until more rows drawn at random have a label."
    more = " More labels should still remove some." * bool(findings.diagnosis.more_labels_help)
    if (error := complement(latest.accuracy)).high > _ROUGH * error.estimate:
        return (
            "The errors seem few, but the report can't tell their cause, or rule out that up to "
            f"{percent(error.high)} of the predictions are wrong.{more}"
        )
    return f"The report can't tell which is the main cause of the errors.{more}"
