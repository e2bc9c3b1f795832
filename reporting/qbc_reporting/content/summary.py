"""The opening screen of a report, and the sentences on what it can't tell."""

from collections.abc import Iterable, Iterator
from itertools import chain

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.results.latest_round import FEWEST_HELD_OUT
from qbc_reporting.analysis.diagnosis import noisy_answers
from qbc_reporting.analysis.experiments import FEWEST_TO_EXPERIMENT
from qbc_reporting.content import causes, people, tags, voters
from qbc_reporting.content.blocks import Bar, Bars, Block, Cell, Paragraph, Parts
from qbc_reporting.content.checks import checks
from qbc_reporting.content.formatting import command, number, number_cell, quoted
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.measures import words
from qbc_reporting.findings import ClassFigures, Findings
from qbc_storage.phrases import counted

_COUNTS_SHOWN = 8


def opening(findings: Findings) -> Parts:
    parts: Parts = {
        "What was done": _paragraphs(_done(findings)),
        "How good it is": _paragraphs(_goal_headline(findings), voters.headline(findings)),
        "Counts": [*_counts(findings)],
        "What to check": [*map(Paragraph, checks(findings))],
        "What to do next": _paragraphs(_next(findings)),
    }
    return {title: blocks for title, blocks in parts.items() if blocks}


def summary(findings: Findings) -> list[str]:
    """The goal's figure, what limits the model, what to check and what to do."""
    cause = causes.cause(findings) if GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE else ()
    parts = _goal_headline(findings), voters.headline(findings), cause, checks(findings)
    return [paragraph.text for paragraph in _paragraphs(*parts, _next(findings))]


def _paragraphs(*parts: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(text) for part in parts if (text := " ".join(filter(None, part)))]


def _goal_headline(findings: Findings) -> Iterator[str]:
    return GOALS[findings.status.goal.kind].headline(findings)


def _done(findings: Findings) -> Iterator[str]:
    overview, rest = findings.overview, findings.overview.unlabelled
    rows = counted(overview.items, "row")
    if overview.labelled:
        have = "has" if overview.labelled == 1 else "have"
        yield f"{overview.labelled:,} of {rows} {have} a label{people.sources(findings)}."
    else:
        yield f"None of the {rows} has a label yet."
    if copies := overview.items - rest - overview.labelled:
        yield f"{copies:,} more {'is a copy of one' if copies == 1 else 'are copies'} of them."
    predicts = findings.latest or findings.status.voters
    if rest and predicts and GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE:
        model = f"Your own {overview.learner}" if overview.learner else "A model"
        yield f"{model} predicts the {words(findings).predicted} of the other {rest:,}."


def _counts(findings: Findings) -> Iterator[Block]:
    classes, noun = findings.classes, words(findings).noun
    if not any(c.labelled for c in classes):
        return
    if not (totals := [c.total for c in classes if c.total]):
        text = f"Labelled rows by {noun}. The totals for the whole file are not known yet."
    elif all(total.low == total.high for total in totals):
        text = f"Rows by {noun}."
    else:
        text = f"Estimated rows by {noun}, labelled or not, with 95% intervals."
    yield Paragraph(text)
    bars = sorted((_count(c, bool(totals)) for c in classes), key=lambda bar: -bar.figure.estimate)
    yield Bars(bars, first=_COUNTS_SHOWN)


def _count(figures: ClassFigures, among_totals: bool) -> Bar:
    if figures.total:
        return Bar(figures.name, figures.total, number_cell(figures.total))
    cell = Cell(number(figures.labelled), "or more" * among_totals)
    return Bar(figures.name, Estimate(*[figures.labelled] * 3), cell)


def _next(findings: Findings) -> Iterator[str]:
    goal = GOALS[findings.status.goal.kind]
    return chain(_first(findings), goal.advice(findings))


def _first(findings: Findings) -> Iterator[str]:
    latest, team = findings.latest, findings.team
    if findings.diagnosis.action == "fix_labels":
        shared = latest and noisy_answers(latest, team)
        if shared:
            yield f"First agree on what the {words(findings).nouns} mean."
        else:
            yield "First mend the wrong labels. The labeling screen goes through them: press “l”."
    if team and team.conflicts:
        yield f"Settle {counted(team.conflicts, 'open conflict')} between annotators."


def unknowns(findings: Findings) -> Iterator[str]:
    overview, latest = findings.overview, findings.latest
    if not GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE:
        return
    if latest is None:
        yield (
            "Where the errors come from, and which labels are doubtful: that takes at least "
            f"{FEWEST_HELD_OUT} labels, with two different answers among them."
        )
    if overview.unlabelled and not (latest and latest.measured_on == "unlabelled"):
        yield (
            f"The {overview.measure} on the unlabelled rows, and the {words(findings).noun} "
            "totals: they need labels on more rows that are drawn at random. The session has "
            f"{overview.audited or 'none'} so far."
        )
    if latest and overview.unlabelled and overview.learner:
        yield (
            "How much the predictions depend on which rows were labelled: the learner is not saved "
            "in the session. `bias_variance` can refit it for you."
        )
    yield from tags.late(findings)
    if latest and (missing := [c.name for c in findings.classes if not c.labelled]):
        yield f"How well the model finds {quoted(missing)}: there is no example yet."
    if latest and (alone := [c.name for c in findings.classes if c.labelled == 1]):
        yield f"How well the model finds {quoted(alone)}: one example is too few to test it."
    if findings.team and not (findings.team.audit or findings.team.queried):
        overlap = command(findings, "label", "--overlap 0.1")
        yield f"How well the annotators agree: no row has two answers. To get some: {overlap}."
    if any(not results for results in findings.experiments.values()):
        yield f"The experiments: they need {FEWEST_TO_EXPERIMENT} labels, in two classes or more."
