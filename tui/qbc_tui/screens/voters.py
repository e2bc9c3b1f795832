"""The voters and how they fare, with the keys that add and remove rules."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from qbc_labeling.voting import Tally
from qbc_storage.phrases import counted
from qbc_tui import review_lists
from qbc_tui.lines import plain
from qbc_tui.screens.dialogs import Job, Question
from qbc_tui.screens.page import Page, back
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.widgets.panel import Paragraph
from qbc_tui.widgets.rows import MOVES, Rows
from qbc_tui.wording import VOTER_HEADINGS, voter_cells

_SYNTAX = 'Words, a "phrase", a /pattern/, or a condition such as amount > 100 or title ~ refund.'
_LEGEND = (
    "agrees: with your answers, most of which are on hard items. accuracy: an estimate over all "
    "its votes, with a 95% interval. wrong: probably, on the rows that you have not answered."
)


def ask_for_rule(main: StateScreen, words: str, added: Callable[[str], object]) -> None:
    """Ask for the rule and its class. ``added`` is told of the result, in words."""

    async def ask_class(pattern: str) -> None:
        async def add(label: str) -> None:
            async def done(hits: int) -> None:
                main.rounds.poke()
                added(f"The rule votes {label} on {counted(hits, 'row')}. u undoes it.")

            def work(report: Callable[[float], None]) -> int:
                return main.session.voting.add_rule(label, pattern, report)

            main.host.open(Job("Counting the hits", work, done, lambda why: ask(pattern, why)))

        main.pick_class("The rule votes for", add)

    def ask(pattern: str, problem: str = "") -> None:
        main.host.open(Question("New rule", ask_class, pattern, _SYNTAX, problem))

    ask(words)


def open_voters(main: StateScreen, said: str = "") -> None:
    async def show(tallies: list[Tally]) -> None:
        main.host.open(VotersScreen(main, tallies, said))

    main.host.open(Job("Counting the votes", main.session.voting.tallies, show, main.complain))


class VotersScreen(Page):
    BINDINGS: ClassVar = [
        Binding("enter", "overruled", "doubted votes"),
        Binding("n,R", "add", "new rule"),
        Binding("x,delete", "remove", "remove"),
        *MOVES,
        Binding("u", "undo", "undo"),
        back("v"),
    ]

    def __init__(self, main: StateScreen, tallies: list[Tally], said: str) -> None:
        super().__init__("Voters")
        self._main = main
        none = "Nothing votes yet. n adds a rule."
        self.list = Rows(self._cells, tallies, columns=lambda _: VOTER_HEADINGS, if_empty=none)
        self.message.say(said)

    def parts(self) -> ComposeResult:
        yield self.list
        yield Paragraph(_LEGEND if self.list.rows else "", classes="quiet")

    def on_mount(self) -> None:
        self._main.shown.subscribe(self, lambda _: self._follow_rounds(), immediate=True)

    def action_move(self, steps: int) -> None:
        self.list.move(steps)

    def action_choose(self, place: int) -> None:
        self.list.go_to(place)

    def action_add(self) -> None:
        ask_for_rule(self._main, "", self._reopen)

    async def action_remove(self) -> None:
        if tally := self.list.current:
            name = tally.voter.name
            way = "--vote-column brings it back" if tally.voter.kind == "column" else "u undoes it"
            problem = await self._main.perform(lambda: self._main.session.remove_voter(name))
            self._reopen(problem or f"Removed {name}; {way}.")

    async def action_undo(self) -> None:
        state = self._main.state
        await self._main.perform(state.undo)
        self._reopen(state.notice.text if state.notice else "")

    def action_overruled(self) -> None:
        if tally := self.list.current:
            session, name = self._main.session, tally.voter.name
            self.action_close()
            self._main.open_review(
                "Reading the votes", lambda _: review_lists.overruled(session, name)
            )

    def _reopen(self, said: str) -> None:
        self.action_close()
        open_voters(self._main, said)

    def _follow_rounds(self) -> None:
        figures = {each.name: each for each in self._main.state.status.voters}
        self.list.show([t._replace(figures=figures.get(t.voter.name)) for t in self.list.rows])

    def _cells(self, tally: Tally) -> list[Content]:
        *numbers, name = voter_cells(tally, self._main.state.status.items)
        return [*map(plain, numbers), plain(name, "bold")]
