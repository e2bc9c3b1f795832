"""The share of the rows that is to be guaranteed right."""

from typing import Any, NamedTuple

from qbc_plugin.errors import QbcError

RISK = 0.05  # of any guarantee that a session ever states being false


class Target(NamedTuple):
    share: float
    predicted_only: bool = False  # or else the answered rows count too, as right

    def rows(self, rows: int, unlabelled: Any) -> Any:
        """The rows that the target speaks of."""
        return unlabelled if self.predicted_only else rows

    def allowed(self, rows: int, unlabelled: Any) -> Any:
        """How many may be wrong. The small term keeps (1 − 0.9) × 100 from rounding down to 9."""
        return ((1 - self.share) * self.rows(rows, unlabelled) + 1e-9) // 1

    def share_right(self, rows: int, unlabelled: int, wrong: int) -> float:
        return float(1 - wrong / max(self.rows(rows, unlabelled), 1))


def parse_share(target: float | str) -> float:
    """From 0.97 or "97%". 0 is no target."""
    text = str(target).strip().replace(",", ".")
    try:
        share = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 9)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise QbcError(f"A target is a share such as 0.97 or 97%, not {target}; 0 is for none.")
    return share
