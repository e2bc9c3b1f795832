"""What each column of a session holds and what it is for."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["feature", "label", "id", "show", "ignore"]
Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class Column:
    """A source column. Sessions save these fields as JSON."""

    name: str
    role: Role = "feature"
    kind: Kind = "text"

    @property
    def shown(self) -> bool:
        return self.role in ("feature", "id", "show")
