"""When two spellings are the same."""

import re
import unicodedata

_AROUND = " \"'`*“”„‘’«»[]"


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def class_key(name: str) -> str:
    """Equal for class names that differ only in case or spaces, and for 1 and 1.0."""
    key = "".join(folded(name).split())
    return key.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", key) else key


def loose_key(name: str) -> str:
    """Equal for names that differ only in case, and in how their words are joined."""
    return re.sub(r"[\s_]|(?<=[^\W\d])[-.](?=\w)", "", folded(name))


def bare_vote(vote: str) -> str:
    """Without the quotes, stars and full stop that a language model puts around its answer."""
    return vote.strip().lstrip(_AROUND).rstrip(_AROUND + ".!。") or vote


def vote_key(vote: str) -> str:
    return class_key(loose_key(bare_vote(vote)))
