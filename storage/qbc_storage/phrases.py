"""Words that messages at every layer share."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """``1 row``, ``1,200 rows``, ``3 classes``."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def short_list(words: Iterable[str], most: int = 6) -> str:
    """A list for a sentence, cut short if it is long."""
    listed = [word if len(word) <= 80 else word[:79] + "…" for word in words]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def percent(estimate: float) -> str:
    """An estimate is never sure enough to be called 100%."""
    return ">99%" if estimate >= 0.995 else f"{estimate:.0%}"


def percent_down(share: float) -> str:
    """Rounded down, as a guarantee must be. The small term keeps 0.57 from reading as 56.9%."""
    steps = 10_000 if share > 0.99 else 1000
    return f"{int(share * steps + 1e-6) * 100 / steps:g}%"
