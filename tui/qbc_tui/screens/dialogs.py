"""Questions asked over another screen, whose keys do nothing meanwhile."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, ProgressBar
from textual.worker import Worker, get_current_worker

from qbc_labeling.display import visible
from qbc_tui.keyboard import Busy
from qbc_tui.lines import plain
from qbc_tui.screens.page import Overlay
from qbc_tui.widgets.footer import KeyFooter
from qbc_tui.widgets.panel import Paragraph
from qbc_tui.wording import describe_error

T = TypeVar("T")
CANCEL = Binding("escape", "close", "cancel", key_display="esc")


class Dialog(Overlay):
    BINDINGS: ClassVar[Sequence[BindingType]] = [CANCEL]  # type: ignore[assignment]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = Vertical(classes="dialog")
        self.box.border_title = plain(title)

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.parts()
        yield KeyFooter()


def text_field(value: str = "", placeholder: str = "") -> Input:
    field = Input(visible(value, one_line=True), placeholder, select_on_focus=False, compact=True)
    field.cursor_blink = False  # a blink would keep an idle SSH connection busy
    field.cursor_position = len(field.value)
    return field


class Prompt(Dialog):
    """Asks for a line. ``accept`` returns what is wrong with it, if anything, and it stays open."""

    BINDINGS: ClassVar = [Binding("enter", "accept", "accept", priority=True), CANCEL]

    def __init__(
        self,
        title: str,
        accept: Callable[[str], Awaitable[str | None]],
        value: str = "",
        hint: str = "",
        problem: str = "",
    ) -> None:
        super().__init__(title)
        self._accept = accept
        self.field, self._hint = text_field(value), Paragraph(hint)
        self._problem = Paragraph(problem and f"✗ {problem}", classes="problem")

    def parts(self) -> ComposeResult:
        yield from (self.field, self._hint, self._problem)

    def on_mount(self) -> None:
        self.set_focus(self.field)

    async def action_accept(self) -> None:
        if problem := await self._accept(self.field.value.strip()):
            self._problem.say(f"✗ {problem}")
        else:
            self.action_close()


class Question(Prompt):
    """A prompt that closes first, so that the answer may open another screen."""

    async def action_accept(self) -> None:
        self.action_close()
        if text := self.field.value.strip():
            await self._accept(text)


class Cancelled(Exception):
    """Raised in a job, at its next report of progress, once its dialog has been closed."""


class Job(Dialog, Busy, Generic[T]):
    """Waits for slow work in a thread. Keys pressed meanwhile go to what it leads to."""

    BINDINGS: ClassVar = [CANCEL, Binding("q", "app.quit", "quit")]

    def __init__(
        self,
        title: str,
        work: Callable[[Callable[[float | None], None]], T],
        done: Callable[[T], Awaitable[object]],
        failed: Callable[[str], object],
    ) -> None:
        super().__init__(title)
        self._work, self._done, self._failed = work, done, failed
        self._bar = ProgressBar(show_eta=False)

    def parts(self) -> ComposeResult:
        yield self._bar

    def on_mount(self) -> None:
        self.run_worker(self._run, thread=True)

    def _run(self) -> None:
        worker: Worker[None] = get_current_worker()
        host = self.host

        def report(share: float | None) -> None:
            if worker.is_cancelled:
                raise Cancelled
            if share is not None:
                self.call_later(self._bar.update, total=1, progress=share)

        try:
            result = self._work(report)
        except Cancelled:
            return
        except Exception as error:  # noqa: BLE001 (whatever fails here, labeling can go on)
            host.call_later(self._finish, self._fail, describe_error(error))
        else:
            host.call_later(self._finish, self._done, result)

    async def _finish(self, then: Callable[[Any], Awaitable[object]], outcome: object) -> None:
        host = self.host
        if self in host.screen_stack and host.return_code is None:
            self.action_close()
            await then(outcome)
            await host.take_keys()

    async def _fail(self, problem: str) -> None:
        self._failed(problem)
        self.host.drop_typed_ahead()
