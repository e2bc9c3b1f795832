"""What a person may want from a new file, what each aim must ask, and the options that it means."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple

from qbc_labeling.columns import Column
from qbc_labeling.goals.find_all import DEFAULT_RECALL
from qbc_labeling.goals.target import parse_share
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.kinds.cells import stripped
from qbc_plugin.errors import QbcError

_MOST_NAMES, _MOST_NUMBERS, _LONGEST_NAME = 200, 20, 60


class Question(NamedTuple):
    text: str
    example: str  # shown in the empty field
    if_unanswered: str


CLASSES = Question(
    "What are the classes?",
    "with commas between, as in: spam, not spam",
    "Type the classes first. If you don't know them yet, choose Explore.",
)
TAGS = Question(  # how `CLASSES` is put where an item can have several
    "What are the tags?",
    "with commas between, as in: billing, urgent",
    "Type the tags first. If you don't know them yet, choose Explore.",
)
SHARE = Question("How much must be right?", "as in: 97%", "Type the share that must be right.")
SOUGHT = Question("What are you looking for?", "as in: relevant", "Type a name for what you seek.")
COLUMN = Question("Which column holds them?", "choose with ← and →", "Choose a column with ← or →.")
Answers = Mapping[Question, str]


class Aim:
    title: ClassVar[str]
    summary: ClassVar[str]
    questions: ClassVar[tuple[Question, ...]] = ()
    optional: ClassVar[tuple[Question, ...]] = ()
    opens_topics: ClassVar[bool] = False

    def hint(self, given: ImportOptions) -> str:
        raise NotImplementedError

    def obstacle(self, plan: ImportPlan, label_columns: list[str]) -> str | None:
        """Why it does not apply to this file, in a line."""
        return None

    def options(self, given: ImportOptions, answers: Answers) -> ImportOptions:
        """The command line's options, less any that this aim rules out, and with its own."""
        return replace(given, find=None, recall=None)


class Classify(Aim):
    title, summary = "Classify the file", "answer a few rows, and qbc fills in the rest"
    questions = optional = (CLASSES,)

    def hint(self, given: ImportOptions) -> str:
        return "If you don't know them yet, enter shows the file's topics."

    def options(self, given: ImportOptions, answers: Answers) -> ImportOptions:
        return replace(given, target=None, target_predicted=False, find=None, recall=None)


class Guarantee(Aim):
    title, summary = "Guarantee an accuracy", "answer until a share of the rows is proved right"
    questions = (CLASSES, SHARE)

    def hint(self, given: ImportOptions) -> str:
        rows = "the predicted rows" if given.target_predicted else "all the rows"
        return f"The share is of {rows}. A higher one takes more answers."

    def options(self, given: ImportOptions, answers: Answers) -> ImportOptions:
        return replace(given, target=_share(answers[SHARE]), find=None, recall=None)


class Find(Aim):
    title, summary = "Find all of something", "read the likeliest rows first, until few are left"
    questions = (SOUGHT,)

    def hint(self, given: ImportOptions) -> str:
        recall = parse_share(given.recall or DEFAULT_RECALL)
        return f"You say whether each row is one. qbc tells you when {100 * recall:g}% are found."

    def options(self, given: ImportOptions, answers: Answers) -> ImportOptions:
        if "," in answers[SOUGHT] and answers[SOUGHT] != given.find:
            raise QbcError("Name one thing to find, with no comma; qbc adds its opposite.")
        return replace(given, target=None, target_predicted=False, find=answers[SOUGHT])


class Check(Aim):
    title, summary = "Check existing labels", "learn which labels in a column are wrong"
    questions = (COLUMN,)

    def hint(self, given: ImportOptions) -> str:
        if given.target and (share := parse_share(given.target)):
            return f"You answer rows afresh, until the target of {100 * share:g}% is guaranteed."
        return "You answer the doubtful rows afresh, without seeing their old labels."

    def obstacle(self, plan: ImportPlan, label_columns: list[str]) -> str | None:
        if len(plan.columns) < 2:
            return "the file has one column, and labels need another"
        return None if label_columns else "no column has a few values that repeat"


class Explore(Aim):
    title, summary = "Explore", "see groups of like rows, before choosing classes"
    opens_topics = True

    def hint(self, given: ImportOptions) -> str:
        return "Enter shows the file's topics. Name a group to make it a class."


CLASSIFY, GUARANTEE, FIND, CHECK, _ = AIMS = (Classify(), Guarantee(), Find(), Check(), Explore())


def first_aim(plan: ImportPlan) -> Aim:
    """The one that the command line's options point to."""
    if plan.goal:
        return {"guarantee": GUARANTEE, "find": FIND}.get(plan.goal["kind"], CLASSIFY)
    return CHECK if plan.position_of("vote") is not None and plan.classes else CLASSIFY


def first_answers(plan: ImportPlan) -> dict[Question, str]:
    """Those that the options give."""
    share = (plan.goal or {}).get("target")
    return {
        CLASSES: "",
        SHARE: f"{100 * share:.9g}%" if share else "",
        SOUGHT: plan.options.find or "",
        COLUMN: "",
    }


def possible_label_columns(plan: ImportPlan) -> list[str]:
    return [column.name for column in plan.columns if _could_hold_labels(column, plan)]


def likely_label_columns(plan: ImportPlan) -> list[str]:
    """Those that the options name as votes or labels, then those that look like the answer."""
    named = [c.name for role in ("vote", "label") for c in plan.columns if c.role == role]
    with suppress(QbcError):  # labels that cannot be read are complained of on the screen
        named += [warning.column for warning in plan.column_warnings()]
    return named


def _could_hold_labels(column: Column, plan: ImportPlan) -> bool:
    cells = [text for text in stripped(plan.sample_cells(column.name)) if text]
    values, answers = set(cells), plan.options.answers
    if answers.several:
        values = {name for text in values for name in answers.names_in_cell(text)}
    most = min(_MOST_NUMBERS if column.kind == "number" else _MOST_NAMES, len(cells) // 2)
    return (
        column.kind not in ("date", "image")
        and column.role != "confidence"
        and 2 <= len(values) <= most
        and sum(map(len, values)) <= _LONGEST_NAME * len(values)
    )


def _share(typed: str) -> float:
    """A bare 97 can only mean 97%."""
    for text in typed, f"{typed}%":
        with suppress(QbcError):
            if share := parse_share(text):
                return share
    raise QbcError(f"The share is above 0 and at most 100%, such as 97%, not {typed}.")
