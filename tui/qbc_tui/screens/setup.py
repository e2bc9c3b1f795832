"""A first run: the file as it was understood, and what is wanted of it. Nothing is saved yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content

from qbc_labeling.columns import Column, Role
from qbc_labeling.encoders.names import extra_missing, runtimes
from qbc_labeling.intake.answer_columns import AnswerWarning
from qbc_labeling.intake.importing import Imported, create_session
from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_text
from qbc_plugin.errors import QbcError
from qbc_storage.location import Where
from qbc_storage.phrases import short_list
from qbc_tui.aims import AIMS, CLASSES, COLUMN, SHARE, SOUGHT, TAGS, Aim, Question
from qbc_tui.draft import Draft
from qbc_tui.lines import KEY, QUIET, clickable, clip, plain, wrapped
from qbc_tui.screens.dialogs import Job, text_field
from qbc_tui.screens.page import Page
from qbc_tui.session_warnings import about_classes, with_remedy
from qbc_tui.widgets.panel import Lines, Paragraph
from qbc_tui.widgets.rows import MOVES, Rows

T = TypeVar("T")
_ROLES: dict[Role, str] = {
    "feature": "learn from",
    "ignore": "ignore",
    "show": "show only",
    "vote": "votes",
    "label": "labels",
    "id": "id",
}
_MOST_NOTES = 4
_CHOSEN = "bold reverse $primary"


class SetupScreen(Page):
    """The keys act either on the aims and their questions, or on the file's columns."""

    CSS_PATH = "setup.tcss"
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar = [
        Binding("enter", "start", "start", priority=True),
        replace(MOVES[0], description="choose"),
        *MOVES[1:],
        Binding("tab", "switch(1)", "questions or columns", priority=True),
        Binding("shift+tab", "switch(-1)", show=False, priority=True),
        Binding("right,space", "change(1)", "change", key_display="←→"),
        Binding("left", "change(-1)", show=False),
        Binding("k", "kind", "kind"),
        Binding("ctrl+e", "embed", show=False, priority=True),
        Binding("ctrl+t", "tags", show=False, priority=True),
        Binding("e", "on_columns('embed')", show=False),
        Binding("t", "on_columns('tags')", show=False),
        Binding("q", "on_columns('app.quit')", show=False),
        Binding("escape", "app.quit", "quit", key_display="esc"),
    ]

    def __init__(
        self, plan: ImportPlan, where: Where, begin: Callable[[Imported, Aim], None]
    ) -> None:
        super().__init__(plan.describe()[0])
        self.draft, self._where, self._begin = Draft(plan), where, begin
        self.list = Rows(self._cells, plan.columns, columns=self._columns)
        self._fields = {
            question: text_field(self.draft.answers[question], question.example)
            for question in (CLASSES, SHARE, SOUGHT)
        }
        self._chooser = Lines(self._chooser_lines)
        self._prompts = {question: Paragraph(question.text) for question in self.draft.answers}
        self._questions = {
            question: Horizontal(prompt, self._fields.get(question, self._chooser), classes="ask")
            for question, prompt in self._prompts.items()
        }
        self._notes, self._hint = Lines(self._note_lines), Lines(self._hint_lines)
        self._aims = Lines(self._aim_lines).add_class("aims")
        self._switches = Lines(self._switch_lines).add_class("switches")
        self._found: list[str] = []
        self._warnings: list[str | AnswerWarning] = []
        self._notices: list[str] = []
        self._warnings_seen = set[str | AnswerWarning]()
        self._on_columns = self._asked_again = False

    @property
    def plan(self) -> ImportPlan:
        return self.draft.plan

    def parts(self) -> ComposeResult:
        yield from (self.list, self._notes, self._aims)
        yield Vertical(*self._questions.values(), self._hint, classes="questions")
        yield self._switches

    def on_mount(self) -> None:
        self._show()
        self._warnings_seen.update(self._warnings)
        if self._found and not (self.draft.unanswered or self.draft.checked_column):
            self._go_to_columns()
        else:
            self._go_to_question()

    async def read_field(self) -> None:
        typed = {question: field.value.strip() for question, field in self._fields.items()}
        if not typed.items() <= self.draft.answers.items():
            self.draft.answers |= typed
            # A list of classes that is still being typed may be no good yet.
            with suppress(QbcError):
                self.draft.preview()
            self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "embed":
            return self.plan.has_text
        if action == "change":
            return self._on_columns or COLUMN in self.draft.questions
        return action not in ("kind", "on_columns") or self._on_columns

    def on_descendant_focus(self) -> None:
        if self.focused:
            self._on_columns = False
            self._redraw()

    async def action_on_columns(self, action: str) -> None:
        """Elsewhere a letter may be the start of a word that was meant for a field."""
        await self.app.run_action(action, self)

    def action_switch(self, steps: int) -> None:
        questions = self.draft.questions
        if self._on_columns:
            self._go_to_question(questions[0 if steps > 0 else -1] if questions else None)
            return
        here = next((n for n, q in enumerate(questions) if self._fields.get(q) is self.focused), 0)
        if 0 <= here + steps < len(questions):
            self._go_to_question(questions[here + steps])
        else:
            self._go_to_columns()

    def action_move(self, steps: int) -> None:
        if self._on_columns:
            self.list.move(steps)
        else:
            self.action_aim(max(0, min(AIMS.index(self.draft.aim) + steps, len(AIMS) - 1)))

    def action_aim(self, place: int) -> None:
        if self.draft.checked_column:  # to which the list has scrolled
            self.list.go_to(0)
        with self._changing():
            self.draft.choose(AIMS[place])
        self._go_to_question()

    def action_choose(self, place: int) -> None:
        again = place == self.list.cursor and self._on_columns
        self._go_to_columns()
        self.list.go_to(place)
        if again:
            self._change_role(1)

    def action_change(self, steps: int) -> None:
        if self._on_columns:
            self._change_role(steps)
        else:
            self.action_checked_column(steps)

    def action_checked_column(self, steps: int) -> None:
        if names := self.draft.columns_to_check:
            with self._changing():
                self.draft.answers[COLUMN] = _after(self.draft.answers[COLUMN], names, steps)
                self.draft.preview()
            self._go_to_question()

    def action_kind(self) -> None:
        column = self.plan.columns[self.list.cursor]
        with self._changing():
            self.draft.set_column(column.name, kind=_after(column.kind, [*KINDS], 1))

    def action_embed(self) -> None:
        wanted = not self.plan.wants_embeddings
        with self._changing():
            if wanted and not runtimes():
                raise extra_missing(for_images=False)
            self.draft.set_options(embed=wanted, embed_model=None)

    def action_tags(self) -> None:
        with self._changing():
            self.draft.set_options(multi_label=not self.draft.given.multi_label)

    def action_start(self) -> None:
        try:
            if not self._is_answered():
                return
            self.draft.finish()
        except QbcError as error:
            self._complain(str(error))
            return
        self._show()
        if self._is_heeded():
            title = f"Importing {self.plan.source.title}"
            self.host.open(Job(title, self._import, self._imported, self._complain))

    def _is_answered(self) -> bool:
        """If not, the keys go to the question that is open."""
        draft = self.draft
        if obstacle := draft.obstacles.get(draft.aim):
            raise QbcError(f"That does not apply here: {obstacle}.")
        draft.preview()
        if not (unanswered := draft.unanswered):
            return True
        if self._fields.get(unanswered[0]) is self.focused:
            self._remind(self._worded(unanswered[0]).if_unanswered)
        self._go_to_question()
        return False

    def _is_heeded(self) -> bool:
        """Whether the person has had the chance to read every warning. If not, they get it now."""
        # A column that looks like the answer suggests that the classes are known after all.
        has_answers = any(isinstance(warning, AnswerWarning) for warning in self._warnings)
        knows_none = not (self.plan.classes or self.draft.aim.opens_topics)
        if has_answers and knows_none and not self._asked_again:
            self._asked_again = True
            self._go_to_question()
            self._remind("Type the classes, or press enter again for the topics.")
            return False
        # The last letter typed can raise a warning, too late to be read before Enter.
        lone = [] if self.plan.options.find else about_classes(list(self.plan.classes))
        new = [
            warning for warning in (*self._warnings, *lone) if warning not in self._warnings_seen
        ]
        if new:
            self._warnings = list(dict.fromkeys([*new, *self._warnings]))
            self._warnings_seen.update(new)
            self._notes.redraw()
            self._remind("See the warning above. Enter starts all the same.")
        return not new

    def _change_role(self, steps: int) -> None:
        column = self.plan.columns[self.list.cursor]
        # Passing through a role that another column has would take it from that column.
        taken = {
            other.role for other in self.plan.columns if other != column
        } & self.plan.single_roles
        roles = [role for role in _ROLES if role not in taken]
        if column.left_out == "export" or column.name.startswith("qbc_"):
            roles.remove("feature")
        with self._changing():
            self.draft.set_column(column.name, role=_after(column.role, roles, steps))

    def _import(self, report: Callable[[float], None]) -> Imported:
        return create_session(self._where, self.plan, progress=lambda _, share: report(share))

    async def _imported(self, imported: Imported) -> None:
        self.action_close()
        self._begin(imported, self.draft.aim)

    def _go_to_question(self, question: Question | None = None) -> None:
        """By default the first that is open."""
        question = question or next(iter([*self.draft.unanswered, *self.draft.questions]), None)
        self._on_columns = False
        self.set_focus(self._fields.get(question) if question else None)
        if checked := self.draft.checked_column:
            self.list.go_to(self.plan.source.names.index(checked))
        self._redraw()

    def _go_to_columns(self) -> None:
        self._on_columns = True
        self.set_focus(None)
        self._redraw()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Show the outcome of a change, or why it was refused."""
        try:
            yield
        except QbcError as error:
            self._show()
            self._complain(str(error))
        else:
            self._show()

    def _complain(self, problem: str) -> None:
        self.message.set_classes("problem").say(f"✗ {problem}")

    def _remind(self, text: str) -> None:
        self.message.set_classes("reminder").say(text)

    def _worded(self, question: Question) -> Question:
        return TAGS if question == CLASSES and self.plan.options.multi_label else question

    def _show(self) -> None:
        plan = self.plan
        self.list.show(plan.columns)
        for question, line in self._questions.items():
            line.display = question in self.draft.questions
        self._prompts[CLASSES].say(self._worded(CLASSES).text)
        self._fields[CLASSES].placeholder = self._worded(CLASSES).example
        try:
            self._found = [name for name in plan.classes if name not in plan.declared]
            self._warnings, self._notices = plan.warnings, plan.notices
        except QbcError as error:
            self._found, self._warnings, self._notices = [], [str(error)], []
        self.message.say("")
        self._redraw()

    def _redraw(self) -> None:
        self.list.marked = self._on_columns
        panels = self._notes, self._aims, self._chooser, self._hint, self._switches
        for panel in self.list, *panels, self.footer:
            panel.redraw()

    def _note_lines(self, width: int) -> list[Content]:
        remedy = "set its use to labels or ignore, or choose to check existing labels"
        notes = [wrapped(f"! {with_remedy(w, remedy)}", width, "$warning") for w in self._warnings]
        notes += [wrapped(text, width, QUIET) for text in self._notices]
        lines, most = (
            [line for note in notes for line in note],
            max(_MOST_NOTES, self.size.height // 5),
        )
        if len(lines) > most:
            lines[most - 1 :] = [clip(lines[most - 1], width - 2) + " …"]
        return lines

    def _aim_lines(self, width: int) -> list[Content]:
        lines = [plain("What do you want to do?", "bold")]
        longest = max(len(aim.title) for aim in AIMS)
        for place, aim in enumerate(AIMS):
            chosen, obstacle = aim is self.draft.aim, self.draft.obstacles.get(aim)
            style = (KEY if self._on_columns else _CHOSEN) if chosen else QUIET * bool(obstacle)
            title = plain(f"{'▸' if chosen else ' '} {aim.title:<{longest}} ", style)
            about = plain(f"✗ {obstacle}" if obstacle else aim.summary, QUIET)
            lines.append(clickable(clip(title + " " + about, width), "aim", place))
        return lines

    def _chooser_lines(self, width: int) -> list[Content]:
        name, names = self.draft.answers[COLUMN], self.draft.columns_to_check
        line = plain(COLUMN.example, QUIET)
        if name:
            line = plain(name, "bold")
        if name and names[1:]:
            line += plain(f"  {names.index(name) + 1} of {len(names)}; ←→ for another", QUIET)
        return [clickable(clip(line, width), "checked_column", 1)]

    def _hint_lines(self, width: int) -> list[Content]:
        aim = self.draft.aim
        hint = (
            "Choose another with ↑ or ↓."
            if aim in self.draft.obstacles
            else aim.hint(self.draft.given)
        )
        found = [f"Found in the file: {short_list(self._found, 8)}"] * bool(self._found)
        # Classes that are known need no hint on what to do without them.
        texts = found if found and CLASSES in aim.optional else [*found, hint]
        return [clip(plain(text, QUIET), width) for text in texts]

    def _switch_lines(self, width: int) -> list[Content]:
        tags = "An item can have several tags, or none (ctrl+t)"
        lines = [_switch(self.plan.options.multi_label, tags, "tags")]
        if self.plan.has_text:
            offer = "Use sentence embeddings: often fewer labels, after one download (ctrl+e)"
            lines.append(_switch(self.plan.wants_embeddings, offer, "embed"))
        return [clip(line, width) for line in lines]

    def _columns(self, width: int) -> dict[str, int]:
        longest = max(len(name) for name in self.plan.source.names)
        return {"column": min(max(longest, 8), width // 3), "use": 10, "kind": 8, "first rows": 0}

    def _cells(self, column: Column) -> list[Content]:
        width = self.size.width
        place = self.plan.source.names.index(column.name)
        first = (as_text(row[place])[:width] for row in self.plan.preview if place < len(row))
        learned = column.role == "feature"
        role = plain(_ROLES.get(column.role, column.role), "$success" if learned else "$warning")
        kind = plain(column.kind if learned else "")
        return [plain(column.name, "bold"), role, kind, plain(" │ ".join(first), QUIET)]


def _switch(on: bool, text: str, action: str) -> Content:
    return clickable(plain("[x]" if on else "[ ]", KEY) + f" {text}", action)


def _after(value: T, values: Sequence[T], steps: int) -> T:
    return values[(values.index(value) + steps) % len(values)] if value in values else values[0]
