"""What the rounds tell a screen."""

from typing import Literal, NamedTuple


class Update(NamedTuple):
    kind: Literal["started", "finished", "failed", "notice", "embedding"]
    text: str = ""
    done: int = 0
    total: int = 0
