"""The order of a report: a comparison if there are several sessions, and then each session."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from qbc_reporting.analysis.intervals import told_apart
from qbc_reporting.content import causes, classes, errors, experiments, people, tags, voters
from qbc_reporting.content.blocks import Block, Chapter, Lines, Paragraph, Parts, Rows, Table
from qbc_reporting.content.formatting import listed, number, share_cell
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.measures import words
from qbc_reporting.content.summary import opening, unknowns
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

Section = Callable[[Findings], Iterator[Block]]

_SECTIONS: dict[str, Section] = {
    "Why isn't it better?": causes.why,
    "Bias and variance": errors.decompositions,
    "Doubtful labels": classes.doubtful,
    "What tells the {nouns} apart": classes.telling_signs,
    "How well each {noun} is found": classes.per_class,
    "Which predictions to trust": classes.confidence,
    "Voters": voters.voters,
    "Agreement": people.agreement,
    "Agreement by tag": tags.agreement,
    "Annotators": people.annotators,
    "Experiments": experiments.experiments,
    "What the report can't tell": lambda findings: map(Paragraph, unknowns(findings)),
}
_DETAILS: dict[str, Section] = {
    "Learning curve": lambda f: errors.learning_curve(f) if causes.has_picture(f) else iter(()),
    "Which class is taken for which": classes.confusion,
    "Bias and variance by tag": tags.bias_and_variance,
    "Bias and variance by round": errors.by_round,
    "What voting gains": errors.diversity,
    "Members and pruning": errors.pruning,
    "Pace and skips": people.pace,
}
_UNDER_ANY_GOAL = (
    classes.telling_signs,
    voters.voters,
    people.agreement,
    tags.agreement,
    people.annotators,
    people.pace,
    experiments.experiments,
)
_LIMITS = {
    "variance": "few labels",
    "noise": "wrong labels",
    "bias": "classes look alike",
    "little": "little error",
    None: "can't tell",
}


def chapters(sessions: Sequence[Findings]) -> list[Chapter]:
    named = dict(zip(_names(sessions), sessions, strict=True))
    each = [_session(name, found) for name, found in named.items()]
    return [_comparison(named), *each] if len(each) > 1 else each


def _session(title: str, findings: Findings) -> Chapter:
    subtitle = counted(len(findings.classes), words(findings).noun)
    if findings.overview.name != "DataFrame":
        sample = "a sample of " * findings.overview.sampled
        subtitle = f"from {sample}{findings.overview.name}, with {subtitle}"
    own = GOALS[findings.status.goal.kind].sections(findings)
    sections = {name: blocks for name, blocks in own.items() if blocks}
    sections_after = _filled(_SECTIONS, findings)
    details = _filled(_DETAILS, findings)
    return Chapter(title, subtitle, opening(findings), {**sections, **sections_after}, details)


def _filled(sections: dict[str, Section], findings: Findings) -> Parts:
    every = GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE
    return {
        title.format(**words(findings)._asdict()): blocks
        for title, make in sections.items()
        if (every or make in _UNDER_ANY_GOAL) and (blocks := [*make(findings)])
    }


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
    header = ["session", "labels", _measures(named), "main cause", "next"]
    result: list[Block] = [Paragraph(_ranking(named)), Table(header, rows, text_columns=(0, 3, 4))]
    blocks = [*_curves(named), *_terms(named)]
    note = Paragraph(
        "Estimates for each session's own unlabelled rows. A session without labels on rows drawn "
        "at random is left out. Each session's part explains bias and variance.",
        "note",
    )
    sections = {"On shared axes": [*blocks, note]} if blocks else {}
    return Chapter("Comparison", counted(len(named), "session"), {"Result": result}, sections, {})


def _measures(named: dict[str, Findings]) -> str:
    return " or ".join(dict.fromkeys(found.overview.measure for found in named.values()))


def _verdict(findings: Findings) -> list[str]:
    return [_LIMITS[findings.diagnosis.limit], findings.diagnosis.action.replace("_", " ")]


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
            "their uncertainty. More labels on random rows would narrow it."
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
    rows: Rows = []
    for name, found in latest.items():
        terms = found.decompositions.definitions["kohavi_wolpert"]
        whole = found.resampling.variance if found.resampling else None
        rows.append([name, *map(share_cell, (terms.bias, terms.variance, whole))])
    header = ["Kohavi and Wolpert", "members' bias", "members' variance", "committee's variance"]
    yield Table(header, rows)
