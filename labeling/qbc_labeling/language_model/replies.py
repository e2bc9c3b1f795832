"""The class that a reply names. A name inside a sentence never counts: it may follow a "not"."""

import re
from collections.abc import Mapping

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.model.vote_table import code_in
from qbc_plugin.arrays import NO_CLASS

# Some chat templates write the opening tag themselves, and a reply that is cut has no closing one.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_FENCE = re.compile(r"\A```\w*\n|```\Z")
_ANNOUNCED = re.compile(
    r"""[{\s*#"']*(?:the\ |final\ )?(?:answer|class|classification|category|label)
    (?:\ is\b:?|[*"']*\s?:)([^\n}]*)\s*}?""",
    re.IGNORECASE | re.VERBOSE,
)


def class_of_reply(
    text: str, spellings: Mapping[str, int], *, cut: bool = False, answer_type: str = "one_class"
) -> int | None:
    """The answer's code, if it is clear. The last line of a ``cut`` reply may hold half a name."""
    text = _FENCE.sub("", _THOUGHTS.sub("", text.rpartition("\n")[0] if cut else text).strip())
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    announced = [match[1] for part in (text, *lines) if (match := _ANNOUNCED.fullmatch(part))]

    def classes(parts: list[str]) -> set[int]:
        return {code_in(part, spellings, ANSWER_TYPES[answer_type]) for part in parts} - {NO_CLASS}

    answers = classes([*lines[:1], *announced])
    return answers.pop() if len(answers) == 1 and classes(lines) <= answers else None
