"""The Textual app: a first run's preview, and then the labeling screen."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from qbc_labeling.kinds import giving
from qbc_labeling.session import Session
from qbc_plugin.errors import QbcError
from qbc_tui.graphics import BLOCKS, ask_terminal
from qbc_tui.keyboard import OrderedApp
from qbc_tui.presenter import Display, Presenter
from qbc_tui.screens.labeling import LabelScreen
from qbc_tui.screens.topics import TopicsScreen, open_topics
from qbc_tui.session_warnings import about_session
from qbc_tui.state import ScreenState
from qbc_tui.themes import THEMES, first_theme

if TYPE_CHECKING:
    from qbc_labeling.intake.importing import Imported
    from qbc_labeling.intake.planning import ImportPlan
    from qbc_storage.location import Where
    from qbc_tui.aims import Aim


class FirstRun(NamedTuple):
    plan: ImportPlan
    where: Where
    open_session: Callable[[], Session]


class LabelApp(OrderedApp):
    """Starts on a session, or on a preview that makes one. Without ``rounds`` none is run."""

    CSS_PATH = "app.tcss"
    TITLE = "qbc"
    ENABLE_COMMAND_PALETTE = False  # ours is a picker, so that typed-ahead keys keep their order
    ALLOW_SELECT = False

    def __init__(
        self,
        start: Session | FirstRun,
        *,
        display: Display | None = None,
        warning: str = "",
        rounds: bool = True,
        screen_type: type[LabelScreen] = LabelScreen,
    ) -> None:
        theme = first_theme()
        super().__init__(ansi_color=THEMES[theme].ansi or None)
        for registered in THEMES.values():
            self.register_theme(registered)
        self.theme = theme
        self.animation_level = "none"
        self.labeling: LabelScreen | None = None
        self.imported: Imported | None = None
        self.graphics = BLOCKS
        self.failure: BaseException | None = None
        self._start, self._display_item = start, display
        self._warning, self._runs_rounds, self._screen_type = warning, rounds, screen_type

    def choose_graphics(self) -> None:
        """Before the app runs, and only where there are images: it takes a moment."""
        start = self._start
        if giving("pixels", (start.settings if isinstance(start, Session) else start.plan).columns):
            self.graphics = ask_terminal()

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"quiet": "grey", "line": "grey"}

    def on_mount(self) -> None:
        if isinstance(self._start, Session):
            labeling = self._label(self._start, self._warning)
            if not labeling.state.classes:
                self.open(TopicsScreen(labeling))
            return
        from qbc_tui.screens.setup import SetupScreen

        plan, where, open_session = self._start

        def begin(imported: Imported, aim: Aim) -> None:
            self.imported = imported
            session = open_session()
            labeling = self._label(session, " ".join(about_session(session, imported.warnings)))
            if aim.opens_topics or not labeling.state.classes:
                open_topics(labeling)

        self.open(SetupScreen(plan, where, begin))

    def _label(self, session: Session, warning: str) -> LabelScreen:
        state = ScreenState(session)
        state.refresh()
        presenter = Presenter(session.settings, self._display_item)
        self.labeling = self._screen_type(state, presenter, warning, self.graphics)
        self.open(self.labeling)
        if self._runs_rounds:
            self.labeling.call_after_refresh(self.labeling.rounds.start)
        return self.labeling

    def _fatal_error(self) -> None:
        # Textual's traceback prints local variables, which may hold a password or private rows.
        # It has no public hook for this, so a test checks that the override still takes effect.
        self.failure = sys.exception()
        self.panic("" if isinstance(self.failure, QbcError) else Text(traceback.format_exc()))

    def on_unmount(self) -> None:
        if self.labeling:
            self.labeling.rounds.stop()
