"""The sections on where the error comes from."""

import math
from collections.abc import Iterator, Sequence

from qbc_reporting.content.blocks import Block, Dots, Lines, Paragraph, Rows, Table
from qbc_reporting.content.words import (
    DEFINITION_NAMES,
    counted,
    line,
    measured_on,
    number,
    percent,
    share_cell,
)
from qbc_reporting.findings import Decompositions, Findings, Trial
from qbc_reporting.text_chart import Series

_MEMBERS_LISTED = 30
_ROUNDS_LISTED = 6
_SAME_TERMS = "Kong and Dietterich's and Tibshirani's terms equal Domingos's."
_DISTINCT = ("general", "domingos", "kohavi_wolpert", "breiman_1", "breiman_2")


def learning_curve(findings: Findings) -> Iterator[Block]:
    if len(points := findings.learning_curve) > 1:
        series = line("accuracy", [p.labels for p in points], [p.accuracy for p in points])
        yield Lines("Accuracy, with its 95% interval", "labels", [series])
        yield Paragraph(
            "For the rows that were unlabelled at each round, through the audit items known then.",
            "note",
        )


def decompositions(findings: Findings) -> Iterator[Block]:
    if findings.latest is None:
        return
    found = findings.latest.decompositions
    names, terms = [*DEFINITION_NAMES.values()], [*found.definitions.values()]
    yield Paragraph(
        f"A single member is wrong on {percent(terms[0].error.estimate, 1)} of the items. Bias is "
        "the part that the members share, and variance the part that comes of their differing. "
        "0-1 loss has no one way to split them: all but the general definition add up to the "
        "error. With one answer per item, noise is folded into bias."
    )
    groups = {"bias": [t.bias for t in terms], "variance": [t.variance for t in terms]}
    yield Dots("The members' bias and variance, with 95% intervals", names, groups)
    rows: Rows = [
        [name, *map(share_cell, (t.bias, t.variance, t.error))]
        for name, t in zip(names, terms, strict=True)
    ]
    yield Table(["definition", "bias", "variance", "members' error"], rows)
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
        labels, terms = [r.labels for r in rounds], [r.definitions["general"] for r in rounds]
        series = [
            line("bias", labels, [t.bias for t in terms]),
            line("variance", labels, [t.variance for t in terms]),
        ]
        yield Lines("The members' bias and variance, by the general definition", "labels", series)
        yield _round_table(rounds)
        corrected = rounds[0].measured_on == "unlabelled"
        more = f"The table gives bias and variance in points. {_SAME_TERMS}"
        text = f"For each round's unlabelled rows, through the audit items known then. {more}"
        yield Paragraph(text, "note") if corrected else measured_on(findings, "labelled", more)


def _round_table(rounds: Sequence[Decompositions]) -> Table:
    """Every definition, in a few rounds that end with the latest."""
    step = math.ceil(len(rounds) / _ROUNDS_LISTED)
    rows: Rows = []
    for found in rounds[(len(rounds) - 1) % step :: step]:
        pairs = ((found.definitions[n].bias, found.definitions[n].variance) for n in _DISTINCT)
        cells = (f"{number(100 * b.estimate, 1)}, {number(100 * v.estimate, 1)}" for b, v in pairs)
        rows.append([number(found.labels), *cells])
    return Table(["labels", *(DEFINITION_NAMES[name] for name in _DISTINCT)], rows, ())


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
    yield measured_on(
        findings,
        more="The committee may average probabilities instead of votes, so its own error, "
        f"{percent(1 - findings.latest.accuracy.estimate, 1)}, can differ from E.",
    )


def pruning(findings: Findings) -> Iterator[Block]:
    if findings.latest is None or len(members := findings.latest.pruning.members) < 2:
        return
    found = findings.latest.pruning
    if found.cost is None:
        text = f"All {len(members)} members vote: none was pruned."
    else:
        low, high = (number(100 * share, 1) for share in found.cost[1:])
        size = number(100 * abs(found.cost.estimate), 1)
        than = f"{size} points {'more' if found.cost.estimate > 0 else 'less'} error than"
        text = (
            f"Pruning kept {found.kept} of {len(members)} members. Their vote has "
            f"{'the same error as' if size == '0.0' else than} an equal vote "
            f"of all (95% interval of the cost: {low} to {high})."
        )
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


def experiments(findings: Findings) -> Iterator[Block]:
    for name, trials in findings.experiments.items():
        if not trials:
            continue
        by_features = name == "features"
        x = [trial.features if by_features else trial.members for trial in trials]
        x_label = "features per member" if by_features else "members"
        fixed = f"{trials[0].members} trees" if by_features else "Trees"
        each = "a random subset" if by_features else f"a random {trials[0].features}"
        yield Paragraph(f"{fixed}, each on {each} of the features, in place of the committee.")
        for term in ("bias", "variance"):
            yield Lines(
                f"{term.capitalize()} by {x_label}", x_label, _by_definition(trials, x, term)
            )
        yield measured_on(findings, trials[0].measured_on, _SAME_TERMS)


def _by_definition(found: Sequence[Trial], x: Sequence[int], term: str) -> list[Series]:
    series = []
    for name in _DISTINCT:
        values = [getattr(each.definitions[name], term).estimate for each in found]
        series.append(Series(DEFINITION_NAMES[name], x, values))
    if term == "bias":  # the first two are one line
        return [series[0]._replace(name="General and Domingos"), *series[2:]]
    return [series[0], *series[2:], series[1]]
