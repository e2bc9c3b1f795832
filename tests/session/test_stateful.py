"""A session against a model that keeps a full snapshot for each step."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from qbc_labeling import Session
from tests.session.helpers import new_session

ROWS = 14
SKIPPED = object()
picks = st.integers(0, 100)


class Machine(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.path = shutil.copy(template, Path(self.folder.name) / "s.qbc")
        self.session = Session.open(self.path)
        self.past, self.future, self.made = [], [], 0
        self.classes, self.marks = ["a", "b"], {}

    def teardown(self):
        self.session.close()
        self.folder.cleanup()

    def step(self, classes=None, marks=None):
        self.past.append((self.classes, self.marks))
        self.future = []
        self.classes = self.classes if classes is None else classes
        self.marks = self.marks if marks is None else marks

    def pick(self, n):
        return self.classes[n % len(self.classes)]

    def fresh_name(self):
        self.made += 1
        return f"class {self.made}"

    def replaced(self, old, new):
        marks = {row: new if mark == old else mark for row, mark in self.marks.items()}
        return {row: mark for row, mark in marks.items() if mark is not None}

    @rule(n=picks, skip=st.booleans(), times=st.integers(1, 4))
    def answer_next(self, n, skip, times):
        for _ in range(times):
            item = self.session.next()
            assert (item is None) == (len(self.marks) == ROWS)
            if item is not None:
                assert item.row not in self.marks
                self.session.skip(item) if skip else self.session.label(item, self.pick(n))
                self.step(marks=self.marks | {item.row: SKIPPED if skip else self.pick(n)})

    @rule(row=st.integers(0, ROWS - 1), n=picks)
    def label_any(self, row, n):
        self.session.label(row, self.pick(n))
        self.step(marks=self.marks | {row: self.pick(n)})

    @rule(times=st.integers(1, 3), forward=st.booleans())
    def undo_or_redo(self, times, forward):
        source, target = (self.future, self.past) if forward else (self.past, self.future)
        for _ in range(times):
            action = self.session.redo() if forward else self.session.undo()
            assert (action is not None) == bool(source)
            if source:
                target.append((self.classes, self.marks))
                self.classes, self.marks = source.pop()

    @rule()
    def add_class(self):
        self.session.add_class(name := self.fresh_name())
        self.step(classes=[*self.classes, name])

    @rule(n=picks)
    def rename_class(self, n):
        old, new = self.pick(n), self.fresh_name()
        self.session.rename_class(old, new)
        self.step([new if name == old else name for name in self.classes], self.replaced(old, new))

    @precondition(lambda self: len(self.classes) > 1)
    @rule(n=picks, merge=st.booleans())
    def merge_or_remove_class(self, n, merge):
        old, new = self.pick(n), self.pick(n + 1) if merge else None
        self.session.merge_class(old, new) if merge else self.session.remove_class(old)
        self.step([name for name in self.classes if name != old], self.replaced(old, new))

    @rule()
    def reopen(self):
        self.session.close()
        self.session = Session.open(self.path)

    @invariant()
    def agrees_with_the_model(self):
        marks = {
            entry.item.row: SKIPPED if entry.skipped else entry.item.label
            for entry in self.session.browse.history()
            if entry.skipped or entry.item.label
        }
        assert marks == self.marks
        counts = [(name, list(marks.values()).count(name)) for name in self.classes]
        assert list(self.session.status().classes.items()) == counts


def test_any_sequence_of_actions_agrees_with_the_model(tmp_path):
    new_session(tmp_path / "template.qbc", rows=ROWS).close()
    run_state_machine_as_test(
        lambda: Machine(tmp_path / "template.qbc"),
        settings=settings(max_examples=15, stateful_step_count=30),
    )
