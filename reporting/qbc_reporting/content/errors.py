"""The sections on where the error comes from."""

import math
from collections.abc import Iterator, Sequence

from qbc_reporting.analysis.intervals import complement
from qbc_reporting.content.blocks import Block, Dots, Lines, Paragraph, Rows, Table
from qbc_reporting.content.formatting import (
    DISTINCT,
    SAME_TERMS,
    change_in_error,
    line,
    measured_on,
    number,
    percent,
    share_cell,
    with_interval,
)
from qbc_reporting.content.measures import words
from qbc_reporting.findings import CurvePoint, Decompositions, Findings
from qbc_reporting.terms import DEFINITION_NAMES
from qbc_reporting.text_chart import Series
from qbc_storage.phrases import counted

_MEMBERS_LISTED = 30
_ROUNDS_LISTED = 6


def learning_curve(findings: Findings) -> Iterator[Block]:
    if len(points := findings.learning_curve) > 1:
        series = accuracy_line(measure := findings.overview.measure, points)
        yield Lines(f"{measure.capitalize()}, with its 95% interval", "labels", [series])
        yield Paragraph(
            "For the rows that were unlabelled at each round, through the audit items known then.",
            "note",
        )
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
    if findings.latest is None:
        return
    found = findings.latest.decompositions
    names, terms = [*DEFINITION_NAMES.values()], [*found.definitions.values()]
    noise = "With one answer per item, noise is folded into bias."
    if findings.team and (findings.team.audit or findings.team.queried):
        noise = "Here each item has one label, so noise is folded into bias; Agreement measures it."
    yield Paragraph(
        f"A single member is wrong on {percent(terms[0].error.estimate, 1)} of the "
        f"{words(findings).decisions}. Bias is "
        "the part that the members share, and variance the part that comes of their differing. "
        "0-1 loss has no one way to split them: all but the general definition add up to the "
        f"error. {noise}"
    )
    groups = {"bias": [t.bias for t in terms], "variance": [t.variance for t in terms]}
    yield Dots("The members' bias and variance, with 95% intervals", names, groups)
    rows: Rows = [
        [name, *map(share_cell, (t.bias, t.variance, t.error))]
        for name, t in zip(names, terms, strict=True)
    ]
    yield Table(["definition", "bias", "members' variance", "members' error"], rows)
    more = (
        f"Domingos's variance is {percent(found.unbiased_variance.estimate, 1)} unbiased less "
        f"{percent(found.biased_variance.estimate, 1)} biased."
    )
    if found.measured_on == "unlabelled":
        more += (
            f" Uncorrected, the general bias would read {percent(found.uncorrected['bias'], 1)} "
            f"and the variance {percent(found.uncorrected['variance'], 1)}."
        )
    yield measured_on(findings, more=more)


def by_round(findings: Findings) -> Iterator[Block]:
    if len(rounds := findings.by_round) > 1:
        series = [term_line(term, rounds, term) for term in ("bias", "variance")]
        yield Lines("The members' bias and variance, by the general definition", "labels", series)
        yield _round_table(rounds)
        corrected = rounds[0].measured_on == "unlabelled"
        more = f"The table gives bias and variance in points, with a slash between. {SAME_TERMS}"
        text = f"For each round's unlabelled rows, through the audit items known then. {more}"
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


def two_variances(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or (resampled := findings.latest.resampling) is None:
        return
    members = findings.latest.decompositions.definitions["kohavi_wolpert"].variance
    yield Table(
        ["variance", "size", "what removes it"],
        [
            ["among the members", share_cell(members), "voting, already"],
            ["of the whole committee", share_cell(resampled.variance), "more labels"],
        ],
        text_columns=(0, 2),
    )
    yield Paragraph(
        "Both are Kohavi and Wolpert's: half the chance that two members, or two committees, "
        f"disagree. The committee was refitted on {resampled.refits} random halves of the labels "
        f"and asked about {counted(resampled.rows, 'unlabelled item')}. More labels gain less "
        "than this: half of a well-chosen set of labels is less steady than the whole, and where "
        "classes overlap, steadier predictions are no more right.",
        "note",
    )


def diversity(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or findings.latest.pruning.kept < 2:
        return
    parts = findings.latest.ambiguity
    rows = [
        ("Ē", "the members' mean error", parts.mean_error),
        ("Ā", "ambiguity: good less bad diversity", parts.ambiguity),
        ("", "good diversity: wrong votes that are outvoted", parts.good_diversity),
        ("", "bad diversity: right votes that are outvoted", parts.bad_diversity),
        ("E", "the error of their vote: Ē − Ā", parts.error),
    ]
    yield Table(["", "term", "0-1 loss"], [[*row[:2], share_cell(row[2])] for row in rows], (0, 1))
    more = (
        "The committee may average probabilities instead of votes, so E can differ a little "
        f"from its own error, {with_interval(complement(findings.latest.accuracy), '')}."
    )
    yield measured_on(findings, more=more * (findings.overview.measure == "accuracy"))


def pruning(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or len(members := findings.latest.pruning.members) < 2:
        return
    found = findings.latest.pruning
    if found.cost is None:
        text = f"All {len(members)} members vote: none was pruned."
    else:
        text = (
            f"Pruning kept {found.kept} of {len(members)} members. Beside an equal vote of all, "
            f"their vote has {change_in_error(found.cost)}"
        )
        text += ", so neither is clearly better." if found.cost.low <= 0 <= found.cost.high else "."
        if found.changed:
            text += (
                f" The two differ on {percent(found.changed.estimate, 1)} of the unlabelled rows."
            )
    yield Paragraph(text)
    rows: Rows = [
        [m.name, percent(m.weight) if m.weight else "pruned", share_cell(m.error)]
        for m in members[:_MEMBERS_LISTED]
    ]
    yield Table(["member", "weight", "error"], rows, short=True)
    more = "The same votes chose the members, which flatters those kept. " * bool(found.cost)
    yield measured_on(findings, more=more + "The JSON lists all." * (len(rows) < len(members)))
