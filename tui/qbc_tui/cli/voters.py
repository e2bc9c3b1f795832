"""qbc voters"""

from pathlib import Path
from typing import Annotated

from qbc_tui.cli.arguments import AsJson, SessionArgument, option
from qbc_tui.output import progress, say, say_notices, show, show_json


def voters(
    session: SessionArgument,
    rules_file: Annotated[
        Path | None, option("--rules-file", "Add the rules in this file.", "FILE")
    ] = None,
    remove: Annotated[
        list[str] | None, option("--remove", "Remove this voter. Repeatable.", "NAME")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the columns, rules, topics and language models that vote, and how each fares."""
    from qbc_labeling import Session
    from qbc_storage.phrases import counted
    from qbc_tui.wording import VOTER_HEADINGS, voter_cells

    with Session.open(session, read_only=not (rules_file or remove)) as opened:
        for name in remove or ():
            opened.remove_voter(name)
        if rules_file:
            added, warnings = opened.voting.add_rules(rules_file)
            say_notices([f"Added {counted(added, 'new rule')}."], warnings)
        with progress("Counting the votes") as advance:
            tallies = opened.voting.tallies(advance)
        rows = opened.status().items
    if as_json:
        show_json(
            [
                (figures.to_json() if figures else {"name": voter.name})
                | {"kind": voter.kind, "class": label, "votes": hits, "coverage": hits / rows}
                for voter, hits, figures, label in tallies
            ]
        )
    elif tallies:
        for *numbers, name in [[*VOTER_HEADINGS], *(voter_cells(each, rows) for each in tallies)]:
            widths = VOTER_HEADINGS.values()
            show("  ".join([*map(str.ljust, numbers, widths), " ".join(name.splitlines())]))
    else:
        say("Nothing votes here; add --vote-column or --rules-file, or run `qbc ask`.")
