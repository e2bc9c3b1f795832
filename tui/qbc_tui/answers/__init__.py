"""How each type of answer is given at the keyboard. Each is one module, listed here by its name."""

from qbc_tui.answers.base import AnswerInput
from qbc_tui.answers.one_class import ClassInput
from qbc_tui.answers.tags import TagInput

ANSWER_INPUTS: dict[str, type[AnswerInput]] = {"one_class": ClassInput, "tags": TagInput}
