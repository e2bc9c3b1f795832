"""Rules as users write them down: one a line, as ``class: rule``, or in a table."""

import os
import re
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from qbc_labeling.columns import Column
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.ledger.voters import add_voter, read_voters, rule_voter
from qbc_labeling.model.voter import Voter, Voters
from qbc_labeling.spelling import loose_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import ReadOptions, open_source
from qbc_storage.files.streams import TextFile
from qbc_storage.phrases import short_list
from qbc_storage.store import Transaction

_PAGE = 5_000
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_HEADINGS = (("class", "label"), ("rule", "pattern", "regex", "words", "keyword", "keywords"))
_FORMS = (
    "write a class and its words, as in spam: free, or a table with the headings class and rule"
)


class WrittenRule(NamedTuple):
    label: str
    pattern: str
    place: str  # for a message


def read_rules(file: str | os.PathLike[str] | None) -> list[WrittenRule]:
    if file is None:
        return []
    path = Path(file)
    rules = _from_table(path) if path.suffix.lower() in _TABLES else None
    if not (rules := _from_lines(path) if rules is None else rules):
        raise QbcError(f"{path.name} holds no rule; {_FORMS}.")
    return rules


def _from_table(path: Path) -> list[WrittenRule] | None:
    """None for text that lacks the headings."""
    source = open_source(path, ReadOptions(header=True))
    names = [loose_key(name) for name in source.names]
    places = [names.index(name) for known in _HEADINGS for name in known if name in names]
    if len(places) != 2:
        return [] if source.understood["format"] == "excel" else None
    rows = ([as_text(row[n]).strip() for n in places] for part in source.batches() for row in part)
    return [
        WrittenRule(label, pattern, f"Rule {number:,} of {path.name}")
        for number, (label, pattern) in enumerate(filter(any, rows), 1)
    ]


def _from_lines(path: Path) -> list[WrittenRule]:
    """Of three fields between tabs, the first is the rule's own name, which is not kept."""
    rules: list[WrittenRule] = []
    for number, line in enumerate(TextFile(path, None).whole().splitlines(), 1):
        line, place = line.strip(), f"Line {number:,} of {path.name}"
        if not line or line.startswith("#"):
            continue
        colon = ": " if ": " in line else ":"
        fields = [*map(str.strip, re.split(r"\t+", line) if "\t" in line else line.split(colon, 1))]
        if len(fields) not in (2, 3) or not all(fields):
            raise QbcError(f"{place} is no rule; {_FORMS}.")
        if (
            rules
            or fields[-2].lower() not in _HEADINGS[0]
            or fields[-1].lower() not in _HEADINGS[1]
        ):
            # A spreadsheet doubles the quotes of a cell that has any.
            pattern = fields[-1][1:-1].replace('""', '"') if '""' in fields[-1] else fields[-1]
            rules.append(WrittenRule(fields[-2].removesuffix(":"), pattern, place))
    return rules


def add_rules(
    tx: Transaction, annotator: str | None, rules: list[WrittenRule], columns: tuple[Column, ...]
) -> tuple[int, list[str]]:
    """Returns how many were new, and a warning if some of those hit no row."""
    known = {(voter.class_id, voter.pattern) for voter in read_voters(tx, columns).each}
    new = []
    for label, pattern, place in rules:
        try:
            voter = rule_voter(tx, label, pattern, columns)
            if (voter.class_id, voter.pattern) not in known:
                add_voter(tx, annotator, voter)
                known.add((voter.class_id, voter.pattern))
                new.append(voter)
        except QbcError as error:
            raise QbcError(f"{place}: {error}") from None
    idle = [repr(voter.name) for voter in _without_hits(tx, new, columns)]
    return len(new), [f"These rules hit no row: {short_list(idle)}."] * bool(idle)


def _without_hits(tx: Transaction, rules: list[Voter], columns: tuple[Column, ...]) -> list[Voter]:
    if not rules:
        return []
    from qbc_labeling.ledger.vote_reader import VoteReader
    from qbc_plugin.arrays import NO_CLASS

    for start in range(0, tx.items.count(), _PAGE):
        votes = VoteReader(tx, Voters(tuple(rules), columns)).on(tx.items.page(start, _PAGE)).votes
        if not (rules := [*compress(rules, (votes == NO_CLASS).all(axis=0))]):
            break
    return rules
