"""The one error family that commands and screens turn into words."""

from collections.abc import Collection


class QbcError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise QbcError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
