"""How a voter fares, as a round saves it and the status gives it."""

from typing import Any, NamedTuple, Self

from qbc_labeling.estimates.intervals import Estimate
from qbc_storage.phrases import percent


class VoterFigures(NamedTuple):
    name: str
    votes: int  # rows that it votes on; from a sample in a large pool
    checked: int  # of them, the items that have a label
    agreed: int  # those were mostly chosen for being hard, so their share is no accuracy
    accuracy: Estimate | None  # over all its votes
    wrong: int | None  # probably, among its votes on the unlabelled rows
    changed: int | None = None  # votes that the labels and the round's predictions go against

    @classmethod
    def saved(cls, figures: dict[str, Any]) -> list[Self]:
        changed = figures.get("changed_votes", {})
        return [
            cls(
                name,
                votes,
                checked,
                agreed,
                accuracy and Estimate(*accuracy),
                wrong,
                changed.get(name),
            )
            for name, votes, checked, agreed, accuracy, wrong in figures.get("voters", ())
        ]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"accuracy": self.accuracy and self.accuracy._asdict()}

    @property
    def sentence(self) -> str:
        name = f"“{self.name}”"
        changes = f" The result changes about {self.changed:,} of them." if self.changed else ""
        if not self.votes:
            return f"{name} votes on no row."
        if self.accuracy is None:
            return f"{name} has {self.votes:,} votes; how many are right is not known yet.{changes}"
        estimate, low, high = self.accuracy
        return (
            f"{name} is right on about {percent(estimate)} of its {self.votes:,} votes (95% "
            f"interval {low:.0%} to {high:.0%}). You found {self.checked - self.agreed:,} wrong, "
            f"and about {self.wrong:,} more of its votes probably are.{changes}"
        )
