"""Groups of like rows, to be named as classes, merged or split."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.worker import get_current_worker

from qbc_labeling.intake.declared_classes import declared_classes
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.ledger.classes import KEYS
from qbc_storage.phrases import counted, short_list
from qbc_tui.aims import CLASSES, TAGS
from qbc_tui.lines import BLANK, QUIET, clip, plain, wrapped
from qbc_tui.screens.dialogs import Cancelled, Job, Prompt, text_field
from qbc_tui.screens.page import Page
from qbc_tui.screens.picker import Choice, Picker
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.topic_list import TopicList
from qbc_tui.widgets.panel import Lines, Paragraph
from qbc_tui.widgets.rows import MOVES, Rows
from qbc_tui.wording import describe_error, example_line

if TYPE_CHECKING:
    from qbc_labeling.browsing.topics import Topic

_FINDING = "Finding groups of like rows"
_ASK = "Type them, or press enter to name the groups above."
_HOW = "Name each group that is a class. Its rows get votes, not labels."
_DETAIL_LINES = 7
_LIST_ACTIONS = ("name", "digit", "pick", "merge", "split", "undo")


def open_topics(main: StateScreen) -> None:
    """Wait for the groups, and show them. Those of an earlier visit are kept."""

    def find(report: Callable[[float], None]) -> TopicList:
        found = main.topics or TopicList(main.session, report)
        found.changes.clear()  # an undo must not reach the labels given since
        found.read_namings()
        return found

    async def show(found: TopicList) -> None:
        main.topics = found
        main.host.open(TopicsScreen(main))

    main.host.open(Job(_FINDING, find, show, main.complain))


class TopicsScreen(Page):
    """Opened before the groups are found, it asks for the classes while it finds them."""

    BINDINGS: ClassVar = [
        Binding("enter", "enter", show=False, priority=True),
        Binding("enter,n", "name", "name"),
        Binding("m", "merge", "merge"),
        Binding("s", "split", "split"),
        Binding("u,backspace,ctrl+z", "undo", "undo"),
        Binding("space", "pick", show=False),
        *(Binding(key, f"digit('{key}')", show=False) for key in KEYS),
        Binding("tab,shift+tab", "switch", "classes or groups", priority=True),
        *MOVES,
        Binding("escape,q,T", "close", "go on to label", key_display="esc"),
    ]

    def __init__(self, main: StateScreen) -> None:
        super().__init__("Topics")
        self._main, self._state = main, main.state
        self.list: Rows[Topic] = Rows(self._cells, columns=self._columns, if_empty=f"{_FINDING}…")
        self._asked = TAGS if main.session.view.classes().answer_type.several else CLASSES
        self.field = text_field(placeholder=self._asked.example)
        self._question, self._details = Paragraph(classes="question"), Lines(self._detail_lines)
        self._search: Future[TopicList] = Future()
        self._share_done = 0.0

    def parts(self) -> ComposeResult:
        yield from (self.list, self._details, self._question, self.field)

    def on_mount(self) -> None:
        if self._main.topics is None:
            self.run_worker(self._find, thread=True)
        self._focus_field(self._main.topics is None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "switch":
            return not self._state.classes
        return self.list.marked if action in _LIST_ACTIONS else True

    def on_descendant_blur(self) -> None:
        if not self.list.marked:  # a click on nothing has taken the focus
            self.set_focus(self.field)

    # Between the field and the list

    async def action_enter(self) -> None:
        if self.list.marked:
            self.action_name()
        elif not (typed := self.field.value).strip(", "):
            self._enter_list()
        elif problem := await self._main.perform(lambda: self._add_classes(typed), prompted=True):
            self._complain(problem)
        else:
            self.action_close()

    def action_switch(self) -> None:
        if not self.list.marked:
            self._enter_list()
        else:
            self._focus_field(True)

    def action_move(self, steps: int) -> None:
        if not self.list.marked:
            self._enter_list()
        else:
            self._show(self.list.cursor + steps)

    def action_choose(self, place: int) -> None:
        self.list.go_to(place)
        self._focus_field(False)

    # The groups

    def action_name(self) -> None:
        naming = self._topics.namings.get(self._current)
        known = short_list(stored.name for stored in self._state.classes)
        hint = f"A new class, or one of: {known}" if known else "The name of a new class."
        title = f"Name the group: {self._current.summary}"
        self.host.open(Prompt(title, self._save_name, naming.label if naming else "", hint))

    async def action_digit(self, key: str) -> None:
        if label := self._state.class_with_key(key):
            await self._name_as_known(label)
        else:
            self._complain(f"No class has the key {key}; enter names the group.")

    def action_pick(self) -> None:
        self._main.pick_class("Name the group as", self._name_as_known)

    def action_merge(self) -> None:
        topics, current = self._topics, self._current
        others = {
            Choice(topic.summary, counted(topic.size, "row"), str(number)): topic
            for number, topic in enumerate(topics.topics, 1)
            if topic is not current
        }

        async def merge(choice: Choice) -> None:
            old = [current, others[choice]]
            self._regroup("Merging", "the merge", old, lambda _: [topics.finder.merge(*old)])

        self.host.open(Picker("Merge the group with", [*others], merge))

    def action_split(self) -> None:
        finder, current = self._topics.finder, self._current
        self._regroup("Splitting", "the split", [current], lambda r: finder.split(current, r))

    async def action_undo(self) -> None:
        if not self._topics.changes:
            self._say("There is nothing to undo here.")
            return
        change = self._topics.changes[-1]
        await self._change(self._topics.undo, f"Undid {change.what}.", change.place)

    async def _save_name(self, label: str) -> str | None:
        place, size = self.list.cursor, self._current.size
        if not label or self._topics.namings.get(self._current) == (label, 1):
            self._show(place + bool(label))
            return None
        if problem := await self._main.perform(
            lambda: self._topics.name(place, label), prompted=True
        ):
            return problem
        self._show(place + 1)
        label = self._topics.namings[self._topics.topics[place]].label
        self._say(f"Group {place + 1} votes for {label} on {counted(size, 'row')}. u undoes it.")
        return None

    async def _name_as_known(self, label: str) -> None:
        if problem := await self._save_name(label):
            self._complain(problem)
            self.host.drop_typed_ahead()

    def _regroup(
        self,
        title: str,
        what: str,
        old: list[Topic],
        make: Callable[[Callable[[float], None]], list[Topic]],
    ) -> None:
        async def done(new: list[Topic]) -> None:
            place = min(map(self._topics.topics.index, old))
            sizes = " and ".join(f"{topic.size:,}" for topic in new)
            said = f"Now {sizes} rows. u undoes {what}."
            await self._change(lambda: self._topics.replace(what, old, new), said, place)

        self.host.open(Job(title, make, done, self._complain))

    async def _change(self, step: Callable[[], None], said: str, place: int) -> None:
        problem = await self._main.perform(step)
        self._show(place)
        if problem:
            self._complain(problem)
        else:
            self._say(said)

    def _add_classes(self, typed: str) -> None:
        self._main.session.add_classes(declared_classes(ImportOptions(classes=typed)))

    # Finding the groups while the classes may be typed

    def _find(self) -> None:
        worker = get_current_worker()

        def report(share: float) -> None:
            self._share_done = share
            if worker.is_cancelled:
                raise Cancelled

        try:
            self._search.set_result(TopicList(self._main.session, report))
        except Exception as error:  # noqa: BLE001 (the classes can still be typed)
            self._search.set_exception(error)
        self.call_later(self._found)

    def _found(self) -> None:
        if error := self._search.exception():
            self.list.if_empty = describe_error(error)
        else:
            self._main.topics = self._search.result()
        self._show()

    def _enter_list(self) -> None:
        """The keys that follow are meant for the groups, so they wait for them."""

        def await_search(report: Callable[[float], None]) -> None:
            while not wait([self._search], 0.1).done:
                report(self._share_done)
            self._search.result()

        async def enter(_: None) -> None:
            self._found()
            self._focus_field(False)

        if self._main.topics:
            self._focus_field(False)
        else:
            self.host.open(Job(_FINDING, await_search, enter, self._complain))

    # Drawing

    @property
    def _topics(self) -> TopicList:
        assert self._main.topics is not None
        return self._main.topics

    @property
    def _current(self) -> Topic:
        return self._topics.topics[self.list.cursor]

    def _focus_field(self, focused: bool) -> None:
        self.list.marked = not focused
        self._show()
        self.set_focus(self.field if focused else None)
        self._say("" if focused else _HOW)

    def _show(self, place: int | None = None) -> None:
        found = self._main.topics
        self.list.show(found.topics if found else [], place)
        if found:
            title = f"Topics: {counted(len(found.topics), 'group')} of like rows."
            self.heading.say(" ".join([title, *found.finder.notices]))
        self.field.display = not self.list.marked
        self._question.say(f"{self._asked.text} {_ASK}" if self.field.display else "")
        self._details.redraw()
        self.footer.redraw()

    def _say(self, text: str) -> None:
        self.message.remove_class("problem").say(text)

    def _complain(self, problem: str) -> None:
        self.message.add_class("problem").say(f"✗ {problem}")

    def _class_cell(self, topic: Topic) -> Content:
        if (naming := self._topics.namings.get(topic)) is None:
            return BLANK
        part = f"{min(naming.share, 0.99):.0%} " if naming.share < 1 else ""
        return plain(part + naming.label, "bold $success")

    def _columns(self, width: int) -> dict[str, int]:
        longest = max((self._class_cell(topic).cell_length for topic in self.list.rows), default=0)
        return {"": 2, "   rows": 7, "class": min(max(longest, 5), width // 4), "set apart by": 0}

    def _cells(self, topic: Topic) -> list[Content]:
        number, size = f"{self.list.rows.index(topic) + 1:>2}", f"{topic.size:>7,}"
        return [plain(number, QUIET), plain(size), self._class_cell(topic), plain(topic.summary)]

    def _detail_lines(self, width: int) -> list[Content]:
        """Always as many, so that the list does not jump from group to group."""
        if (topic := self.list.current) is None:
            return []
        lines = [plain("─" * width, "$line"), *wrapped(topic.summary, width, "bold")[:2]]
        shown = [self._main.presenter(item) for item in topic.examples]
        if images := tuple(content.images[0] for content in shown if content.images):
            from qbc_tui.widgets.image import thumbnails

            height = max(2, self.size.height - 20, self.size.height // 3)
            return (
                lines[:2]
                + thumbnails(images[: max(3, width // 32)], width, height - 2)
                + [BLANK] * height
            )[:height]
        each = max(1, (self.size.height - 17) // 7)  # a taller window shows more of each
        for item in topic.examples:
            cells = self._main.presenter(item).cells or item.values
            text = f"· {example_line(cells, topic.columns)}"
            lines += wrapped(text, width)[:each] if each > 1 else [clip(plain(text), width)]
        height = min(_DETAIL_LINES + 5 * (each - 1), self.size.height // 2)
        return (lines + [BLANK] * height)[:height]
