"""What an answer can be. Each type is one module, listed here."""

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.answers.one_class import OneClass

ANSWER_TYPES: dict[str, AnswerType] = {"one_class": OneClass()}
