"""What the cells of vote columns say: the classes that they suggest, and those that match none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import Column
from qbc_labeling.intake.class_names import natural_order
from qbc_labeling.kinds.base import MARKERS
from qbc_labeling.kinds.cells import as_name, as_text
from qbc_labeling.kinds.label_cells import unwrapped
from qbc_labeling.spelling import bare_vote, class_key, vote_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.phrases import counted, short_list

_MOST_SPELLINGS = 20_000
_LONGEST_NAME = 60
_FEW_VOTES = 50  # among more, a value that occurs once is taken for a stray reply
# "none" and "unknown" may well be classes, and so may "-" and "-1" beside "+" and "1".
_ABSTAINS = (MARKERS - {"none", "unknown", "-"}) | {"", "abstain"}


class VoteCells:
    """Counts the spellings in the vote columns."""

    def __init__(self, columns: Sequence[Column], answers: AnswerType) -> None:
        self._answers = answers
        self._counts: dict[tuple[int, str], Counter[str]] = {
            (place, column.name): Counter()
            for place, column in enumerate(columns)
            if column.role == "vote"
        }

    def see(self, rows: Sequence[Row]) -> None:
        for (place, _), counts in self._counts.items():
            if len(counts) < _MOST_SPELLINGS:
                cells = (row[place] for row in rows if place < len(row))
                counts.update(name for cell in cells for name in self._names_in(cell))

    def _names_in(self, cell: Any) -> list[str]:
        if not self._answers.several:
            return [as_text(cell)]
        with suppress(QbcError):
            cell = unwrapped(cell, several=True)
        return self._answers.names_in_cell(cell)

    def classes(self, known: Iterable[str]) -> list[str]:
        """Those to add, if fewer than two are ``known``. Each has its commonest spelling."""
        keys = set(map(vote_key, known))
        if len(keys) > 1:
            return []
        names: dict[str, str] = {}
        votes: Counter[str] = Counter()
        for text, count in sum(self._counts.values(), Counter[str]()).most_common():
            name = " ".join(bare_vote(_unwrapped(text)).split())
            if name.lower() not in _ABSTAINS and len(name) <= _LONGEST_NAME:
                names.setdefault(vote_key(name), as_name(name))
                votes[vote_key(name)] += count
        least = 1 + (votes.total() > _FEW_VOTES)
        found = [name for key, name in names.items() if votes[key] >= least and key not in keys]
        return sorted(found, key=natural_order)

    def warnings(self, spellings: Mapping[str, int]) -> list[str]:
        found = []
        for (_, name), counts in self._counts.items():
            strays = [(t, n) for t, n in counts.most_common() if not _is_clear(t, spellings)]
            if strays:
                listed = short_list((f"{text!r} ({count:,})" for text, count in strays), 4)
                found.append(
                    f"In {name!r}, no class matches {counted(sum(n for _, n in strays), 'vote')}: "
                    f"{listed}. Those are passed over; to count a spelling, add it as a class and "
                    "merge that into the right one."
                )
        return found[:3] + [f"So it is in {len(found) - 3} more columns."] * (len(found) > 3)


def _unwrapped(text: str) -> str:
    with suppress(QbcError):
        return as_text(unwrapped(text))
    return text


def _is_clear(text: str, spellings: Mapping[str, int]) -> bool:
    bare = _unwrapped(text)
    blank = bare.strip().lower() in _ABSTAINS
    return blank or class_key(text) in spellings or vote_key(bare) in spellings
