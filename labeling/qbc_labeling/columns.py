"""What each column of a session holds and what it is for."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["feature", "label", "id", "show", "ignore", "vote", "confidence"]
LeftOut = Literal[
    "id", "constant", "empty", "export", "nested", "spill", "bookkeeping", "tool", "labels"
]

# The columns that an export adds. They are never features, and the next export replaces them.
LABEL, SOURCE, CONFIDENCE = "qbc_label", "qbc_source", "qbc_confidence"
ADDED_PREFIX = "qbc_"
TAG_PREFIX = "qbc_tag_"  # before the name of a tag that has a column of 0 and 1


@dataclass(frozen=True)
class Column:
    """A source column. Sessions save these fields as JSON."""

    name: str
    role: Role = "feature"
    kind: str = "text"  # a key of kinds.KINDS
    decimal: str = "."  # the decimal mark of a number column
    gaps: tuple[str, ...] = ()  # cells that mean "unknown", beside blank ones
    date_format: str | None = None  # for strptime; None is ISO 8601
    source_type: str | None = None  # what a typed source called it, so that exports can too
    path: tuple[str, ...] = ()  # its keys in a JSON record, if it was nested
    left_out: LeftOut | None = None  # why it is no feature, unless the user said so
    voter: str | None = None  # the vote column whose confidence it holds
    folders: tuple[str, ...] = ()  # where the files that it names are looked for, in turn

    def __post_init__(self) -> None:
        # JSON gives lists back.
        object.__setattr__(self, "gaps", tuple(self.gaps))
        object.__setattr__(self, "path", tuple(self.path))
        object.__setattr__(self, "folders", tuple(self.folders))

    @property
    def shown(self) -> bool:
        return self.role in ("feature", "id", "show")


ADDED = (Column(LABEL), Column(SOURCE), Column(CONFIDENCE, source_type="double"))
EXPLAINING = (Column("qbc_why"), Column("qbc_nearest"), Column("qbc_members"))
