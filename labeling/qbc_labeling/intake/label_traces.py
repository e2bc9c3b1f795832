"""Columns that show whether a row is labelled, as those that a labeling tool adds do.

A model leans on them, and then meets rows on which they are blank or say something else.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any

from qbc_labeling.columns import Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.base import MARKERS
from qbc_labeling.kinds.cells import stripped

_BLANKS = {"", "[]", "{}", *MARKERS}
_NOUGHTS = {"0", "0.0", "false"}  # a count of annotations, or a tick, is blank in this way
_CHANCE = 0.001
_FEWEST_ROWS, _MOST_ROWS = 6, 400  # on each side
_TOO_EASY = 0.9  # the share of one side that a rule picks out, less its share of the other


def only_on_labelled(column: Column, labelled: Sequence[Any], others: Sequence[Any]) -> bool:
    """Whether the column is blank on nearly all the other rows, and not by chance."""
    blanks = _BLANKS | {gap.lower() for gap in column.gaps}
    return any(_only_here(marks, labelled, others) for marks in (blanks, blanks | _NOUGHTS))


def _only_here(blanks: set[str], labelled: Sequence[Any], others: Sequence[Any]) -> bool:
    here, there = (sum(t.lower() not in blanks for t in stripped(c)) for c in (labelled, others))
    # One stray cell, as in a row of totals, changes nothing.
    if not here or len(others) < 2 or (there - 1) / len(others) > 0.1 * here / len(labelled):
        return False
    # The chance that as many of the filled cells would fall on labelled rows, were they shuffled.
    ways = math.comb(len(labelled), here) * math.comb(len(others), there)
    chance = ways / math.comb(len(labelled) + len(others), here + there)
    return chance < _CHANCE or (here == len(labelled) > 2 and not there)


def tells_apart(column: Column, labelled: Sequence[Any], others: Sequence[Any]) -> bool:
    """Whether one threshold, or one set of values or words, separates the two sides."""
    kind = KINDS[column.kind]
    parse = kind.parser(column)
    sides = [[*map(parse, c[:: 1 + len(c) // _MOST_ROWS])] for c in (labelled, others)]
    if min(map(len, sides)) < _FEWEST_ROWS:
        return False
    if kind.has_notation:
        a, b = (sorted(-math.inf if math.isnan(x) else x for x in side) for side in sides)
        leads = (bisect_right(a, x) / len(a) - bisect_right(b, x) / len(b) for x in a + b)
        return max(map(abs, leads)) >= _TOO_EASY
    own, rest = ([{*x[:1000].lower().split()} if kind.is_prose else {x} for x in s] for s in sides)
    return max(_lead(own, rest), _lead(rest, own)) >= _TOO_EASY


def _lead(own: list[set[Any]], others: list[set[Any]]) -> float:
    """Finds the values typical of ``own`` in half of the rows, and tries them on the rest."""
    here, there = (Counter(v for row in side[::2] for v in row) for side in (own, others))
    least = max(2, len(own) // 50)
    typical = {
        v for v, n in here.items() if n >= least and n / len(own) > 20 * there[v] / len(others)
    }
    a, b = ([bool(row & typical) for row in side[1::2]] for side in (own, others))
    return sum(a) / len(a) - sum(b) / len(b)
