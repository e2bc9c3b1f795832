"""The order of a report: a comparison if there are several sessions, and then each session."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.analysis.intervals import told_apart
from qbc_reporting.content import classes, errors, experiments, people, tags, voters
from qbc_reporting.content.blocks import Block, Chapter, Dots, Lines, Paragraph, Rows, Table
from qbc_reporting.content.formatting import listed, number, share_cell
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.measures import words
from qbc_reporting.content.summary import summary, unknowns
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

_SECTIONS: dict[str, Callable[[Findings], Iterator[Block]]] = {
    "What it can't tell": lambda findings: map(Paragraph, unknowns(findings)),
    "Voters": voters.voters,
    "Learning curve": errors.learning_curve,
    "Bias and variance": errors.decompositions,
    "Bias and variance by tag": tags.bias_and_variance,
    "Two kinds of variance": errors.two_variances,
    "By round": errors.by_round,
    "What voting gains": errors.diversity,
    "Members and pruning": errors.pruning,
    "Classes": classes.per_class,
    "Confusion": classes.confusion,
    "Confidence": classes.confidence,
    "Doubtful labels": classes.doubtful,
    "Agreement": people.agreement,
    "Agreement by tag": tags.agreement,
    "Annotators": people.annotators,
    "Pace and skips": people.pace,
    "Experiments": experiments.experiments,
}
_UNDER_ANY_GOAL = (
    "Voters",
    "Agreement",
    "Agreement by tag",
    "Annotators",
    "Pace and skips",
    "Experiments",
)


def chapters(sessions: Sequence[Findings]) -> list[Chapter]:
    named = dict(zip(_names(sessions), sessions, strict=True))
    each = [_session(name, found) for name, found in named.items()]
    return [_comparison(named), *each] if len(each) > 1 else each


def _session(title: str, findings: Findings) -> Chapter:
    overview = findings.overview
    subtitle = [
        f"from {overview.name}",
        f"{overview.labelled:,} of {counted(overview.items, 'row')} labelled",
        counted(len(findings.classes), words(findings).noun),
        *([f"the user's own {overview.learner}"] if overview.learner else []),
    ]
    goal = GOALS[findings.status.goal.kind]
    names = _SECTIONS if goal.ABOUT_THE_COMMITTEE else _UNDER_ANY_GOAL
    made = goal.sections(findings) | {name: [*_SECTIONS[name](findings)] for name in names}
    titles = {"Classes": words(findings).title}
    sections = {titles.get(name, name): blocks for name, blocks in made.items() if blocks}
    opening = [Paragraph(sentence, "lead") for sentence in summary(findings)]
    return Chapter(title, " · ".join(subtitle), opening, sections)


def _names(sessions: Sequence[Findings]) -> list[str]:
    """The shortest names that tell the sessions apart."""
    places = [found.overview.location for found in sessions]
    for names in ([PurePath(place).name for place in places], places):
        if len(set(names)) == len(names):
            return names
    return [f"{place} ({count})" for count, place in enumerate(places, 1)]


def _comparison(named: dict[str, Findings]) -> Chapter:
    rows: Rows = [
        [name, number(f.overview.labelled), share_cell(f.overview.accuracy), *_verdict(f)]
        for name, f in named.items()
    ]
    opening: list[Block] = [
        Paragraph(_ranking(named), "lead"),
        Table(
            ["session", "labels", _measures(named), "limit", "next"], rows, text_columns=(0, 3, 4)
        ),
    ]
    blocks = [*_curves(named), *_terms(named)]
    note = Paragraph(
        "For each session's own unlabelled rows, through its audit items. A session without "
        "them is left out.",
        "note",
    )
    sections = {"On shared axes": [*blocks, note]} if blocks else {}
    return Chapter("Comparison", counted(len(named), "session"), opening, sections)


def _measures(named: dict[str, Findings]) -> str:
    return " or ".join(dict.fromkeys(found.overview.measure for found in named.values()))


def _verdict(findings: Findings) -> list[str]:
    return [findings.diagnosis.limit or "unknown", findings.diagnosis.action.replace("_", " ")]


def _ranking(named: dict[str, Findings]) -> str:
    known = [(found, name) for name, f in named.items() if (found := f.overview.accuracy)]
    if len(known) < 2:
        return "Fewer than two of the sessions know their accuracy, so they can't be ranked yet."
    if len({named[name].overview.name for _, name in known}) > 1:
        return "The sessions are of different files, so their accuracies are not ranked."
    if len({named[name].overview.measure for _, name in known}) > 1:
        return "Some of the sessions have tags and others classes, so they are not ranked."
    (best, name), *others = sorted(known, key=lambda pair: -pair[0].estimate)
    if close := [other for found, other in others if not told_apart(best, found)]:
        return (
            f"{listed([name, *close])} can't be told apart: their accuracies differ by less than "
            "their uncertainty. More audit items would narrow it."
        )
    second, other = others[0]
    gap = number(100 * (best.estimate - second.estimate), 1)
    return f"{name} is the most accurate: {gap} points above {other}, more than chance explains."


def _curves(named: dict[str, Findings]) -> Iterator[Block]:
    curves = {name: f.learning_curve for name, f in named.items() if f.learning_curve}
    if curves:
        title = _measures(named)
        series = [errors.accuracy_line(*pair) for pair in curves.items()]
        yield Lines(title[0].upper() + title[1:], "labels", series)
    if changed := [name for name, f in named.items() if errors.regrouped(f, f.learning_curve)]:
        yield Paragraph(f"The classes of {listed(changed)} changed along the curve.")
    audited = {
        name: f.by_round
        for name, f in named.items()
        if f.by_round and f.by_round[0].measured_on == "unlabelled"
    }
    for term in ("bias", "variance") if audited else ():
        series = [errors.term_line(name, rounds, term) for name, rounds in audited.items()]
        yield Lines(f"The members' {term}, by the general definition", "labels", series)


def _terms(named: dict[str, Findings]) -> Iterator[Block]:
    latest = {n: f.latest for n, f in named.items() if f.latest and f.overview.accuracy}
    if not latest:
        return
    members = [found.decompositions.definitions["kohavi_wolpert"] for found in latest.values()]
    groups: dict[str, list[Estimate | None]] = {
        "members' bias": [terms.bias for terms in members],
        "members' variance": [terms.variance for terms in members],
        "committee's variance": [
            f.resampling.variance if f.resampling else None for f in latest.values()
        ],
    }
    yield Dots("The latest round by Kohavi and Wolpert, with 95% intervals", [*latest], groups)
    rows: Rows = [
        [name, *(share_cell(column[place]) for column in groups.values())]
        for place, name in enumerate(latest)
    ]
    yield Table(["Kohavi and Wolpert", *groups], rows)
