"""The sections that only a session with tags has."""

from collections.abc import Iterator

from qbc_reporting.content.blocks import Block, Paragraph, Rows, Table
from qbc_reporting.content.formatting import measured_on, number, number_cell, quoted, share_cell
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

_SHOWN = 8


def late(findings: Findings) -> Iterator[str]:
    if tags := [tag for tag in findings.tags if tag.unknown]:
        yield (
            f"Whether up to {counted(max(tag.unknown for tag in tags), 'labelled item')} have "
            f"{quoted([tag.name for tag in tags])}: their answers are older than that tag, so the "
            "totals estimate it there too."
        )


def bias_and_variance(findings: Findings) -> Iterator[Block]:
    known = {t.name: t.definitions["kohavi_wolpert"] for t in findings.tags if t.definitions}
    if not known:
        return
    rows: Rows = [
        [name, *map(share_cell, (terms.bias, terms.variance, terms.error))]
        for name, terms in sorted(known.items(), key=lambda pair: -pair[1].error.estimate)
    ]
    yield Paragraph(
        "Each tag is a question of its own, with two answers. These are Kohavi and Wolpert's "
        "terms, as shares of the rows; the JSON has all seven definitions. The worst come first."
    )
    header = ["tag", "bias", "members' variance", "members' error"]
    yield Table(header, rows, first=_SHOWN)
    yield measured_on(findings)


def agreement(findings: Findings) -> Iterator[Block]:
    if not (shared := [tag for tag in findings.tags if tag.shared]):
        return
    rows: Rows = [
        [tag.name, number(tag.shared), share_cell(tag.agreement, 0), number_cell(tag.alpha, 2)]
        for tag in sorted(shared, key=lambda tag: tag.alpha or (2,))
    ]
    header = ["tag", "items", "pairs that agree", "Krippendorff's alpha"]
    yield Table(header, rows, first=_SHOWN)
    yield Paragraph(
        "The table before this one counts two answers as agreeing only when all their tags do. "
        "People agree on most rows that a rare tag is absent, so alpha, which allows for chance, "
        "says more. It is unknown for a tag that nobody gave. The lowest comes first.",
        "note",
    )
