"""The sections on bias and variance, and on the members that vote."""

import math
from collections.abc import Iterator, Sequence

from qbc_reporting.content.blocks import Block, Lines, Paragraph, Rows, Table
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
    terms = latest.decompositions.definitions
    yield Paragraph(
        "The model is a committee: smaller models, its members, that vote. A member alone is wrong "
        f"on {percent(terms['general'].error.estimate, 1)} of the {words(findings).decisions}. "
        "The members' bias is the part of that which they share, wrong labels included. Their "
        "variance is the part that comes from their differing. There are seven definitions. In all "
        "but the first, the two add up to a member's error."
    )
    rows: Rows = [
        [DEFINITION_NAMES[name], share_cell(each.bias), share_cell(each.variance)]
        for name, each in terms.items()
    ]
    yield Table(["definition", "members' bias", "members' variance"], rows)
    yield measured_on(findings)
    if text := " ".join(_voting(latest)):
        yield Paragraph(text)


def _voting(latest: RoundFigures) -> Iterator[str]:
    pruned, parts = latest.pruning, latest.ambiguity
    if pruned.kept > 1:
        yield f"Voting together, the members are wrong on {percent(parts.error.estimate, 1)}."
    if pruned.cost:
        members = f"{pruned.kept} of {len(pruned.members)} members"
        yield f"Pruning, which drops those that add little, kept {members}."
    if latest.resampling:
        changed = percent(2 * latest.resampling.variance.estimate)
        yield (
            "The whole committee has a variance too, which only more labels lower: with another "
            f"set of labels, up to about {changed} of its predictions would change."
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
        f"Good less bad diversity is the ambiguity, {percent(parts.ambiguity.estimate, 1)}. The "
        "committee may average probabilities instead of votes, so its own error can differ."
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
