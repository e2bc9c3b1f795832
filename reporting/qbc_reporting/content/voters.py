"""The section on the voters."""

from collections.abc import Iterator

from qbc_reporting.content.blocks import Block, Paragraph, Rows, Table
from qbc_reporting.content.formatting import UNKNOWN, export_command, number, percent, share_cell
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

_NAMED = 3


def headline(findings: Findings) -> list[str]:
    voters = findings.status.voters
    if len(voters) == 1:  # `changes` gives its count
        return [voters[0]._replace(changed=None).sentence]
    return [voter.sentence for voter in voters] if len(voters) <= _NAMED else []


def changes(findings: Findings) -> Iterator[str]:
    """For the opening: how many votes the result goes against, and how to list them."""
    found = findings.status.voters
    if not (changed := [voter for voter in found if voter.votes and voter.changed != 0]):
        return
    most = max(changed, key=lambda voter: voter.changed or 0)
    amount = (
        f"changes about {counted(most.changed, 'vote')}" if most.changed else "may change votes"
    )
    among = ", the most of any voter" * bool(most.changed and changed[1:])
    column = "qbc_vote" if len(found) == 1 else "its vote in qbc_voters"
    yield (
        f"The result {amount} of “{most.name}”{among}. To list them, take the rows where "
        f"qbc_label differs from {column} in this export: "
        f"{export_command(findings, '--predictions')}."
    )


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
            UNKNOWN if voter.changed is None else number(voter.changed),
        ]
        for voter in found
    ]
    yield Paragraph(
        "A voter is a column, a rule, a topic or a language model that suggests answers, and may "
        "be wrong."
    )
    yield Table(["voter", "votes", "of rows", "agrees", "accuracy", "wrong", "changed"], rows)
    yield Paragraph(
        "“Agrees” counts the labelled rows, most of which were chosen for being hard. “Accuracy” "
        "is an estimate over all its votes. “Wrong” estimates its wrong votes on the "
        "unlabelled rows; they are its errors, and not the result's. “Changed” estimates the votes "
        "that a label or a prediction overrules.",
        "note",
    )
