"""A session that is not made yet: the options given, and the choices made on the first screen."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from qbc_labeling.columns import Role
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import ImportPlan
from qbc_plugin.errors import QbcError
from qbc_tui import aims
from qbc_tui.aims import CLASSES, COLUMN, Aim, Question


class Draft:
    """Each choice plans the import afresh, so that one that is taken back leaves no trace."""

    def __init__(self, plan: ImportPlan) -> None:
        self.plan, self.given = plan, plan.options
        self.aim, self.answers = aims.first_aim(plan), aims.first_answers(plan)
        self._see_what_applies()
        self._edits: list[tuple[str, Role | None, str | None]] = []
        self._planned_for: tuple[ImportOptions, str | None] = plan.options, None

    @property
    def questions(self) -> tuple[Question, ...]:
        return () if self.aim in self.obstacles else self.aim.questions

    @property
    def checked_column(self) -> str | None:
        return (self.answers[COLUMN] or None) if COLUMN in self.questions else None

    @property
    def unanswered(self) -> list[Question]:
        """The questions that must still be answered. The file may give the classes."""
        return [
            question
            for question in self.questions
            if not (self.answers[question] or question in self.aim.optional)
            and not (question == CLASSES and self.plan.classes)
        ]

    def choose(self, aim: Aim) -> None:
        self.aim = aim
        self.preview()

    def set_options(self, **changes: Any) -> None:
        before, self.given = self.given, replace(self.given, **changes)
        try:
            self.preview()
        except QbcError:
            self.given = before
            raise
        self._see_what_applies()  # too many values for classes may be few tags
        self.preview()

    def set_column(self, name: str, *, role: Role | None = None, kind: str | None = None) -> None:
        if name == self.checked_column:
            raise QbcError(f"{name!r} is the column to check; choose another first.")
        self.plan.set_column(name, role=role, kind=kind)
        self._edits.append((name, role, kind))

    def preview(self) -> None:
        """Bring the plan up to date, but for the goal, whose answers may be half typed."""
        self._plan(aims.CLASSIFY.options(self.given, self.answers))

    def finish(self) -> ImportPlan:
        """The plan that the same options on the command line would give."""
        self._plan(self.aim.options(self.given, self.answers))
        self.plan.check()
        return self.plan

    def _see_what_applies(self) -> None:
        likely = aims.likely_label_columns(self.plan)
        names = list(dict.fromkeys([*likely, *aims.possible_label_columns(self.plan)]))
        obstacles = ((aim, aim.obstacle(self.plan, names)) for aim in aims.AIMS)
        self.obstacles: dict[Aim, str] = {aim: why for aim, why in obstacles if why}
        self.columns_to_check = names
        if self.answers[COLUMN] not in names:
            self.answers[COLUMN] = names[0] if likely or len(names) == 1 else ""

    def _plan(self, options: ImportOptions) -> None:
        if (wanted := (options, self.checked_column)) != self._planned_for:
            plan = ImportPlan(self.plan.source, options, self.plan.sample, whole=self.plan.whole)
            for name, role, kind in self._edits:
                plan.set_column(name, role=role, kind=kind)
            if self.checked_column:
                plan.set_column(self.checked_column, role="vote")
            self.plan, self._planned_for = plan, wanted
        if not options.find:  # which has given the plan its own classes
            typed = self.answers[CLASSES] if CLASSES in self.questions else ""
            self.plan.set_classes(typed if typed.strip(", ") else [])
