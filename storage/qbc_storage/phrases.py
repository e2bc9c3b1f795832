"""Words that messages at every layer share."""


def counted(number: int, noun: str) -> str:
    """``1 row``, ``1,200 rows``, ``3 classes``."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
