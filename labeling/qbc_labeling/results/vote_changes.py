"""How many old labels, or other votes, an export's labels differ from."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from qbc_labeling.ledger.vote_reader import VoteReader
from qbc_labeling.view import SessionView
from qbc_storage.phrases import counted
from qbc_storage.records import StoredItem


class VoteChanges:
    """For the voters that give whole answers, which a rule does not."""

    def __init__(self, view: SessionView) -> None:
        voters = view.voters()
        self._names = {n: v.name for n, v in enumerate(voters.each) if v.class_id is None}
        self._label = cache(view.classes().label_of_code)
        self._compared, self._changed = Counter[str](), Counter[str]()
        with view.read() as tx:
            self._reader = VoteReader(tx, voters)

    def count(self, items: list[StoredItem], labels: Sequence[Any]) -> None:
        if not (self._names and items):
            return
        votes = self._reader.on(items).votes
        for place, name in self._names.items():
            for vote, label in zip(map(self._label, votes[:, place].tolist()), labels, strict=True):
                if vote is not None and label is not None:
                    self._compared[name] += 1
                    self._changed[name] += vote != label

    def sentences(self, *, has_doubt: bool) -> list[str]:
        said = [
            f"qbc_label differs from “{name}” on {self._changed[name]:,} of the "
            f"{counted(rows, 'row')} with both."
            for name, rows in self._compared.items()
        ]
        how = "sort by qbc_doubt, from the largest down"
        how = how if has_doubt else f"export with --votes, and {how}"
        return said + [f"To bring those rows to the top, {how}."] * any(self._changed.values())
