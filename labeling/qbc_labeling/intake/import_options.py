"""What a user can say about a file that is to be imported."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from qbc_storage.files.options import ReadOptions

OneOrMore = str | Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ImportOptions(ReadOptions):
    """The command line's import options. Where several columns may be named, so may one."""

    classes: OneOrMore | Mapping[str, str] | None = None  # names, "a,b", or name → description
    classes_file: str | os.PathLike[str] | None = None
    label_column: str | None = None
    id_column: str | None = None
    text_column: OneOrMore = ()
    show_column: OneOrMore = ()
    ignore: OneOrMore = ()
    kinds: Mapping[str, str] = field(default_factory=dict)  # these columns are features
    decimal: str | None = None
    gaps: OneOrMore | None = None
    date_format: str | None = None
    seed: int = 0
    embed: bool = False
    embed_model: str | None = None


def as_list(names: OneOrMore) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]
