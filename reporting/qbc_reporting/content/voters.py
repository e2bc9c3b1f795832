"""The section on the voters."""

from collections.abc import Iterator

from qbc_reporting.content.blocks import Block, Paragraph, Rows, Table
from qbc_reporting.content.formatting import UNKNOWN, number, percent, share_cell
from qbc_reporting.findings import Findings

_NAMED = 3


def headline(findings: Findings) -> list[str]:
    voters = findings.status.voters
    return [voter.sentence for voter in voters] if len(voters) <= _NAMED else []


def voters(findings: Findings) -> Iterator[Block]:
    if not (found := findings.status.voters):
        return
    rows: Rows = [
        [
            voter.name,
            number(voter.votes),
            percent(voter.votes / findings.status.items),
            f"{voter.agreed:,} of {voter.checked:,}",
            share_cell(voter.accuracy, 0),
            UNKNOWN if voter.wrong is None else number(voter.wrong),
        ]
        for voter in found
    ]
    yield Paragraph(
        "A voter is a column, a rule, a topic or a language model that suggests answers, and may "
        "be wrong."
    )
    yield Table(["voter", "votes", "of rows", "agrees", "accuracy", "still wrong"], rows)
    yield Paragraph(
        "“Agrees” counts the labelled rows, most of which were chosen for being hard. “Accuracy” "
        "is an estimate over all its votes. “Still wrong” estimates its wrong votes on the "
        "unlabelled rows, some of which the predictions overrule.",
        "note",
    )
