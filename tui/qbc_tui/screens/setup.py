"""A first run: the file as it was understood, to be corrected before anything is saved."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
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
from qbc_tui.lines import KEY, QUIET, clickable, plain, wrapped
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
_MOST_NOTES = 6
_QUESTION = "What are the {}? If you don't know yet, enter shows the file's topics."


class SetupScreen(Page):
    BINDINGS: ClassVar = [
        Binding("enter", "start", "start", priority=True),
        Binding("tab,shift+tab", "switch", "classes or columns", priority=True),
        Binding("right,space", "role(1)", "use", key_display="←→"),
        Binding("left", "role(-1)", show=False),
        Binding("k", "kind", "kind"),
        Binding("ctrl+e,e", "embed", "embeddings", priority=True),
        Binding("ctrl+t,t", "tags", show=False, priority=True),
        *(replace(binding, show=False) for binding in MOVES),
        Binding("escape,q", "app.quit", "quit", key_display="esc"),
    ]

    def __init__(self, plan: ImportPlan, where: Where, begin: Callable[[Imported], None]) -> None:
        super().__init__(plan.describe()[0])
        self.plan, self._where, self._begin = plan, where, begin
        self.field = text_field(placeholder="with commas between, as in: spam, not spam")
        self.list = Rows(self._cells, plan.columns, columns=self._columns)
        self._question = Paragraph(classes="question")
        self._found, self._notes = Paragraph(classes="quiet"), Lines(self._note_lines)
        self._warnings: list[str | AnswerWarning] = []
        self._notices: list[str] = []
        self._typed, self._warnings_seen = "", set[str | AnswerWarning]()
        self._asked_again = False
        self.message.add_class("problem")

    def parts(self) -> ComposeResult:
        yield from (
            self.list,
            self._notes,
            self._question,
            self.field,
            self._found,
        )

    def on_mount(self) -> None:
        self._focus_field(not self.plan.classes)
        self._show()
        self._warnings_seen.update(self._warnings)

    async def read_field(self) -> None:
        # A list of classes that is still being typed may be no good yet.
        with suppress(QbcError):
            self._read_classes()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "embed":
            return self.plan.has_text
        return action not in ("role", "kind") or not self.focused

    def on_descendant_focus(self) -> None:
        self._focus_field(self.focused is not None)

    def action_switch(self) -> None:
        self._focus_field(not self.focused)

    def action_move(self, steps: int) -> None:
        if self.focused:
            self._focus_field(False)
        else:
            self.list.move(steps)

    def action_choose(self, place: int) -> None:
        again = place == self.list.cursor and not self.focused
        self._focus_field(False)
        self.list.go_to(place)
        if again:
            self.action_role(1)

    def action_role(self, steps: int) -> None:
        column = self.plan.columns[self.list.cursor]
        # Passing through a role that another column has would take it from that column.
        taken = {
            other.role for other in self.plan.columns if other != column
        } & self.plan.single_roles
        roles = [role for role in _ROLES if role not in taken]
        if column.left_out == "export" or column.name.startswith("qbc_"):
            roles.remove("feature")
        self.plan.set_column(column.name, role=_after(column.role, roles, steps))
        self._show()

    def action_kind(self) -> None:
        column = self.plan.columns[self.list.cursor]
        try:
            self.plan.set_column(column.name, kind=_after(column.kind, [*KINDS], 1))
        except QbcError as error:
            self._complain(str(error))
        else:
            self._show()

    def action_embed(self) -> None:
        wanted = not self.plan.wants_embeddings
        if wanted and not runtimes():
            self._complain(str(extra_missing(for_images=False)))
            return
        model = self.plan.options.embed_model if wanted else None
        self.plan.options = replace(self.plan.options, embed=wanted, embed_model=model)
        self._show()

    def action_tags(self) -> None:
        self.plan.options = replace(
            self.plan.options, multi_label=not self.plan.options.multi_label
        )
        self._show()

    def action_start(self) -> None:
        try:
            self._read_classes()
            self.plan.check()
        except QbcError as error:
            self._complain(str(error))
            return
        # A column that looks like the answer suggests that the classes are known after all.
        has_answers = any(isinstance(warning, AnswerWarning) for warning in self._warnings)
        if has_answers and not (self.plan.classes or self._asked_again):
            self._asked_again = True
            self._focus_field(True)
            self.message.say(
                "Type the classes, or mark the column that holds labels. Enter shows the topics "
                "all the same."
            )
            return
        # The last letter typed can raise a warning, too late to be read before Enter.
        lone = about_classes(list(self.plan.classes))
        self._warnings = list(dict.fromkeys([*self._warnings, *lone]))
        if not self._warnings_seen.issuperset(self._warnings):
            self._warnings_seen.update(self._warnings)
            self._notes.redraw()
            self.message.say("See the warning above. Enter starts all the same.")
            return
        title = f"Importing {self.plan.source.title}"
        self.host.open(Job(title, self._import, self._imported, self._complain))

    def _read_classes(self) -> None:
        if (typed := self.field.value) != self._typed:
            self.plan.set_classes(typed if typed.strip(", ") else [])
            self._typed = typed
            self._show()

    def _import(self, report: Callable[[float], None]) -> Imported:
        return create_session(self._where, self.plan, progress=lambda _, share: report(share))

    async def _imported(self, imported: Imported) -> None:
        self.action_close()
        self._begin(imported)

    def _focus_field(self, focused: bool) -> None:
        self.set_focus(self.field if focused else None)
        self.list.marked = not focused
        self.list.redraw()
        self.footer.redraw()

    def _complain(self, problem: str) -> None:
        self.message.say(f"✗ {problem}")

    def _show(self) -> None:
        self.list.show(self.plan.columns)
        self._question.say(_QUESTION.format("tags" if self.plan.options.multi_label else "classes"))
        try:
            found = [name for name in self.plan.classes if name not in self.plan.declared]
            self._warnings, self._notices = self.plan.warnings, self.plan.notices
        except QbcError as error:
            found, self._warnings, self._notices = [], [str(error)], []
        self._found.say(f"Found in the file: {short_list(found, 8)}" if found else "")
        self.message.say("")
        self._notes.redraw()
        self.footer.redraw()

    def _note_lines(self, width: int) -> list[Content]:
        warnings = (with_remedy(text, "set its use to labels or ignore") for text in self._warnings)
        notes = [wrapped(f"! {text}", width, "$warning") for text in warnings]
        notes += [wrapped(text, width, QUIET) for text in self._notices]
        lines = [line for note in notes for line in note][: max(_MOST_NOTES, self.size.height // 5)]
        box = plain("[x]" if self.plan.options.multi_label else "[ ]", KEY)
        lines.append(clickable(box + " An item can have several tags, or none (ctrl+t)", "tags"))
        if self.plan.has_text:
            box = plain("[x]" if self.plan.wants_embeddings else "[ ]", KEY)
            offer = " Use sentence embeddings: often fewer labels, after one download"
            lines.append(clickable(box + offer, "embed"))
        return lines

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


def _after(value: T, values: list[T], steps: int) -> T:
    return values[(values.index(value) + steps) % len(values)] if value in values else values[0]
