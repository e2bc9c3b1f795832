"""What an answer can be. Each type is one module, listed here.

The layers above keep a table by these names for what they do differently: `learners.committee` for
the fit, `estimates.figures` for the figures, and the screen and the report for their parts.
"""

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.answers.one_class import OneClass
from qbc_labeling.answers.tags import Tags

ANSWER_TYPES: dict[str, AnswerType] = {each.name: each for each in (OneClass(), Tags())}
