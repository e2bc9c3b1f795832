"""Why a row gets its class, as `Session.explain` returns it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from qbc_labeling.display import visible
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.model.voter import with_class
from qbc_storage.phrases import percent, short_list

_VALUE_LENGTH, _ROW_LENGTH = 40, 70
_NAMED_MEMBERS = 4
NO_FEATURE = "No single word or column counts for much here."
NO_TAG = "Nothing in it speaks enough for any tag."


class Feature(NamedTuple):
    kind: Literal["word", "column", "vote"]
    name: str  # the word, the column or the voter
    column: str | None  # that holds it; None for a vote
    value: Any  # the word, the cell or the vote
    supports: str  # the predicted class, or one of the predicted tags
    weight: float  # how far the log-odds of that class fall without it

    def __str__(self) -> str:
        if self.kind == "column":
            return f"{self.name} = {as_text(self.value)[:_VALUE_LENGTH] or 'blank'}"
        if self.kind == "vote":
            said = self.name if self.value == self.supports else with_class(self.name, self.value)
            return f"the vote of “{said}”"
        return f'"{self.name}"'


class Neighbour(NamedTuple):
    row: int
    label: Any
    values: dict[str, Any]  # the columns that a person may see


class MemberVote(NamedTuple):
    name: str
    weight: float  # its share of the committee
    vote: Any  # on a row that the model learned from, its held-out vote, or None if it has none


class Share(NamedTuple):
    name: str  # of a class or tag
    share: float  # the members' weighted mean for it: the largest wins, and any tag over a half
    members: tuple[str, ...]  # those that chose it


@dataclass(frozen=True)
class Explanation:
    """Rows are counted from 0. ``notes`` say what could not be explained, and why."""

    row: int
    label: Any = None  # its own, or a copy's
    prediction: Any = None  # a class or a list of tags
    confidence: float | None = None
    held_out: Any = None  # if the model learned from this row: its prediction without that label
    features: tuple[Feature, ...] = ()  # for each class of the prediction, the weightiest first
    nearest: tuple[Neighbour, ...] = ()  # the nearest first
    members: tuple[MemberVote, ...] = ()  # the weightiest first
    notes: tuple[str, ...] = ()
    shares: tuple[Share, ...] = ()  # the largest first; held out, like the members' votes

    @property
    def verdict(self) -> str:
        """The label and the prediction, in a sentence or two."""
        said = [] if self.label is None else [f"It is labelled {self.label}."]
        if self.held_out is not None:
            too = " too" * (self.held_out == self.label)
            said.append(f"Without that label, the model would predict {self.held_out}{too}.")
            if self.prediction != self.label:
                said.append(f"With it, the model predicts {self.prediction}.")
        elif self.confidence is not None:
            said.append(f"The model predicts {self.prediction}, {percent(self.confidence)} sure.")
        return " ".join(said)

    @property
    def members_heading(self) -> str:
        held_out = ", without this label" * (self.held_out is not None)
        return f"How the members voted, by weight and sureness{held_out}"

    def features_by_class(self) -> dict[str, list[Feature]]:
        groups: dict[str, list[Feature]] = {}
        for feature in self.features:
            groups.setdefault(feature.supports, []).append(feature)
        return groups

    def tally(self) -> list[tuple[str, float, str]]:
        """The `shares`, each with its members in short."""
        return [
            (name, share, f"chosen by {short_list(by, _NAMED_MEMBERS) or 'no member alone'}")
            for name, share, by in self.shares
        ]

    def cells(self) -> list[Any]:
        """For an export, under `columns.EXPLAINING`. It counts rows from 1, as the screen does."""
        groups = self.features_by_class().items()
        parts = (
            [f"{name}: {', '.join(map(str, features))}" for name, features in groups]
            or [note for note in self.notes if note in (NO_FEATURE, NO_TAG)],
            [f"row {near.row + 1} ({near.label})" for near in self.nearest],
            [f"{vote} ({share:.0%})" for vote, share, _ in self.tally()],
        )
        return ["; ".join(part) or None for part in parts]

    def __str__(self) -> str:
        sections = {
            f"What counts most for {name}": [f"{f.weight:5.2f}  {f}" for f in features]
            for name, features in self.features_by_class().items()
        }
        sections["The nearest labelled rows"] = [
            f"row {row} ({label}): {_cells_in_short(values)}" for row, label, values in self.nearest
        ]
        sections[self.members_heading] = [
            f"{share:4.0%} {vote}: {names}" for vote, share, names in self.tally()
        ]
        lines = [f"Row {self.row}. {self.verdict}".strip()]
        for heading, entries in sections.items():
            lines += [f"{heading}:", *(f"  {entry}" for entry in entries)] if entries else []
        return "\n".join(visible(line, one_line=True) for line in (*lines, *self.notes))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(str(self))


def _cells_in_short(values: dict[str, Any]) -> str:
    text = " ".join(", ".join(map(as_text, values.values())).split())
    return text if len(text) <= _ROW_LENGTH else f"{text[: _ROW_LENGTH - 1]}…"
