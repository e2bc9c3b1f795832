"""Rules as users write them down: one a line, as ``class: rule`` or with a tab between."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from qbc_labeling.columns import Column
from qbc_labeling.ledger.voters import add_voter, read_voters, rule_voter
from qbc_plugin.errors import QbcError
from qbc_storage.files.streams import TextFile
from qbc_storage.store import Transaction

_HEADER = re.compile(r"(?i)(?:.*\t)?(?:class|label)\s*\t\s*(?:rule|pattern|regex|words)s?")


class WrittenRule(NamedTuple):
    label: str
    pattern: str
    place: str  # for a message


def read_rules(file: str | os.PathLike[str] | None) -> list[WrittenRule]:
    """Of three fields, the first is the rule's own name, which is not kept."""
    if file is None:
        return []
    rules, path = [], Path(file)
    for number, line in enumerate(TextFile(path, None).whole().splitlines(), 1):
        line, place = line.strip(), f"Line {number:,} of {path.name}"
        if not line or line.startswith("#") or _HEADER.fullmatch(line):
            continue
        fields = (
            re.split(r"\t+", line) if "\t" in line else line.split(": " if ": " in line else ":", 1)
        )
        fields = [field.strip() for field in fields]
        if len(fields) not in (2, 3) or not all(fields):
            raise QbcError(f"{place} is no rule; write a class and its words, as in spam: free.")
        rules.append(WrittenRule(fields[-2].removesuffix(":"), fields[-1], place))
    if not rules:
        raise QbcError(f"{path.name} holds no rule; put one on each line, as in spam: free.")
    return rules


def add_rules(
    tx: Transaction, annotator: str | None, rules: list[WrittenRule], columns: tuple[Column, ...]
) -> int:
    """Returns how many were new."""
    known = {(voter.class_id, voter.pattern) for voter in read_voters(tx, columns).each}
    before = len(known)
    for label, pattern, place in rules:
        try:
            voter = rule_voter(tx, label, pattern, columns)
            if (voter.class_id, voter.pattern) not in known:
                add_voter(tx, annotator, voter)
                known.add((voter.class_id, voter.pattern))
        except QbcError as error:
            raise QbcError(f"{place}: {error}") from None
    return len(known) - before
