"""The one error family that commands and screens turn into words."""


class QbcError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""
