"""An upper bound on the wrong predictions left, which holds whenever one looks.

It is a risk-limiting audit, after Shekhar, Xu, Lipton, Liang and Ramdas, "Risk-limiting Financial
Audits via Weighted Sampling without Replacement" (2023). docs/methods.md derives it.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from qbc_plugin.arrays import Floats


def payoff(stake: Floats, reach: Floats, errors: Floats, seen: Floats | float) -> Floats:
    """What a bet against there being ``errors`` wrong rows multiplies the wealth by.

    ``seen`` is the drawn row's copies over its chance if it is wrong, and else 0, so its mean is
    the true number. At that number the mean payoff is 1, and if the truth is higher it is less.
    """
    return np.asarray(1 - stake + stake * (reach - seen) / np.maximum(reach - errors, 1e-9 * reach))


@dataclass(frozen=True)
class Bets:
    """The draws that have checked some predictions, in order."""

    reach: Floats  # the most that ``seen`` could have been
    seen: Floats
    mended: Floats  # wrong rows that were still unlabelled at the draw, and have been found since
    stakes: Floats  # shares of the wealth, below 1, fixed before the first draw
    funds: Floats  # the starting wealth behind each stake, 1 in all

    def log_wealth(self, errors_left: float) -> Floats:
        """Before the first draw and after each, if so many wrong rows are left today."""
        payoffs = payoff(self.stakes[:, None], self.reach, errors_left + self.mended, self.seen)
        paths = np.log(self.funds)[:, None] + np.cumsum(np.log(payoffs), axis=1)
        return np.append(0, np.logaddexp.reduce(paths, axis=0))

    def most_errors(self, rows: int, risk: float) -> int:
        """The most wrong ones among ``rows`` that the draws have not ruled out.

        Wealth rises with the number that it bets against. At the true number it is a
        supermartingale, so it ever reaches 1 / ``risk`` with a chance of at most ``risk``.
        """

        def ruled_out(errors: int) -> bool:
            return bool(self.log_wealth(errors).max() >= -np.log(risk))

        return max(bisect_left(range(rows + 1), True, key=ruled_out) - 1, 0)
