"""The sections on bias and variance, and on the members that vote."""

import math
from collections.abc import Iterator, Sequence

from qbc_reporting.analysis.intervals import negated
from qbc_reporting.content.blocks import Block, Folded, Lines, Paragraph, Rows, Table
from qbc_reporting.content.formatting import (
    DISTINCT,
    SAME_TERMS,
    change_in_error,
    line,
    measured_on,
    number,
    percent,
    share_cell,
)
from qbc_reporting.content.measures import words
from qbc_reporting.findings import CurvePoint, Decompositions, Findings, RoundFigures
from qbc_reporting.terms import DEFINITION_NAMES
from qbc_reporting.text_chart import Series
from qbc_storage.phrases import counted

_MEMBERS_LISTED = 10
_ROUNDS_LISTED = 6


def learning_curve(findings: Findings) -> Iterator[Block]:
    if len(points := findings.learning_curve) > 1:
        series = accuracy_line(measure := findings.overview.measure, points)
        title = f"Estimated {measure} as the labels grew, with its 95% interval"
        yield Lines(title, "labels", [series])
        yield from _regrouping(findings, points)


def accuracy_line(name: str, points: Sequence[CurvePoint]) -> Series:
    return line(name, *zip(*points, strict=True))


def term_line(name: str, rounds: Sequence[Decompositions], term: str) -> Series:
    figures = [getattr(found.definitions["general"], term) for found in rounds]
    return line(name, [found.labels for found in rounds], figures)


def regrouped(findings: Findings, curve: Sequence[CurvePoint | Decompositions]) -> int | None:
    """The labels at which the classes last changed, if that was along the curve."""
    labels = findings.overview.regrouped_at
    return labels if labels and len(curve) > 1 and labels >= curve[0].labels else None


def _regrouping(
    findings: Findings, curve: Sequence[CurvePoint | Decompositions]
) -> Iterator[Block]:
    if labels := regrouped(findings, curve):
        yield Paragraph(
            f"Classes were added, merged or removed at about {counted(labels, 'label')}. Earlier "
            "figures rest on the classes as they were, so a step there is not the labels' doing."
        )


def decompositions(findings: Findings) -> Iterator[Block]:
    if (latest := findings.latest) is None:
        return
    yield Paragraph(" ".join(_committee(findings, latest)))
    terms = latest.decompositions.definitions
    rows: Rows = [
        [DEFINITION_NAMES[name], share_cell(each.bias), share_cell(each.variance)]
        for name, each in terms.items()
    ]
    meaning = Paragraph(
        "These figures describe the members, and call for no action. Their bias is the error that "
        "they share, wrong labels included. Their variance is the error that comes from their "
        "differing. In all definitions but the first, the two add up to the error of an average "
        f"member. All are shares of the {words(findings).decisions}."
    )
    table = Table(["definition", "members' bias", "members' variance"], rows)
    note = measured_on(findings, more=" ".join(_reading_the_terms(findings, latest)))
    yield Folded("Show the seven definitions", [meaning, table, note])


def _committee(findings: Findings, latest: RoundFigures) -> Iterator[str]:
    pruned, gain = latest.pruning, latest.ambiguity.ambiguity
    yield "The model is a committee of smaller models, its members."
    if pruned.kept == 1:
        yield "Here one member decides alone, so the members' variance is 0."
    elif pruned.cost:
        members = f"{pruned.kept} of {len(pruned.members)} members"
        yield f"Pruning, which drops those that add little, kept {members}."
    if pruned.kept > 1 and gain.low <= 0 <= gain.high:
        yield "The labels don't show whether their vote beats an average member."
    elif pruned.kept > 1:
        change = change_in_error(negated(gain))
        yield f"Beside an average member, their vote has {change}."
    # Refits share their voters, so they would agree however few the labels are.
    if latest.resampling and not findings.status.voters:
        changed = percent(max(2 * latest.resampling.variance.high, 0.01))
        yield (
            "The whole committee has a variance too, which only more labels lower: with another "
            f"set of labels, up to about {changed} of its predictions could change."
        )


def _reading_the_terms(findings: Findings, latest: RoundFigures) -> Iterator[str]:
    yield _about_the_vote(findings, latest, "The general bias")
    if latest.pruning.kept > 1 and latest.ambiguity.ambiguity.low < 0:
        yield (
            "Three of the variances can fall below 0, because they subtract the rows on which an "
            "outvoted member is right."
        )


def _about_the_vote(findings: Findings, latest: RoundFigures, name: str) -> str:
    """How the error of the members' vote, called ``name``, stands to the report's own figure."""
    if reason := words(findings).other_error:
        return f"{name} {reason}"
    if math.isclose(latest.ambiguity.error.estimate + latest.accuracy.estimate, 1):
        return f"{name} is the model's own error."
    return (
        f"{name} counts only each member's first choice. The model also weighs how sure each is, "
        "so its own error differs."
    )


def by_round(findings: Findings) -> Iterator[Block]:
    if len(rounds := findings.by_round) > 1:
        series = [term_line(term, rounds, term) for term in ("bias", "variance")]
        yield Lines("The members' bias and variance, by the general definition", "labels", series)
        yield _round_table(rounds)
        corrected = rounds[0].measured_on == "unlabelled"
        more = f"The table gives bias and variance in percent, with a slash between. {SAME_TERMS}"
        text = f"Estimates for the rows that were unlabelled at the time. {more}"
        yield Paragraph(text, "note") if corrected else measured_on(findings, "labelled", more)
        yield from _regrouping(findings, rounds)


def _round_table(rounds: Sequence[Decompositions]) -> Table:
    """Every definition, in a few rounds that end with the latest."""
    step = math.ceil(len(rounds) / _ROUNDS_LISTED)
    rows: Rows = []
    for found in rounds[(len(rounds) - 1) % step :: step]:
        pairs = ((found.definitions[n].bias, found.definitions[n].variance) for n in DISTINCT)
        cells = (f"{number(100 * b.estimate, 1)} / {number(100 * v.estimate, 1)}" for b, v in pairs)
        rows.append([number(found.labels), *cells])
    return Table(["labels", *(DEFINITION_NAMES[name] for name in DISTINCT)], rows, ())


def diversity(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or findings.latest.pruning.kept < 2:
        return
    parts = findings.latest.ambiguity
    rows = [
        ("a member's error, on average", parts.mean_error),
        ("less wrong votes that are outvoted (good diversity)", parts.good_diversity),
        ("plus right votes that are outvoted (bad diversity)", parts.bad_diversity),
        ("the error of their vote", parts.error),
    ]
    yield Table(["", "share"], [[name, share_cell(figure)] for name, figure in rows])
    more = (
        f"Good less bad diversity is the ambiguity, {percent(parts.ambiguity.estimate, 1)}. "
        + "Its interval spans 0, so it may be chance. "
        * (parts.ambiguity.low < 0 < parts.ambiguity.high)
        + _about_the_vote(findings, findings.latest, "The error of their vote")
    )
    yield measured_on(findings, more=more)


def pruning(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or len(members := findings.latest.pruning.members) < 2:
        return
    found = findings.latest.pruning
    if found.cost is None:
        text = f"All {len(members)} members vote."
    else:
        text = (
            f"Pruning drops the members that add little. It kept {found.kept}, and beside an equal "
            f"vote of all {len(members)}, their vote has {change_in_error(found.cost)}"
        )
        text += ", so neither is clearly better." if found.cost.low <= 0 <= found.cost.high else "."
        if found.changed:
            text += (
                f" The two differ on {percent(found.changed.estimate, 1)} of the unlabelled rows."
            )
    yield Paragraph(text)
    rows: Rows = [
        [m.name, percent(m.weight) if m.weight else "pruned", share_cell(m.error)] for m in members
    ]
    yield Table(["member", "weight", "error"], rows, first=_MEMBERS_LISTED)
    more = "The same labels chose the members, which flatters those kept." * bool(found.cost)
    yield measured_on(findings, more=more)
