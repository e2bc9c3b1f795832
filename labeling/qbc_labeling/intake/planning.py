"""What an import will do, worked out from the start of a file before anything is written."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qbc_labeling.columns import LABEL, Column, Role
from qbc_labeling.encoders.names import extra_missing, runtimes
from qbc_labeling.goals import chosen_goal, classes_for
from qbc_labeling.intake.answer_columns import AnswerWarning, is_answer_name, looks_like_answer
from qbc_labeling.intake.class_names import ClassFinder
from qbc_labeling.intake.column_guesses import Guesser
from qbc_labeling.intake.column_lookup import (
    asked_confidences,
    asked_uses,
    check_features,
    check_use,
    find_column,
)
from qbc_labeling.intake.declared_classes import declared_classes
from qbc_labeling.intake.descriptions import describe_columns, describe_format, left_out_notices
from qbc_labeling.intake.import_options import ImportOptions, OneOrMore, as_list
from qbc_labeling.intake.label_columns import SEVERAL_COLUMNS, LabelColumns, verdict_column
from qbc_labeling.intake.label_traces import only_on_labelled
from qbc_labeling.intake.rule_files import read_rules
from qbc_labeling.intake.vote_columns import VoteCells
from qbc_labeling.kinds import giving, need_vectors
from qbc_labeling.kinds.label_cells import label_parts
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row, Source, open_source

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ImportOptions", "ImportPlan", "plan_import"]

_SAMPLE_ROWS, _SAMPLE_CELLS = 5000, 50_000


def plan_import(
    source: str | os.PathLike[str] | pd.DataFrame, options: ImportOptions | None = None
) -> ImportPlan:
    options = options or ImportOptions()
    if options.rename:
        raise QbcError("A new session keeps its file's column names; leave out rename.")
    if not 0 <= options.seed < 2**32:
        raise QbcError(f"The seed cannot be {options.seed}; use a number from 0 to {2**32 - 1}.")
    opened = open_source(source, options)
    rows = max(200, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(opened.names))))
    sample = opened.head(rows)
    if not sample or not opened.names:
        hint = ", or pass --no-header" if opened.understood.get("header") else ""
        raise QbcError(f"There are no rows to label in {opened.title}; check it{hint}.")
    named = [name for names, _, _ in options.column_uses() for name in as_list(names)]
    if any(name not in opened.names for name in named if name) and opened.find_late_columns():
        sample = opened.head(rows)
    return ImportPlan(opened, options, sample, whole=len(sample) < rows)


class ImportPlan:
    """A source with its columns and classes. ``set_column`` and ``set_classes`` change it."""

    def __init__(
        self, source: Source, options: ImportOptions, sample: list[Row], *, whole: bool
    ) -> None:
        self.source, self.options, self.sample = source, options, sample
        self.whole = whole  # the sample is all of the source
        self.class_notices: list[str] = []
        self.declared = declared_classes(options, self.class_notices)
        self.goal = chosen_goal(
            options.target, options.target_predicted, options.find, options.recall
        )
        self.rules = read_rules(options.rules_file)
        self._guesser = Guesser(source, options, sample, whole=whole)
        self._guesses = {name: self._guesser.guess(name) for name in source.names}
        self._apply_options()
        if not self.declared and not self.label_names and len(self.classes) < 2:
            self.declared = classes_for(self.goal, options.answers)
        if whole and self.label_names:  # else the full pass decides
            names = self.class_finder().names_in(sample, source.names, self.label_names)
            pairs = list(zip(sample, names, strict=True))
            self.leave_out_bookkeeping([r for r, n in pairs if n], [r for r, n in pairs if not n])

    @property
    def columns(self) -> list[Column]:
        return [guess.column for guess in self._guesses.values()]

    @property
    def preview(self) -> list[Row]:
        return self.sample[:5]

    @property
    def classes(self) -> dict[str, str]:
        """Name → description: those declared, then those that the sample shows."""
        return self.classes_with(self._sample_labels().found, self._sample_votes())

    def classes_with(self, labelled: Sequence[str], votes: VoteCells) -> dict[str, str]:
        """Votes and rules name classes only where none are declared."""
        classes = self.declared | dict.fromkeys(labelled, "")
        if not self.declared:
            named = [*votes.classes(classes), *(rule.label for rule in self.rules)]
            by_key = {class_key(name): name for name in reversed([*classes, *named])}
            classes |= dict.fromkeys((by_key[class_key(name)] for name in named), "")
        return classes

    @property
    def notices(self) -> list[str]:
        return [*self.source.notices, *self.column_notices(), *self._sample_labels().notices()]

    @property
    def warnings(self) -> list[str | AnswerWarning]:
        return [*self.column_warnings(), *self._sample_labels().warnings()]

    @property
    def wants_embeddings(self) -> bool:
        return self.options.embed or bool(self.options.embed_model)

    @property
    def has_text(self) -> bool:
        return bool(giving("embedding", self.columns))

    def describe(self) -> list[str]:
        """What was understood, a line for the file and one for each sort of column."""
        return [describe_format(self.source), *describe_columns(self.columns)]

    def set_classes(self, classes: OneOrMore | Mapping[str, str]) -> None:
        self.declared = declared_classes(ImportOptions(classes=classes))

    def set_column(self, name: str, *, role: Role | None = None, kind: str | None = None) -> None:
        """A new label or id column takes over from the old one, which is then ignored."""
        name = find_column(name, self.source)
        guess = self._guesses[name]
        check_use(name, role, kind)
        if kind is not None:
            fresh = self._guesser.guess(name, kind)
            guess.notices, guess.chosen_kind = fresh.notices, kind
            role = role or guess.column.role
            guess.column = fresh.column
        if role and role in self.single_roles and (old := self.position_of(role)) is not None:
            self.set_column(self.source.names[old], role="ignore")
        if role is not None:
            guess.column = replace(guess.column, role=role, left_out=None)
            guess.chosen_role = True
        self._leave_out_label_parts()

    def check(self) -> None:
        """Raise unless a session can be made from this plan."""
        if self.position_of("feature") is None:
            raise QbcError(
                f"No column of {self.source.title} is left to learn from; name one with "
                "--text-column or --kind, or ignore fewer."
            )
        check_features(self.source.understood, self.columns)
        self.check_installed()

    def check_installed(self) -> None:
        if need_vectors(self.columns) and "torch" not in runtimes():
            raise extra_missing(for_images=True)

    @property
    def single_roles(self) -> set[Role]:
        """Those that only one column can have."""
        return {"id"} if self.options.answers.several else {"id", "label"}

    def position_of(self, role: Role) -> int | None:
        return next((n for n, column in enumerate(self.columns) if column.role == role), None)

    def class_finder(self) -> ClassFinder:
        answers = self.options.answers
        gaps, sought = as_list(self.options.gaps or ()), [*classes_for(self.goal, answers)][:1]
        columns = LabelColumns(answers, blank_is_no_tags=self.options.blank_is_no_tags)
        return ClassFinder(self.declared, columns, gaps, sought)

    @property
    def label_names(self) -> list[str]:
        return [column.name for column in self.columns if column.role == "label"]

    def may_vary(self, column: Column) -> bool:
        """Whether it becomes a feature if later rows show that it is not constant after all."""
        unwanted = column.name in self.source.unnamed and column.left_out == "empty"
        answer = is_answer_name(column.name)
        return column.left_out in ("constant", "empty") and not unwanted and not answer

    def reconsider(self, name: str, later_cells: Sequence[Any]) -> Column:
        """Make a column a feature, of the kind that the sample and later cells show together."""
        self._guesses[name] = self._guesser.revised(self._guesses[name], later_cells)
        return self._guesses[name].column

    def leave_out_bookkeeping(self, labelled: Sequence[Row], others: Sequence[Row]) -> bool:
        """Leave out the features that only labelled rows fill, unless none would remain."""
        features = [
            (n, g) for n, g in enumerate(self._guesses.values()) if g.column.role == "feature"
        ]
        found = [
            guess
            for n, guess in features
            if not guess.chosen_role
            and only_on_labelled(guess.column, [r[n] for r in labelled], [r[n] for r in others])
        ]
        if len(found) == len(features):
            return False
        for guess in found:
            guess.column = replace(guess.column, role="ignore", left_out="bookkeeping")
        return bool(found)

    def widen(self) -> None:
        """Take in the columns that the source has found since."""
        for name in self.source.names[len(self._guesses) :]:
            self._guesses[name] = self._guesser.guess(name)
        self._leave_out_label_parts()

    def column_notices(self) -> list[str]:
        features = [guess for guess in self._guesses.values() if guess.column.role == "feature"]
        doubts = [notice for guess in features for notice in guess.notices]
        if len(doubts) > 5:
            doubts[4:] = [f"There are {len(doubts) - 4} more such guesses in other columns."]
        if self.wants_embeddings and not self.has_text:
            doubts.append("There is no text column to embed, so --embed has no effect.")
        return self.class_notices + doubts + self._image_notices() + left_out_notices(self.columns)

    def column_warnings(self) -> list[AnswerWarning]:
        classes = list(self.classes)
        # An export's own labels do not account for the column that it was first imported from.
        labelled = self.position_of("label") is not None and LABEL not in self._guesses
        return [
            AnswerWarning(column.name)
            for column in self.columns
            if column.role == "feature" and self._looks_like_answer(column, classes, labelled)
        ]

    def sample_cells(self, name: str) -> list[Any]:
        return self._guesser.cells(name)

    def _image_notices(self) -> list[str]:
        has_images, subfolders = giving("pixels", self.columns), self._guesses.get("folder")
        if self.options.image_model and not has_images:
            return ["There is no column of images, so --image-model has no effect."]
        if has_images and not need_vectors(self.columns) and "torch" not in runtimes():
            return [f"{extra_missing(for_images=True)} Until then they are only shown."]
        if self.source.rows_are_files and subfolders and subfolders.column.role == "ignore":
            return ["If the subfolders are classes, --label-column folder takes them as labels."]
        return []

    def _apply_options(self) -> None:
        uses = asked_uses(self.options, self.source)
        if sum(role == "label" for role, _ in uses.values()) > 1 and not self.options.multi_label:
            raise QbcError(SEVERAL_COLUMNS)
        for name, (role, kind) in uses.items():
            self.set_column(name, role=role, kind=kind)
        for name, voter in asked_confidences(self.options, self.source).items():
            self._guesses[name].column = replace(self._guesses[name].column, voter=voter)
        if self.options.label_column is None and LABEL in self._guesses and LABEL not in uses:
            self.set_column(LABEL, role="label")
        if self.position_of("feature") is None:  # better a poor feature than none
            for column in self.columns:
                if column.left_out in ("id", "constant"):
                    self.set_column(column.name, role="feature")

    def _leave_out_label_parts(self) -> None:
        names = [*self._guesses]
        parts = [part for label in self.label_names for part in label_parts(label, names)]
        for name in filter(None, [*parts, *(verdict_column(n, names) for n in self.label_names)]):
            if not (guess := self._guesses[name]).chosen_role:
                guess.column = replace(guess.column, role="ignore", left_out="labels")

    def _sample_votes(self) -> VoteCells:
        votes = VoteCells(self.columns, self.options.answers)
        votes.see(self.sample)
        return votes

    def _sample_labels(self) -> ClassFinder:
        finder = self.class_finder()
        finder.names_in(self.sample, self.source.names, self.label_names)
        return finder

    def _looks_like_answer(self, column: Column, classes: list[str], labelled: bool) -> bool:
        names = self.source.names
        if column.name == "folder" and self.source.understood["format"] == "folder":
            return not labelled
        place = "last" if column.name == names[-1] else "first" if column.name == names[0] else None
        return looks_like_answer(
            None if column.name in self.source.unnamed else column.name,
            self.sample_cells(column.name),
            classes,
            place=place,
            labelled=labelled,
        )
