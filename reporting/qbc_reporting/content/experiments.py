"""The section on the experiments."""

from collections.abc import Iterator, Sequence

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.analysis.intervals import told_apart
from qbc_reporting.content.blocks import Block, Lines, Paragraph, Rows, Table
from qbc_reporting.content.formatting import (
    DISTINCT,
    SAME_TERMS,
    line,
    measured_on,
    number,
    percent,
    share_cell,
)
from qbc_reporting.findings import ExperimentResult, Findings
from qbc_reporting.terms import DEFINITION_NAMES
from qbc_reporting.text_chart import Series

_TERMS = ("bias", "variance", "error")


def experiments(findings: Findings) -> Iterator[Block]:
    for name, results in findings.experiments.items():
        if results:
            yield from _experiment(results, by_features=name == "features")
            more = f"The table and its chart use the general definition. {SAME_TERMS}"
            yield measured_on(findings, results[0].measured_on, more)


def _experiment(results: Sequence[ExperimentResult], by_features: bool) -> Iterator[Block]:
    x = [result.features if by_features else result.members for result in results]
    x_label = "features per member" if by_features else "members"
    general = {t: [getattr(each.definitions["general"], t) for each in results] for t in _TERMS}
    yield Paragraph(f"Varying the {x_label}", "lead")
    trees = f"{results[0].members} trees" if by_features else "trees"
    seen = "some" if by_features else results[0].features
    text = f"Instead of the committee: {trees}, each on {seen} of the features, drawn at random."
    if len(results) > 1:
        bias, variance = (_trend(general[term]) for term in _TERMS[:2])
        text += f" From {x[0]} to {x[-1]} {x_label}, bias {bias}, and variance {variance}."
    yield Paragraph(text)
    rows: Rows = [
        [number(size), *map(share_cell, figures)]
        for size, *figures in zip(x, *general.values(), strict=True)
    ]
    yield Table([x_label, "bias", "members' variance", "members' error"], rows, ())
    yield Lines(
        f"Bias and variance by {x_label}", x_label, [line(t, x, general[t]) for t in _TERMS[:2]]
    )
    for term in _TERMS[:2]:
        title = f"{term.capitalize()} by {x_label}, by every definition"
        yield Lines(title, x_label, _by_definition(results, x, term), crowded=True)


def _trend(figures: Sequence[Estimate]) -> str:
    first, last = figures[0], figures[-1]
    ends = f"{percent(first.estimate)} to {percent(last.estimate)}"
    if not told_apart(first, last):
        return f"shows no clear change ({ends})"
    return f"{'rises' if last.estimate > first.estimate else 'falls'} from {ends}"


def _by_definition(found: Sequence[ExperimentResult], x: Sequence[int], term: str) -> list[Series]:
    series = []
    for name in DISTINCT:
        values = [getattr(each.definitions[name], term).estimate for each in found]
        series.append(Series(DEFINITION_NAMES[name], x, values))
    if term == "bias":  # the first two are one line
        return [series[0]._replace(name="General and Domingos"), *series[2:]]
    return [series[0], *series[2:], series[1]]
