"""What a user can say about a file that is to be imported."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import Role
from qbc_labeling.encoders.names import Names
from qbc_plugin.errors import QbcError
from qbc_storage.files.source import ReadOptions

OneOrMore = str | Sequence[str]
# Those that an existing session can take too: the columns' uses, and how their cells are written.
USE_OPTIONS = (
    "id_column",
    "text_column",
    "show_column",
    "ignore",
    "kinds",
    "vote_column",
    "vote_confidence",
)
GOAL_OPTIONS = ("target", "target_predicted", "find", "recall")
CELL_OPTIONS = ("decimal", "gaps", "date_format")


@dataclass(frozen=True, kw_only=True)
class ImportOptions(ReadOptions):
    """The command line's import options. Where several columns may be named, so may one."""

    classes: OneOrMore | Mapping[str, str] | None = None  # names, "a,b", or name → description
    classes_file: str | os.PathLike[str] | None = None
    label_column: OneOrMore | None = None  # with tags, also a column of 0 and 1 for each
    multi_label: bool = False
    blank_is_no_tags: bool = False
    id_column: str | None = None
    text_column: OneOrMore = ()
    show_column: OneOrMore = ()
    ignore: OneOrMore = ()
    kinds: Mapping[str, str] = field(default_factory=dict)  # these columns are features
    rename: Mapping[str, str] = field(default_factory=dict)  # a further file's name → the session's
    decimal: str | None = None
    gaps: OneOrMore | None = None
    date_format: str | None = None
    seed: int = 0
    embed: bool = False
    embed_model: Names = None
    image_model: Names = None
    image_folder: str | os.PathLike[str] | None = None  # where relative paths of images start
    target: float | str | None = None  # 0.97 or "97%"
    target_predicted: bool = False
    find: str | None = None  # a class
    recall: float | str | None = None
    highlight: OneOrMore = ()
    vote_column: OneOrMore = ()
    vote_confidence: Mapping[str, str] = field(default_factory=dict)  # vote column → its column
    rules_file: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise QbcError(f"{self.decimal!r} is not a decimal mark; use . or a comma.")

    @property
    def answers(self) -> AnswerType:
        """Of a new session."""
        return ANSWER_TYPES["tags" if self.multi_label else "one_class"]

    def folder_or(self, usual: str | None) -> str | None:
        """Where the relative paths of images start."""
        given = self.image_folder
        return usual if given is None else os.path.realpath(os.path.expanduser(given))  # noqa: PTH111

    def column_uses(self) -> list[tuple[OneOrMore, Role, str | None]]:
        """The columns that are named, each with the role and any kind that is asked for it."""
        return [
            *((name, "feature", kind) for name, kind in self.kinds.items()),
            (self.text_column, "feature", "text"),
            (self.show_column, "show", None),
            (self.ignore, "ignore", None),
            ([*as_list(self.vote_column), *self.vote_confidence], "vote", None),
            ([*self.vote_confidence.values()], "confidence", "number"),
            (() if self.id_column is None else [self.id_column], "id", None),
            (() if self.label_column is None else self.label_column, "label", None),
        ]


def as_list(names: OneOrMore) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]
