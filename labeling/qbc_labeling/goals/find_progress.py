"""How far the search for a class has come, and whether it is time to check it by random draws."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

from qbc_labeling.estimates.recall import ENOUGH, RISK, draws_needed, too_many_missed, weigh
from qbc_labeling.goals.base import Progress, Status
from qbc_labeling.ledger.reading import LIKELY, Reading
from qbc_storage.phrases import counted, percent_down
from qbc_storage.records import Event

ASSUMPTION = "A row is of the class if that is the answer that was or would be given for it."
_KEPT = ("reached", "found", "found_copies", "imported", "p_value", "drawn_finds")
_CURVE_POINTS = 100
_FOLLOW_UP = 15  # ranked items after a find, which may have brought a new sort of item to light
_PATIENCE, _DRY_FINDS = 4, 4  # chosen on six reviews, for early finds and an early stop together


@dataclass(frozen=True)
class Finding(Progress):
    name: str  # of the class
    recall: float  # asked for
    found: int  # rows, copies included
    found_copies: int  # of them, those that repeat another
    read: int  # items with a label, imported ones too
    ranked: int  # of them, those that the ranking chose
    imported: int
    run: int  # items asked since the last find
    curve: list[tuple[int, int]]  # (read, found), at the finds
    remaining: dict[str, int] | None  # ``estimate``, and the ``low`` and ``high`` of its interval
    p_value: float  # of the recall being lower than asked
    draws: int  # that the test counts
    drawn_finds: int
    unanswered: int  # drawn items that were skipped, or are still open
    answers_left: int | None  # once the draws have begun, if they find no more
    confidence: float = 1 - RISK
    assumes: str = ASSUMPTION
    backed: bool = False  # whether the random draws alone rule out more than ``remaining``'s high

    @classmethod
    def later(
        cls, name: str, recall: float, figures: dict[str, Any], answers: Sequence[Event] = ()
    ) -> Self:
        """From `search_figures`, after further ``answers`` of which none was a find."""
        left, remaining = figures["answers_left"], figures["remaining"]
        return cls(
            kind="find",
            name=name,
            recall=recall,
            read=figures["read"] + len(answers),
            ranked=figures["ranked"] + sum(answer.reason == LIKELY for answer in answers),
            draws=figures["draws"] + sum(answer.reason == "audit" for answer in answers),
            run=figures["run"] + len(answers),
            curve=[(read, found) for read, found in figures["curve"]],
            remaining=remaining and dict(zip(("estimate", "low", "high"), remaining, strict=True)),
            unanswered=len(figures["unanswered"]),
            answers_left=left and max(1, left - len(answers)),
            backed=figures.get("backed", False),
            **{key: figures[key] for key in _KEPT},
        )

    @property
    def tally(self) -> str:
        found = f"Found {counted(self.found, 'row')} of the class {self.name}"
        found += f" ({counted(self.found_copies, 'duplicate')} included)" * bool(self.found_copies)
        found += f" in {counted(self.read, 'item')} read"
        return found + (f", none in the last {self.run:,}." if 0 < self.run < self.read else ".")

    @property
    def outlook(self) -> list[str]:
        said = [f"The test of a recall under {percent_down(self.recall)} gives {self.p_words}."]
        if not (self.draws or self.reached):
            said = ["The stopping test has not begun."]
        return self.still_to_find + said

    @property
    def still_to_find(self) -> list[str]:
        if not self.remaining:
            return []
        left = "Estimated still to find: {estimate:,} (95% interval {low:,} to {high:,})."
        if not self.backed:
            left = (
                "Still to find, of rows like those found: about {estimate:,} ({low:,} to {high:,})."
            )
        return [f"{left.format(**self.remaining)} {self.caveat}".strip()]

    @property
    def caveat(self) -> str:
        if self.backed or not self.remaining:
            return ""
        more = "More" if self.reached else "Many more"
        return f"{more} may be left, since only random draws can rule out rows of another sort."

    @property
    def p_words(self) -> str:
        return f"p = {self.p_value:.3f}" if self.p_value >= 0.001 else "p < 0.001"


def finding_of(status: Status) -> Finding:
    assert isinstance(status.goal, Finding)
    return status.goal


def search_figures(reading: Reading, recall: float) -> dict[str, Any]:
    """As JSON. It needs no NumPy, since a key press may wait for it."""
    found, draws = reading.found, reading.draws
    missed = too_many_missed(found, recall)
    evidence = weigh(draws, found, missed)
    certain = reading.unread < missed
    reached = certain or evidence.best >= ENOUGH
    totals = accumulate(item.finds for item in reading.items)
    pairs = enumerate(zip(reading.items, totals, strict=True), 1)
    finds = [(read, total) for read, (item, total) in pairs if item.finds]
    last = finds[-1][0] if finds else 0
    curve = _without_file_order(finds, reading)
    needed = 0 if reached else draws_needed(evidence, reading.unread, missed)
    # To rule out a single row, draws must cover 95% of the rest: better read it all, best first.
    checking = needed > 0 and missed > 1 and _has_dried_up(reading, missed)
    return {
        "reached": reached,
        "found": found,
        "found_copies": found - len(finds),
        "read": len(reading.items),
        "ranked": sum(item.reason == LIKELY for item in reading.items),
        "imported": sum(item.reason is None for item in reading.items),
        "unread": reading.unread,
        "run": sum(item.reason is not None for item in reading.items[last:]),
        "curve": curve[::-1][:: len(curve) // _CURVE_POINTS + 1][::-1],
        "p_value": 0.0 if certain else evidence.p_value,
        "draws": sum(draw.find is not None for draw in draws),
        "drawn_finds": sum(bool(draw.find) for draw in draws),
        "unanswered": sorted({draw.item for draw in draws if draw.find is None}),
        "answers_left": needed if checking or not needed else None,
        "checking": checking,
    }


def remaining_figures(reading: Reading, remaining: Sequence[int] | None) -> dict[str, Any]:
    """The estimate, low and high, and whether the high would stand if the ranking were useless."""
    backed = remaining is not None and (
        remaining[-1] >= reading.unread
        or weigh(reading.draws, reading.found, remaining[-1] + 1).best >= ENOUGH
    )
    return {"remaining": remaining, "backed": backed}


def _without_file_order(finds: list[tuple[int, int]], reading: Reading) -> list[tuple[int, int]]:
    """Nobody knows in what order imported rows were read, so their finds count at their end."""
    asked = [n for n, item in enumerate(reading.items) if item.reason is not None]
    asked.append(len(reading.items))

    def place(read: int) -> int:
        return max(read, asked[bisect_left(asked, read - 1)])

    return [*{place(read): total for read, total in finds}.items()]


def _has_dried_up(reading: Reading, missed: int) -> bool:
    """Whether a random draw now brings the end nearer than the ranking's next item would.

    An item that the ranking chose proves nothing, but each find that it takes out of the draws'
    way saves some unread / missed of them. Any rule would leave the test sound.
    """
    ranked = [item.finds > 0 for item in reading.items if item.reason not in (None, "audit")]
    window = round(_PATIENCE * reading.unread / (missed + 4))
    if len(ranked) <= window or sum(ranked[len(ranked) - window :]) > min(
        _DRY_FINDS, sum(ranked) / 2
    ):
        return False
    last = max((n for n, item in enumerate(reading.items) if item.finds), default=-1)
    followed = sum(item.reason == LIKELY for item in reading.items[last + 1 :])
    return last < 0 or followed >= min(_FOLLOW_UP, window)
