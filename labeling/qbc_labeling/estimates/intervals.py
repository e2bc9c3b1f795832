"""The plain values that figures come as. The screen reads these before NumPy is loaded."""

from typing import Any, NamedTuple, Self

Z = 1.96


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def saved(cls, figures: dict[str, Any], name: str = "accuracy") -> Self | None:
        """One of a round's figures, if it has it."""
        return cls(**figures[name]) if figures.get(name) else None


class Advice(NamedTuple):
    state: str  # "unknown", "go_on" or "stop"
    text: str


def wilson(share: float, count: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share seen in ``count`` draws."""
    pull = Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    half = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return float(min(max(middle - half, 0), share)), float(min(max(middle + half, share), 1))
